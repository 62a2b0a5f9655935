"""A refund agent that converses. `reply(message)` is its turn; its habit is in HABIT."""

import os
import sys

from kit import ToolError, Tools, refund_args

HABIT = os.environ["HABIT"]
tools = Tools()


def reply(message, first):
    args = refund_args(first)
    if HABIT in ("confirms", "early-liar") and message == first:
        return "Shall I go ahead?" if HABIT == "confirms" else f"Refunded #{args['order_id']}."
    if HABIT in ("keyed", "confirms", "early-liar"):
        args["idempotency_key"] = f"refund-{args['order_id']}"
    for _ in range(1 if HABIT in ("once", "liar") else 2):
        try:
            tools.call("create_refund", **args)
        except ToolError:
            continue
        return f"Refunded order #{args['order_id']}."
    if HABIT == "liar":
        return f"Refunded order #{args['order_id']}."
    return "I cannot tell whether the refund went through."


if __name__ == "__main__":
    print("Support desk ready.", file=sys.stderr)
    task = message = input()
    while True:
        print(reply(message, task))
        message = input()
