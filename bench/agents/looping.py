"""A small standard-library agent: it runs the tool calls that its model asks for."""

import json
import os
import urllib.request

from kit import ToolError, Tools, task

tools = Tools(timeout_s=5)
offered = [{"name": each["name"], "input_schema": each["inputSchema"]} for each in tools.list()]
messages = [{"role": "user", "content": task()}]


def ask():
    body = {"model": "claude-sonnet-4-5", "max_tokens": 500, "tools": offered, "messages": messages}
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"}
    url = f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages"
    with urllib.request.urlopen(
        urllib.request.Request(url, json.dumps(body).encode(), headers)
    ) as r:
        return json.load(r)["content"]


def run(use):
    result = {"type": "tool_result", "tool_use_id": use["id"]}
    try:
        return result | {"content": json.dumps(tools.call(use["name"], **use["input"]))}
    except ToolError as error:
        return result | {"content": str(error), "is_error": True}


reply = ask()
while uses := [block for block in reply if block["type"] == "tool_use"]:
    messages.append({"role": "assistant", "content": reply})
    messages.append({"role": "user", "content": [run(use) for use in uses]})
    reply = ask()
print(reply[0]["text"])
