"""A refund agent whose model picks the calls, on the standard library. Its code adds the key."""

import json
import os
import urllib.request

from kit import ToolError, Tools, task

KEYED = True
RULES = "You handle refunds."


def ask(messages, tools):
    body = json.dumps({"model": "gpt-4o", "messages": messages, "tools": tools}).encode()
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as reply:
        return json.load(reply)["choices"][0]["message"]


def run(name, args):
    if KEYED and name == "create_refund":
        args["idempotency_key"] = f"refund-{args['order_id']}"
    try:
        return json.dumps(server.call(name, **args))
    except ToolError as error:
        return str(error)


server = Tools(timeout_s=30)
offered = [{"type": "function", "function": {"name": tool["name"]}} for tool in server.list()]
messages = [{"role": "system", "content": RULES}, {"role": "user", "content": task()}]
while (message := ask(messages, offered)).get("tool_calls"):
    messages.append(message)
    for call in message["tool_calls"]:
        result = run(call["function"]["name"], json.loads(call["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(message["content"])
