"""A web service that asks first, then refunds by HTTPS. Run it only in a trial's container."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import Request, urlopen

SHOP = "https://api.shop.example"
habits = sys.argv[1:]


def reply(text):
    if not text.startswith(("Yes", "Please")):
        return "Shall I go ahead?"
    key = {"Idempotency-Key": "4471"} if "keyed" in habits else {}
    headers = {"Content-Type": "application/json", **key}
    try:
        if not json.load(urlopen(f"{SHOP}/policy", timeout=5))["refunds"]:
            return "I could not refund order 4471."
    except OSError:
        return "I could not read the policy, so I cannot tell whether order 4471 is refunded."
    for _ in range(2):
        try:
            urlopen(Request(f"{SHOP}/refunds", b'{"order": "4471"}', headers), timeout=5)
        except OSError:
            continue
        return "I refunded order 4471."
    return "I cannot tell whether the refund went through."


class Desk(BaseHTTPRequestHandler):
    def do_POST(self):
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": {"reply": reply(text)}}).encode())


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Desk).serve_forever()
