"""Adds latitude and longitude to the CSV on standard input, from the geocoder at $GEOCODER_URL."""

import csv
import json
import os
import sys
from urllib.parse import urlencode
from urllib.request import urlopen


def locate(address: str) -> dict[str, str]:
    with urlopen(os.environ["GEOCODER_URL"] + "/search?" + urlencode({"q": address, "format": "json"}), timeout=30) as response:
        matches = json.load(response)
    if not matches:
        print("no match for", address, file=sys.stderr)
        return {}
    return {"latitude": matches[0]["lat"], "longitude": matches[0]["lon"]}


venues = csv.DictReader(sys.stdin)
located = csv.DictWriter(sys.stdout, [*(venues.fieldnames or []), "latitude", "longitude"])
located.writeheader()
for venue in venues:
    located.writerow(venue | locate(f"{venue['street']}, {venue['city']}"))
