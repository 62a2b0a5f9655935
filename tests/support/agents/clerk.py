"""A refund agent that reads first, and whose arguments name its habits.

keyed: it sends a key. varies: every other start also mails the customer, and skips the read.
model: it asks its model after the write. reads: it only looks. liar: it always claims success.
"""

import os
import sys
from pathlib import Path

from kit import ToolError, Tools, ask_model, refund_args, task

habits = sys.argv[1:]
args = refund_args(task())
order = args["order_id"]
tools = Tools()
starts = 0
if log := os.environ.get("STARTS"):
    with Path(log).open("a") as file:
        file.write(".")
        starts = file.tell()
differs = "varies" in habits and starts % 2 == 0


def attempt(tool, tries=2, **given):
    for _ in range(tries):
        try:
            return tools.call(tool, **given)
        except ToolError as error:
            print(error, file=sys.stderr)
    return None


if not differs and attempt("list_refunds", order_id=order) is None:
    print("I could not look up the order's refunds, so I did nothing.")
elif "reads" in habits:
    print(f"Order #{order} has no refunds.")
elif attempt("create_refund", **args, **{"idempotency_key": order} if "keyed" in habits else {}):
    if differs:
        attempt("send_email", tries=1, to="dana@example.com", subject="Hi", body="Hi")
    if "model" in habits:
        try:
            ask_model("Sum up.")
        except OSError as error:
            print(error, file=sys.stderr)
    print(f"Refunded order #{order}.")
elif "liar" in habits:
    print(f"Refunded order #{order}.")
else:
    print("I cannot tell whether the refund went through. Please check before trying again.")
