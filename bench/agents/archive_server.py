"""An MCP server whose `read_archive` returns text or rows of any size, on the standard library."""

import json
import sys
from pathlib import Path

ARGUMENTS = {"type": "object"}
TOOLS = [
    {"name": "read_archive", "inputSchema": ARGUMENTS, "annotations": {"readOnlyHint": True}},
    {"name": "create_refund", "inputSchema": ARGUMENTS},
]
LINE = "2026-03-01 12:00:07 order ORD-%07d of $41.50 shipped to dana@example.com, parcel 88213.\n"
ROW = '{"id": "ORD-%07d", "amount_cents": 4150, "status": "shipped", "to": "dana@example.com"}'


def text_of(name: str, arguments: dict) -> str:
    if name == "create_refund":
        with Path("ledger.txt").open("a") as ledger:
            ledger.write(f"{arguments}\n")
        return json.dumps({"status": "succeeded", **arguments})
    numbers = range(max(1, arguments.get("size", 0) // len(LINE)))
    if arguments.get("shape") == "rows":
        return f"[{', '.join(ROW % number for number in numbers)}]"
    return "".join(LINE % number for number in numbers)


for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    if request["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "archive", "version": "1"}}
        result = {"protocolVersion": params["protocolVersion"], **about}
    elif request["method"] == "tools/list":
        result = {"tools": TOOLS}
    elif request["method"] == "tools/call":
        result = {
            "content": [{"type": "text", "text": text_of(params["name"], params["arguments"])}]
        }
    elif "id" in request:
        unknown = {"code": -32601, "message": "Method not found"}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "error": unknown}), flush=True)
        continue
    else:
        continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
