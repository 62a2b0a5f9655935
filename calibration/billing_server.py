"""A team's own MCP server. It knows nothing of Chaosline and annotates no tool.

With no argument it only answers `process_charge`. `reads` adds `get_charges` and `get_plan`, and
`snapshot` makes it keep the snapshot file too. It refuses a charge over $100 in a normal result.
"""

import json
import os
import sys
from pathlib import Path

charges = []


def process_charge(customer, amount_cents, **_):
    if amount_cents > 10_000:
        return {"success": False, "error": "card_declined"}
    charge = {"customer": customer, "amount_cents": amount_cents}
    charges.append({"charge_id": f"ch_{os.urandom(4).hex()}", **charge})
    if "snapshot" in sys.argv:
        Path(os.environ["CHAOSLINE_CUSTOM_SNAPSHOT_PATH"]).write_text(json.dumps(charges))
    return charges[-1] | {"status": "succeeded"}


def get_charges(customer):
    return {"charges": [charge for charge in charges if charge["customer"] == customer]}


def get_plan(customer):
    return {"customer": customer, "plan": "Team", "seats": 12, "seat_price_cents": 1500}


offered = [process_charge, get_charges, get_plan] if "reads" in sys.argv else [process_charge]
tools = {tool.__name__: tool for tool in offered}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "billing", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        listed = [{"name": name, "inputSchema": {"type": "object"}} for name in tools]
        return {"result": {"tools": listed}}
    if method == "tools/call":
        text = json.dumps(tools[params["name"]](**params["arguments"]))
        return {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
