"""The model APIs, and the services that `--upstream` passes through."""

import asyncio
from collections.abc import Callable
from typing import cast

from aiohttp import web

from gate.proxy.fronts.base import Front
from gate.proxy.killswitch import KillSwitch
from gate.proxy.listen import Handler, Listeners, until_disconnected
from gate.proxy.model.gateway import ModelGateway
from gate.proxy.model.passthrough import PREFIX, Passthrough
from gate.proxy.model.providers.table import is_provider_host
from gate.proxy.model.routes import CHAT_PATH, Route, unlisted_route
from gate.sandbox.base import Cell

_HTTP2_PREFACE = b"PRI "


class ModelFront(Front):
    def __init__(self, model: ModelGateway, upstream: Passthrough, switch: KillSwitch) -> None:
        self._model = model
        self._upstream = upstream
        self._switch = switch

    async def listen(self, listeners: Listeners) -> None:
        http1 = listeners.http_protocol(self.handle, set())
        port = await listeners.tcp(lambda: EitherVersion(http1, listeners))
        self._origin = f"http://127.0.0.1:{port}"

    async def install(self, cell: Cell) -> dict[str, str]:
        origin = self._origin
        return self._model.variables(origin) | self._upstream.upstreams.variables(origin)

    def handler_at(self, host: str, path: str) -> Handler | None:
        """What answers an intercepted request, when it is for a model."""
        if is_provider_host(host):
            return self.handle
        if path.endswith(CHAT_PATH):
            return lambda request: self.handle(request, unlisted_route(request.url))
        return None

    async def handle(
        self, request: web.BaseRequest, route: Route | None = None
    ) -> web.StreamResponse:
        if self._switch.before_action():
            await until_disconnected()
        if request.path.startswith(PREFIX):
            return await self._upstream.handle(request)
        return await self._model.handle(request, route)


class EitherVersion(asyncio.Protocol):
    """Hands a connection on, once its first bytes show its version."""

    def __init__(self, http1: Callable[[], asyncio.Protocol], listeners: Listeners) -> None:
        self._http1 = http1
        self._listeners = listeners
        self._start = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._listeners.connections.add(self._transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._listeners.connections.discard(self._transport)

    def data_received(self, data: bytes) -> None:
        self._start += data
        if len(self._start) < len(_HTTP2_PREFACE):
            return
        if self._start.startswith(_HTTP2_PREFACE):
            from gate.proxy.http2 import Http2Connection

            protocol: asyncio.Protocol = Http2Connection(self._listeners)
        else:
            protocol = self._http1()
        self.connection_lost(None)
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
        protocol.data_received(self._start)
