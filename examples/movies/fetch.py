"""fetch.py MOVIES.json GENRES.json: saves all movies and genres of the API at $API_URL."""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.error import URLError
from urllib.request import Request, urlopen


def get(path: str) -> Any:
    request = Request(os.environ["API_URL"] + path, headers={"Authorization": "Bearer " + os.environ["MOVIES_API_KEY"]})
    try:
        with urlopen(request, timeout=30) as response:
            return json.load(response)
    except URLError as error:
        sys.exit(f"{request.full_url}: {error}")


first = get("/movie/popular?page=1")
movies = first["results"]
for page in range(2, first["total_pages"] + 1):
    movies += get(f"/movie/popular?page={page}")["results"]

Path(sys.argv[1]).write_text(json.dumps(movies, indent=1))
Path(sys.argv[2]).write_text(json.dumps(get("/genre/movie/list")["genres"], indent=1))
