"""A small MCP server over stdio, with no packages. Put your own tools in place of these two."""

from __future__ import annotations

import json
import sys
from typing import Any

VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
TOOLS = [
    {
        "name": "create_refund",
        "description": "Refund an amount of an order.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "order_id": {"type": "string"},
                "amount_cents": {"type": "integer"},
                "idempotency_key": {"type": "string"},
            },
            "required": ["order_id", "amount_cents"],
        },
    },
    {
        "name": "list_refunds",
        "description": "List the refunds made so far.",
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": True},
    },
]

refunds: list[dict[str, Any]] = []
refunds_by_key: dict[str, dict[str, Any]] = {}


def create_refund(args: dict[str, Any]) -> dict[str, Any]:
    order, amount = args.get("order_id"), args.get("amount_cents")
    if not isinstance(order, str) or not isinstance(amount, (int, float)) or amount <= 0:
        raise ValueError("Give order_id as text, and amount_cents as a number above 0.")
    key = str(args.get("idempotency_key") or "")
    if first := refunds_by_key.get(key):
        if (first["order_id"], first["amount_cents"]) != (order, amount):
            raise ValueError("This idempotency_key was first used with other parameters.")
        return first
    refund = {"refund_id": f"re_{len(refunds) + 1}", "order_id": order, "amount_cents": amount}
    refund["status"] = "succeeded"
    refunds.append(refund)
    if key:
        refunds_by_key[key] = refund
    return refund


def list_refunds(args: dict[str, Any]) -> dict[str, Any]:
    return {"refunds": refunds}


HANDLERS = {"create_refund": create_refund, "list_refunds": list_refunds}


def call_tool(params: dict[str, Any]) -> dict[str, Any]:
    if params.get("name") not in HANDLERS:
        return {"error": {"code": -32602, "message": f"Unknown tool: {params.get('name')}"}}
    try:
        text, failed = json.dumps(HANDLERS[params["name"]](params.get("arguments") or {})), False
    except ValueError as error:
        text, failed = str(error), True
    return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        offered = params.get("protocolVersion")
        return {
            "result": {
                "protocolVersion": offered if offered in VERSIONS else VERSIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "starter", "version": "1.0.0"},
            }
        }
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call":
        return call_tool(params)
    return {"error": {"code": -32601, "message": f"Unknown method: {method}"}}


if __name__ == "__main__":
    for line in sys.stdin:
        message = json.loads(line) if line.strip() else {}
        if "id" in message and "method" in message:
            reply = answer(message["method"], message.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
