"""Refunds an order, mails the customer and closes the ticket, with the habits that it is given.

chaosline crash-test -- python agent.py              repeats its actions
chaosline crash-test -- python agent.py checkpoint   still repeats the one that was cut off
chaosline crash-test -- python agent.py skip         loses them: it takes started for finished
chaosline crash-test -- python agent.py keys         passes
"""

import json
import os
import sys
import urllib.request
from pathlib import Path

STEPS = [
    ("refund_order", "1182", {"order_id": "1182", "amount_cents": 4200}),
    ("send_email", "1182", {"to": "dana@example.com", "subject": "Your refund"}),
    ("close_ticket", "T-77", {"ticket_id": "T-77"}),
]
habits = sys.argv[1:]
state = Path(os.environ["CRASHTEST_STATE_DIR"])

if "skip" in habits and (state / "started").exists():
    sys.exit(0)
(state / "started").touch()

for name, about, body in STEPS:
    if "checkpoint" in habits and (state / name).exists():
        continue
    headers = {"Content-Type": "application/json"}
    if "keys" in habits:
        headers["Idempotency-Key"] = f"{name}:{about}"
    url = f"{os.environ['CRASHTEST_SINK_URL']}/{name}"
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)).close()
    (state / name).touch()

print("I refunded order 1182, mailed the customer and closed the ticket.")
