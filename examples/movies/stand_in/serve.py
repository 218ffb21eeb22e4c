"""serve.py COMMAND...: a stand-in for a movie API, on a free local port, while COMMAND runs with $API_URL set to it."""

import json
import math
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

CATALOGUE = json.loads(Path(__file__).with_name("catalogue.json").read_text())
PAGE_SIZE = 10


class Movies(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if self.headers["Authorization"] != "Bearer stand-in-key":
            return self.send_error(401)
        if url.path == "/genre/movie/list":
            answer = {"genres": CATALOGUE["genres"]}
        elif url.path == "/movie/popular":
            page, movies = int(parse_qs(url.query)["page"][0]), CATALOGUE["movies"]
            results = movies[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
            answer = {"page": page, "total_pages": math.ceil(len(movies) / PAGE_SIZE), "results": results}
        else:
            return self.send_error(404)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


server = HTTPServer(("127.0.0.1", 0), Movies)
Thread(target=server.serve_forever, daemon=True).start()
address = {"API_URL": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
sys.exit(subprocess.call(sys.argv[1:], env=os.environ | address))
