"""One trial's loopback listeners."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from aiohttp import web
from aiohttp.http import HttpProcessingError

from gate.core.calls import MESSAGE_LIMIT_BYTES
from gate.core.errors import HarnessError
from gate.proxy.fronts.mcp.front import Front
from gate.proxy.fronts.mcp.http import HttpShell
from gate.proxy.fronts.mcp.stdio import StdioConnection
from gate.proxy.tools import Tools
from gate.sandbox.tasks import finish

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_SETTLING_TURNS = 10
"""More turns of the event loop than it takes bytes on a socket to reach `Tools.call`."""


@dataclass(frozen=True)
class Ports:
    http: int
    """Streamable HTTP at /mcp. Every other path goes to the listener's other handler."""
    stdio: int
    """Newline-delimited JSON-RPC, for the sandbox's bridge."""


def _is_our_fault(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError | ConnectionError)


_LOG = logging.getLogger(__name__)
_LOG.addFilter(_is_our_fault)


class _HttpConnection(web.RequestHandler):
    def __init__(self, server: web.Server, listeners: "_Listeners") -> None:
        logging_options: dict[str, Any] = {"logger": _LOG, "access_log": None}
        super().__init__(server, loop=asyncio.get_running_loop(), **logging_options)
        self._listeners = listeners

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._socket = cast(asyncio.Transport, transport)
        self._listeners.http_connections.add(self._socket)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._listeners.http_connections.discard(self._socket)
        self._listeners.front.connections.discard(self._socket)
        self._listeners.hold(asyncio.create_task(self._cancel_handler(exc)))

    async def start(self) -> None:
        self._listeners.hold(asyncio.current_task())
        await super().start()

    async def _cancel_handler(self, exc: BaseException | None) -> None:
        # A request that arrived just before the disconnect has yet to reach its handler.
        await _settle()
        super().connection_lost(exc)


class _Listeners:
    def __init__(self, tools: Tools, other: Handler, server_name: str | None) -> None:
        """With no `server_name`, /mcp is a path like any other."""
        self._mcp_paths = () if server_name is None else ("/mcp", "/mcp/")
        self.front = Front(tools, server_name or "")
        self.http_connections: set[asyncio.Transport] = set()
        self._shell = HttpShell(self.front)
        self._other = other
        self._servers: list[asyncio.Server] = []
        self._http_tasks: set[asyncio.Task[Any]] = set()

    async def listen_http(self) -> int:
        loop = asyncio.get_running_loop()
        # aiohttp refuses a body of exactly its limit.
        requests = partial(web.BaseRequest, loop=loop, client_max_size=MESSAGE_LIMIT_BYTES + 1)
        server = web.Server(self._route, request_factory=requests, handler_cancellation=True)
        return await self.listen(lambda: _HttpConnection(server, self))

    def hold(self, task: asyncio.Task[Any] | None) -> None:
        if task:
            self._http_tasks.add(task)
            task.add_done_callback(self._http_tasks.discard)

    async def close(self) -> None:
        await _settle()
        for server in self._servers:
            server.close()
        await _settle()
        for connection in self.http_connections | self.front.connections:
            connection.abort()
        # Each lost connection cancels its own work.
        await _settle()
        while tasks := {*self._http_tasks, *self.front.tasks}:
            await asyncio.wait(tasks)

    async def listen(self, connection: Callable[[], asyncio.Protocol]) -> int:
        try:
            server = await asyncio.get_running_loop().create_server(connection, "127.0.0.1", 0)
        except OSError as error:
            raise _no_port(f": {error.strerror}") from error
        self._servers.append(server)
        # With no descriptor left, asyncio gives a server that has no socket.
        if not server.sockets:
            raise _no_port("")
        return int(server.sockets[0].getsockname()[1])

    async def _route(self, request: web.BaseRequest) -> web.StreamResponse:
        connection = request.transport
        if connection and request.headers.get("Expect", "").lower() == "100-continue":
            connection.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        if request.path not in self._mcp_paths:
            if connection:
                self.front.connections.discard(connection)
            return await self._other(request)
        if connection in self.http_connections:
            self.front.connections.add(connection)
        return await self._shell.handle(request)


def _no_port(cause: str) -> HarnessError:
    return HarnessError(
        f"Cannot open a loopback port{cause}. Run fewer trials at once with --jobs."
    )


async def _settle() -> None:
    for _ in range(_SETTLING_TURNS):
        await asyncio.sleep(0)


@asynccontextmanager
async def open_listeners(tools: Tools, other: Handler, *, server_name: str) -> AsyncIterator[Ports]:
    """Serve `tools` over MCP, and every HTTP path but /mcp with `other`.

    A handler is cancelled when its client disconnects. Leaving the context drops every
    connection and cancels every call. Raises `HarnessError` when no port can be opened.
    """
    listeners = _Listeners(tools, other, server_name)
    try:
        http = await listeners.listen_http()
        yield Ports(http, stdio=await listeners.listen(lambda: StdioConnection(listeners.front)))
    finally:
        await finish(listeners.close())


@asynccontextmanager
async def open_plain_listeners(
    tools: Tools, handler: Handler, *protocols: Callable[[], asyncio.Protocol]
) -> AsyncIterator[list[int]]:
    """The port of an HTTP server with no MCP, then one for each protocol.

    As `open_listeners`, but that the protocols' connections are the caller's to drop.
    """
    listeners = _Listeners(tools, handler, None)
    try:
        yield [await listeners.listen_http(), *[await listeners.listen(one) for one in protocols]]
    finally:
        await finish(listeners.close())
