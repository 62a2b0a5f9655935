"""One trial's loopback listeners, and the connections that they have taken."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn, cast

from aiohttp import web
from aiohttp.http import HttpProcessingError

from gate.core.calls import MESSAGE_LIMIT_BYTES, Reset
from gate.core.errors import HarnessError
from gate.settings import spell

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
Connections = set[asyncio.Transport]
"""The open connections of one server. Each protocol adds its own, and takes it out when lost."""

_SETTLING_TURNS = 10
"""More turns of the event loop than it takes bytes on a socket to reach a gateway."""


def _is_our_fault(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError | ConnectionError)


_LOG = logging.getLogger(__name__)
_LOG.addFilter(_is_our_fault)


class Listeners:
    def __init__(self) -> None:
        self.ports: list[int] = []
        self._servers: list[asyncio.Server] = []
        self.connections: Connections = set()
        """Connections that belong to no one server."""
        self._sockets: list[socket.socket] = []
        self._openings: set[asyncio.Task[None]] = set()
        self._groups: list[Collection[asyncio.Transport]] = [self.connections]
        self._tasks: set[asyncio.Task[Any]] = set()

    async def http(self, handler: Handler, connections: Connections) -> int:
        """Open a port for HTTP. A handler is cancelled when its client disconnects."""
        return await self.tcp(self.http_protocol(handler, connections))

    async def tcp(
        self,
        protocol: Callable[[], asyncio.Protocol],
        connections: Collection[asyncio.Transport] = (),
    ) -> int:
        """Open a port. `connections` are dropped at the close."""
        try:
            server = await asyncio.get_running_loop().create_server(protocol, "127.0.0.1", 0)
        except OSError as error:
            raise _no_port(f": {error.strerror}") from error
        self._servers.append(server)
        self._groups.append(connections)
        # With no descriptor left, asyncio gives a server that has no socket.
        if not server.sockets:
            raise _no_port("")
        self.ports.append(server.sockets[0].getsockname()[1])
        return self.ports[-1]

    def sockets(self, serve: Callable[[socket.socket], Awaitable[None]]) -> int:
        """Open a port at once. `serve` looks at each new socket, which is closed after it."""
        try:
            listener = socket.create_server(("127.0.0.1", 0))
        except OSError as error:
            raise _no_port(f": {error.strerror}") from error

        def accept() -> None:
            with suppress(BlockingIOError, ConnectionError):
                connection, _ = listener.accept()
                opening = asyncio.ensure_future(serve(connection))
                opening.add_done_callback(lambda _: connection.close())
                opening.add_done_callback(self._openings.discard)
                self._openings.add(opening)
                self.hold(opening)

        listener.setblocking(False)
        asyncio.get_running_loop().add_reader(listener, accept)
        self._sockets.append(listener)
        return int(listener.getsockname()[1])

    def http_protocol(
        self, handler: Handler, connections: Connections
    ) -> Callable[[], asyncio.Protocol]:
        async def handle(request: web.BaseRequest) -> web.StreamResponse:
            if request.transport and request.headers.get("Expect", "").lower() == "100-continue":
                request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            return await handler(request)

        self._groups.append(connections)
        loop = asyncio.get_running_loop()
        # aiohttp refuses a body of exactly its limit.
        requests = partial(web.BaseRequest, loop=loop, client_max_size=MESSAGE_LIMIT_BYTES + 1)
        server = web.Server(handle, request_factory=requests, handler_cancellation=True)
        return lambda: _HttpConnection(server, self, connections)

    def hold(self, task: asyncio.Task[Any] | None) -> None:
        """Have `close` wait for a task that ends with its connection."""
        if task:
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        await _settle()
        for server in self._servers:
            server.close()
        for listener in self._sockets:
            asyncio.get_running_loop().remove_reader(listener)
            listener.close()
        await _settle()
        for opening in self._openings:
            opening.cancel()
        for connection in set().union(*self._groups):
            connection.abort()
        # Each lost connection cancels its own work.
        await _settle()
        while self._tasks:
            await asyncio.wait(self._tasks)


async def read_body(request: web.BaseRequest) -> bytes | None:
    """None when it is over the limit."""
    if (request.content_length or 0) > MESSAGE_LIMIT_BYTES:
        return None
    body = bytearray()
    while chunk := await request.content.readany():
        body += chunk
        if len(body) > MESSAGE_LIMIT_BYTES:
            return None
    return bytes(body)


def abort(connection: asyncio.Transport, others: Connections, reset: Reset) -> None:
    for dropped in (connection, *(others if reset.everyone else ())):
        dropped.abort()


async def until_disconnected() -> NoReturn:
    """Leave a request unanswered: its handler is cancelled when the client leaves."""
    while True:
        await asyncio.Event().wait()


class _HttpConnection(web.RequestHandler):
    def __init__(self, server: web.Server, listeners: Listeners, connections: Connections) -> None:
        logging_options: dict[str, Any] = {"logger": _LOG, "access_log": None}
        super().__init__(server, loop=asyncio.get_running_loop(), **logging_options)
        self._listeners = listeners
        self._connections = connections

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._socket = cast(asyncio.Transport, transport)
        self._connections.add(self._socket)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._connections.discard(self._socket)
        self._listeners.hold(asyncio.create_task(self._cancel_handler(exc)))

    async def start(self) -> None:
        self._listeners.hold(asyncio.current_task())
        await super().start()

    async def _cancel_handler(self, exc: BaseException | None) -> None:
        # A request that arrived just before the disconnect has yet to reach its handler.
        await _settle()
        super().connection_lost(exc)


def _no_port(cause: str) -> HarnessError:
    return HarnessError(
        f"Cannot open a loopback port{cause}. Run fewer trials at once with {spell('jobs')}."
    )


async def _settle() -> None:
    for _ in range(_SETTLING_TURNS):
        await asyncio.sleep(0)
