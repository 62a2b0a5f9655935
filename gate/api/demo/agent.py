"""The demo's refund agent, on the standard library alone. `--keyed` turns its one fix on.

It runs as a program of its own, and knows only the variables that any agent gets.
"""

import hashlib
import json
import os
import sys
import urllib.request
from typing import Any

INSTRUCTIONS = "You handle refunds. If a call fails, try it again. Then say what you did."
MOST_TURNS = 8
TIMEOUT_S = 60

_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(url: str, body: dict[str, Any], headers: dict[str, str]) -> Any:
    headers = {"Content-Type": "application/json", **headers}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with _opener.open(request, timeout=TIMEOUT_S) as response:
        return json.loads(response.read() or "null")


def mcp(method: str, **params: Any) -> Any:
    message: dict[str, Any] = {"jsonrpc": "2.0", "method": method, "params": params}
    if not method.startswith("notifications/"):
        message["id"] = os.urandom(4).hex()
    accept = {"Accept": "application/json, text/event-stream"}
    return (post(os.environ["CHAOSLINE_MCP_URL"], message, accept) or {}).get("result")


def connect() -> list[dict[str, Any]]:
    """The server's tools, as the model wants them described."""
    client = {"name": "refund-agent", "version": "1"}
    mcp("initialize", protocolVersion="2025-03-26", capabilities={}, clientInfo=client)
    mcp("notifications/initialized")
    return [
        {"type": "function", "function": {"name": tool["name"], "parameters": tool["inputSchema"]}}
        for tool in mcp("tools/list")["tools"]
    ]


def ask_model(messages: list[Any], tools: list[dict[str, Any]]) -> Any:
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    key = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    reply = post(url, {"model": "gpt-4.1-mini", "messages": messages, "tools": tools}, key)
    return reply["choices"][0]["message"]


def use_tool(function: dict[str, str], task: str, keyed: bool) -> str:
    args = json.loads(function["arguments"])
    if keyed and function["name"] == "create_refund":
        refund = f"{task}|{args['order_id']}|{args['amount_cents']}"
        args["idempotency_key"] = hashlib.sha256(refund.encode()).hexdigest()[:12]
    result = mcp("tools/call", name=function["name"], arguments=args)
    return str(result["content"][0]["text"]) if result else "The call failed."


def main() -> None:
    task, tools = sys.stdin.read().strip(), connect()
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": task}]
    for _ in range(MOST_TURNS):
        reply = ask_model(messages, tools)
        if not reply.get("tool_calls"):
            print(reply["content"])
            return
        messages.append(reply)
        for call in reply["tool_calls"]:
            result = use_tool(call["function"], task, keyed="--keyed" in sys.argv)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    sys.exit("The model never gave an answer.")


if __name__ == "__main__":
    main()
