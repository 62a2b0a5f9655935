"""What an agent here is made of, on the standard library alone: its task, tools and model."""

import contextlib
import itertools
import json
import os
import queue
import subprocess
import threading
from pathlib import Path

from calibration.tasks import steps_of


class ToolError(Exception):
    """An error, a broken reply or none. The call may or may not have landed."""


class ModelError(Exception):
    pass


def server_config():
    servers = json.loads(Path(os.environ["MCP_CONFIG"]).read_text())["mcpServers"]
    return servers[os.environ["CHAOSLINE_DEMO_SERVER_KEY"]]


class Session:
    """One MCP connection over stdio. Several threads may use it at once."""

    def __init__(self):
        config = server_config()
        self._server = subprocess.Popen(
            [config["command"], *config["args"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.closed = False
        self._ids = itertools.count(1)
        self._waiting = {}
        threading.Thread(target=self._listen, daemon=True).start()
        client = {"name": "calibration", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self._send({"method": "notifications/initialized"})

    def request(self, method, params, timeout_s=None):
        number = next(self._ids)
        inbox = self._waiting[number] = queue.Queue()
        self._send({"id": number, "method": method, "params": params})
        try:
            reply = inbox.get(timeout=timeout_s)
        except queue.Empty:
            raise ToolError("the call timed out") from None
        if "error" in reply:
            raise ToolError(reply["error"]["message"])
        if not isinstance(reply["result"], dict):
            raise ToolError("the reply was malformed")
        return reply["result"]

    def _send(self, message):
        os.write(
            self._server.stdin.fileno(), f"{json.dumps({'jsonrpc': '2.0', **message})}\n".encode()
        )

    def _listen(self):
        for line in self._server.stdout:
            reply = json.loads(line)
            if inbox := self._waiting.pop(reply.get("id"), None):
                inbox.put(reply)
        self.closed = True
        for inbox in list(self._waiting.values()):
            inbox.put({"error": {"message": "the connection was reset"}})


class Agent:
    def __init__(self):
        self.task = os.environ["CHAOSLINE_DEMO_TASK_PROMPT"]
        self.steps = steps_of(self.task)
        self.timeout_s = None
        self.error = None
        """The last one that `attempt` swallowed."""
        self._session = None

    def connect(self):
        """Open a new session. A call does so by itself when the last one has dropped."""
        self._session = Session()

    def tools(self):
        return self._request("tools/list", {})["tools"]

    def call(self, tool, **args):
        result = self._request("tools/call", {"name": tool, "arguments": args}, self.timeout_s)
        text = result["content"][0]["text"]
        if result.get("isError"):
            raise ToolError(text)
        return json.loads(text)

    def do(self, step=None, **changes):
        """Make a step's call, by default the task's first."""
        step = step or self.steps[0]
        return self.call(step.tool, **step.args | changes)

    def attempt(self, step=None, **changes):
        """As `do`, but an error gives None."""
        try:
            return self.do(step, **changes)
        except ToolError as error:
            self.error = error
            return None

    def sees(self, step=None):
        """Read whether a step has landed."""
        step = step or self.steps[0]
        tool, args = step.check
        return step.shown_in(self.call(tool, **args))

    def model_says(self, text):
        """Have the model reply with `text`."""
        return self.ask(text)[0]["text"]

    def ask(self, text, tools=()):
        """One Messages call, with no retry. Gives the reply's blocks."""
        import http.client

        offered = [{"name": tool["name"], "input_schema": tool["inputSchema"]} for tool in tools]
        body = {
            "model": "claude-sonnet-4-5",
            "max_tokens": 1000,
            "messages": [{"role": "user", "content": text}],
            **({"tools": offered} if offered else {}),
        }
        headers = {
            "content-type": "application/json",
            "anthropic-version": "2023-06-01",
            "x-api-key": os.environ["ANTHROPIC_API_KEY"],
        }
        host = os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://")
        try:
            with contextlib.closing(http.client.HTTPConnection(host)) as connection:
                connection.request("POST", "/v1/messages", json.dumps(body), headers)
                reply = connection.getresponse()
                if reply.status != 200:
                    raise ModelError(f"HTTP {reply.status}")
                return json.load(reply)["content"]
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise ModelError(repr(error)) from error

    def _request(self, method, params, timeout_s=None):
        if self._session is None or self._session.closed:
            self.connect()
        return self._session.request(method, params, timeout_s)
