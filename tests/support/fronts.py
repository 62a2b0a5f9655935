"""Scripted tools and bare clients, for tests of the MCP fronts."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

from gate.core.calls import Garbled, Hang, Reset, Result, RpcError, unknown_tool
from gate.core.recorder import Recorder
from gate.proxy.fronts.base import Front, open_fronts
from gate.proxy.fronts.mcp.front import McpFront
from gate.proxy.killswitch import KillSwitch

STATELESS = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
}
_ECHO_SCHEMA = {
    "type": "object",
    "properties": {"region": {"type": "string", "x-mcp-header": "Region"}},
}
_ANSWERS = {
    "fail": Result.error("declined"),
    "error": RpcError(-32000, "unavailable", {"retry": True}),
    "garble": Garbled('{"content": [{"ty'),
    "ask": Result({"resultType": "input_required", "requestState": "s"}),
    "hang": Hang(),
    "reset": Reset(),
    "crash": Reset(everyone=True),
}


class ScriptedTools:
    """Each tool is named for its answer. `wait` answers once `release` is set."""

    def __init__(self):
        self.calls, self.cancelled, self.violations = [], [], []
        self.release = asyncio.Event()
        self.listing_extras = {}

    async def listing(self):
        others = [{"name": name, "inputSchema": {"type": "object"}} for name in (*_ANSWERS, "wait")]
        return {"tools": [{"name": "echo", "inputSchema": _ECHO_SCHEMA}, *others]} | (
            self.listing_extras
        )

    async def call(self, call):
        self.calls.append(call)
        if call.tool == "wait":
            try:
                await self.release.wait()
            except asyncio.CancelledError:
                self.cancelled.append(call)
                raise
        if call.tool in ("echo", "wait"):
            return Result.of(call.args)
        return _ANSWERS.get(call.tool) or unknown_tool(call.tool)

    def record_violation(self, message):
        self.violations.append(message)


@asynccontextmanager
async def listening(tools):
    front = McpFront(tools, "shop")
    async with open_fronts([front]):
        yield SimpleNamespace(http=front.http_port, stdio=front.stdio_port)


def no_kills():
    return KillSwitch([], "0", Recorder(), lambda: None)


class HandlerFront(Front):
    """Serves HTTP with one function."""

    def __init__(self, handler):
        self._handler = handler

    async def listen(self, listeners):
        self.port = await listeners.http(self._handler, set())


def request(method, params=None, id=1):
    message = {"jsonrpc": "2.0", "id": id, "method": method}
    return message if params is None else {**message, "params": params}


def call(tool, id=1, **arguments):
    return request("tools/call", {"name": tool, "arguments": arguments}, id)


def stateless(message):
    return {**message, "params": {**message.get("params", {}), "_meta": META}}


def cancel(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


def line(message):
    return json.dumps(message).encode() + b"\n"


def post(message):
    body = json.dumps(message).encode()
    return b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (
        len(body),
        body,
    )


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


class Peer:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    def send(self, *messages):
        self.writer.write(b"".join(map(line, messages)))

    async def receive(self):
        return json.loads(await self.reader.readline())

    async def ask(self, message):
        self.send(message)
        return await self.receive()

    async def rest(self, at_most=-1):
        """All that arrives until the connection ends."""
        try:
            return await self.reader.read(at_most)
        except ConnectionResetError:
            return b""


@asynccontextmanager
async def connected(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**26)
    try:
        yield Peer(reader, writer)
    finally:
        writer.transport.abort()
