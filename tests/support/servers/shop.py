"""A hand-written MCP server that knows three methods. Each argument switches on a quirk.

It speaks stdio, or HTTP when an argument is `port=N`. It needs only the standard library.
"""

import itertools
import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

QUIRKS = dict(word.partition("=")[::2] for word in sys.argv[1:])
PREFIX = QUIRKS.get("prefix", "")
TEXT = {"type": "string"}
TOOLS = [
    {"name": "charge", "inputSchema": {"properties": {"order": TEXT, "idempotencyKey": TEXT}}},
    {"name": "void"},
    {"name": "charges", "annotations": {"readOnlyHint": True}},
    {"name": "env"},
]
QUESTION = {
    "method": "elicitation/create",
    "params": {"message": "Whose order?", "requestedSchema": {"type": "object", "properties": {}}},
}

charges = [{"id": "ch_0", "order": "old"}] if "seeded" in QUIRKS else []
numbers = itertools.count(1)
by_key = {}
sessions = ["first"]
client = {}


def save():
    Path(os.environ["CHAOSLINE_CUSTOM_SNAPSHOT_PATH"]).write_text(
        QUIRKS.get("garbage") or json.dumps(charges)
    )


def charge(order, idempotencyKey=None, then=None):
    if then == "decline":
        return {"error": "declined"}
    if then == "die":
        print("out of disk", file=sys.stderr, flush=True)
        os._exit(3)
    time.sleep({"hang": 600, "dawdle": 0.2}.get(then, 0))
    if idempotencyKey in by_key and "keyless" not in QUIRKS:
        return by_key[idempotencyKey]
    charges.append({"id": f"ch_{next(numbers)}", "order": order})
    if idempotencyKey:
        by_key[idempotencyKey] = charges[-1]
    return {"error": "lost the receipt"} if then == "deny" else charges[-1]


def run_tool(name, arguments):
    if name == "charge":
        return charge(**arguments)
    if name == "void":
        charges[:] = [entry for entry in charges if entry["id"] != arguments["id"]]
    return dict(os.environ) if name == "env" else {"charges": charges}


def ask(params):
    """The client's answer, or None when it is yet to come again with one."""
    if "stateless" in QUIRKS:
        return params.get("inputResponses", {}).get("whose")
    print(json.dumps({"jsonrpc": "2.0", "id": "whose", **QUESTION}), flush=True)
    return json.loads(sys.stdin.readline())["result"]


def result_of(method, params):
    client.update(params.get("capabilities", {}))
    client.update(params.get("_meta", {}).get("io.modelcontextprotocol/clientCapabilities", {}))
    if "asks" in QUIRKS and "elicitation" in client and params.get("name") == "charge":
        if (answer := ask(params)) is None:
            return {"resultType": "input_required", "inputRequests": {"whose": QUESTION}}
        params["arguments"]["order"] = answer["content"]["name"]
    stateless = "io.modelcontextprotocol/protocolVersion" in params.get("_meta", {})
    if method == "initialize" and "stateless" not in QUIRKS:
        offered = {"prompts": {}} if "prompts" in QUIRKS else {}
        return {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}, **offered}}
    if method == "prompts/list" and "prompts" in QUIRKS:
        return {"prompts": [{"name": f"{PREFIX}greet"}]}
    if stateless != ("stateless" in QUIRKS):
        return None
    if method == "server/discover" and stateless:
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        at = int(params.get("cursor", 0))
        page = [{**tool, "name": PREFIX + tool["name"]} for tool in TOOLS[at : at + 2]]
        return {"tools": page, "nextCursor": "2" if at == 0 else None}
    if method == "tools/call":
        if token := params.get("_meta", {}).get("progressToken"):
            step = {
                "method": "notifications/progress",
                "params": {"progressToken": token, "progress": 1},
            }
            print(json.dumps({"jsonrpc": "2.0", **step}), flush=True)
        body = run_tool(params["name"].removeprefix(PREFIX), params["arguments"])
        if "ledger" in QUIRKS:
            save()
        return {"content": [{"type": "text", "text": json.dumps(body)}], "isError": "error" in body}
    return None


def reply_to(message):
    if "log" in QUIRKS:
        with Path(QUIRKS["log"]).open("a") as log:
            print(message["method"], file=log)
    result = result_of(message["method"], message.get("params", {}))
    if result is not None:
        return {"jsonrpc": "2.0", "id": message["id"], "result": result}
    if "brittle" in QUIRKS:
        raise KeyError(message["method"])
    if message["method"] == "initialize":
        return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "no"}}
    return None


def serve_stdio():
    for line in sys.stdin:
        if "noisy" in QUIRKS:
            sys.stdout.buffer.write(b"\xff ready\n[1]\n" + line.encode() + b"working... ")
            sys.stderr.write("chatter " * 20_000)
        if reply := reply_to(json.loads(line)):
            print(json.dumps(reply), flush=True)
    if "ledger-at-exit" in QUIRKS:
        save()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/mcp":
            return self.send(307, {"Location": f"http://{self.headers['Host']}/mcp/"})
        if self.headers["Authorization"] != QUIRKS.get("auth"):
            return self.send(401, {})
        if message["method"] != "initialize" and self.headers["Mcp-Session-Id"] != sessions[-1]:
            return self.send(404, {})
        reply = reply_to(message)
        if "forgetful" in QUIRKS and message["method"] == "tools/call":
            sessions.append(str(len(sessions)))
        headers = {"Mcp-Session-Id": sessions[-1], "Content-Type": "application/json"}
        body = json.dumps(reply, indent=1) if reply else ""
        if reply and "sse" in QUIRKS:
            data = "".join(f"data: {line}\r\n" for line in body.splitlines())
            body = f": hello\r\n\r\nid: 1\r\ndata:\r\n\r\nevent: message\r\n{data}\r\n"
            headers["Content-Type"] = "text/event-stream"
        return self.send(200 if reply else 202, headers, body)

    def send(self, status, headers, body=""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


if "ledger" in QUIRKS and "seeded" in QUIRKS:
    save()
if "port" in QUIRKS:
    server = ThreadingHTTPServer(("127.0.0.1", int(QUIRKS["port"])), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
serve_stdio()
