"""serve.py COMMAND...: a stand-in for a geocoder, on a free local port, while COMMAND runs with $GEOCODER_URL set to it."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

PLACES = json.loads(Path(__file__).with_name("places.json").read_bytes())


class Geocoder(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        address = parse_qs(urlsplit(self.path).query)["q"][0]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps([PLACES[address]] if address in PLACES else []).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


server = HTTPServer(("127.0.0.1", 0), Geocoder)
Thread(target=server.serve_forever, daemon=True).start()
address = {"GEOCODER_URL": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
sys.exit(subprocess.call(sys.argv[1:], env=os.environ | address))
