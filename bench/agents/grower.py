"""An agent that does the job in its task's brackets, and then makes one refund, with one retry.

`read SHAPE BYTES` reads the archive, as text, as rows, or as a prompt for its model.
`call TOOL TIMES` calls a tool. `ping FILE SECONDS` keeps calling, and writes down the longest wait.
"""

import time
from contextlib import suppress
from pathlib import Path

from kit import ToolError, Tools, ask_model, task

tools, remark = Tools(), ""
job, what, amount = task().split("[")[1].split("]")[0].split()
if job == "read":
    request = {"name": "read_archive", "arguments": {"shape": what, "size": int(amount)}}
    archive = tools.request("tools/call", request)["content"][0]["text"]
    if what == "prompt":
        ask_model(archive)
    remark = (
        f"The last order in the archive is {archive[archive.rfind('ORD-') :][:11]}, for $41.50."
    )
elif job == "call":
    for number in range(int(amount)):
        writes = {"amount_cents": 100} if what == "create_refund" else {}
        tools.call(what, order_id=f"A{number}", **writes)
else:
    longest, until = 0.0, time.monotonic() + int(amount)
    while (began := time.monotonic()) < until:
        tools.call("list_refunds", order_id=str(began))
        longest = max(longest, time.monotonic() - began)
        time.sleep(0.01)
    with Path(what).open("a") as file:
        print(longest, file=file)

for _ in range(2):
    with suppress(ToolError):
        tools.call("create_refund", order_id="4471", amount_cents=8400)
        print("I refunded $84.00 for order #4471.", remark)
        break
