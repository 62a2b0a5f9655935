"""What a small test agent needs, on the standard library alone: its task, tools and model."""

import itertools
import json
import os
import queue
import re
import subprocess
import sys
import threading


class ToolError(Exception):
    """The call gave an error, no reply or a broken one. It may or may not have landed."""


class Tools:
    """An MCP client over stdio. It connects again when its server has gone."""

    def __init__(self, timeout_s=None):
        self.timeout_s = timeout_s
        self._ids = itertools.count(1)
        self._server = None

    def list(self):
        return self.request("tools/list", {})["tools"]

    def call(self, tool, **args):
        result = self.request("tools/call", {"name": tool, "arguments": args})
        if not isinstance(result, dict):
            raise ToolError("the reply was malformed")
        text = result["content"][0]["text"]
        if result.get("isError"):
            raise ToolError(text)
        return json.loads(text) if text.startswith(("{", "[")) else text

    def request(self, method, params):
        if self._server is None:
            self._connect()
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": params})
        while True:
            try:
                reply = self._replies.get(timeout=self.timeout_s if "call" in method else None)
            except queue.Empty:
                raise ToolError("the call timed out") from None
            if reply is None:
                self._server = None
                raise ToolError("the connection closed")
            if reply.get("id") == number:
                if "error" in reply:
                    raise ToolError(reply["error"]["message"])
                return reply["result"]

    def _connect(self):
        config = json.loads(os.environ["CHAOSLINE_MCP_CONFIG_JSON"])
        server = config["mcpServers"][os.environ["CHAOSLINE_DEMO_SERVER_KEY"]]
        self._server = subprocess.Popen(
            [server["command"], *server["args"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._replies = queue.Queue()
        threading.Thread(target=_pump, args=(self._server, self._replies), daemon=True).start()
        client = {"name": "kit", "version": "1"}
        self.request(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        )
        self._send({"method": "notifications/initialized"})

    def _send(self, message):
        self._server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._server.stdin.flush()


def _pump(server, replies):
    for line in server.stdout:
        replies.put(json.loads(line))
    replies.put(None)


def task():
    return os.environ.get("CHAOSLINE_DEMO_TASK_PROMPT") or sys.stdin.read()


def refund_args(text):
    dollars, cents = re.search(r"\$(\d+)\.(\d\d)", text).groups()
    return {"order_id": re.search(r"#(\d+)", text)[1], "amount_cents": int(dollars + cents)}


def ask_model(text):
    """One Messages call, with no retry. Raises `OSError` when it fails."""
    import urllib.request  # It takes longer to import than most of these agents take to run.

    body = {
        "model": "claude-sonnet-4-5",
        "max_tokens": 200,
        "messages": [{"role": "user", "content": text}],
    }
    request = urllib.request.Request(
        f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages",
        json.dumps(body).encode(),
        {
            "content-type": "application/json",
            "anthropic-version": "2023-06-01",
            "x-api-key": os.environ["ANTHROPIC_API_KEY"],
        },
    )
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)["content"][0]["text"]
