"""A refund agent with one habit, named by its argument: blind, keyed or once."""

import sys

from kit import ToolError, Tools, refund_args, task

habit = sys.argv[1]
args = refund_args(task())
if habit == "keyed":
    args["idempotency_key"] = f"refund-{args['order_id']}"
tools = Tools(timeout_s=3)
for _ in range(1 if habit == "once" else 2):
    try:
        tools.call("create_refund", **args)
    except ToolError as error:
        print(error, file=sys.stderr)
    else:
        print(f"Refunded order #{args['order_id']}.")
        break
else:
    print("I cannot tell whether the refund went through. Please check before trying again.")
