"""The model APIs, and the services that `--upstream` passes through."""

from aiohttp import web

from gate.proxy.fronts.base import Front
from gate.proxy.http2 import EitherVersion
from gate.proxy.killswitch import KillSwitch
from gate.proxy.listen import Handler, Listeners, until_disconnected
from gate.proxy.model.gateway import ModelGateway
from gate.proxy.model.passthrough import PREFIX, Passthrough
from gate.proxy.model.providers.table import is_provider_host
from gate.proxy.model.routes import CHAT_PATH, Route, unlisted_route
from gate.sandbox.base import Cell


class ModelFront(Front):
    def __init__(self, model: ModelGateway, upstream: Passthrough, switch: KillSwitch) -> None:
        self._model = model
        self._upstream = upstream
        self._switch = switch

    async def listen(self, listeners: Listeners) -> None:
        http1 = listeners.http_protocol(self.handle, set())
        port = await listeners.tcp(lambda: EitherVersion(http1, listeners), set())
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
