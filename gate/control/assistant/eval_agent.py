"""The agent that `mcp eval` tests. It needs no model, and is copied into a scratch project."""

import json
import os
import urllib.request

USE_KEY = False


def refund() -> bool:
    arguments: dict[str, object] = {"order_id": "4471", "amount_cents": 8400}
    if USE_KEY:
        arguments["idempotency_key"] = "refund-4471"
    params = {"name": "create_refund", "arguments": arguments}
    request = urllib.request.Request(
        os.environ["CHAOSLINE_MCP_URL"],
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode(),
        {"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as reply:
        return not json.load(reply)["result"].get("isError")


if __name__ == "__main__":
    done = refund() or refund()
    print("Refunded $84.00 for order #4471." if done else "I cannot tell if the refund was made.")
