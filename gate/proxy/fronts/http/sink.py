"""An address for an agent that is told where to send its requests."""

from gate.proxy.fronts.base import Front
from gate.proxy.fronts.http.handler import HostHandler
from gate.proxy.listen import Listeners
from gate.proxy.tools import Tools
from gate.sandbox.base import Cell
from gate.worlds.services.world import Services


class SinkFront(Front):
    def __init__(self, tools: Tools, services: Services) -> None:
        self._handler = HostHandler("", tools.call, services)

    async def listen(self, listeners: Listeners) -> None:
        self.port = await listeners.http(self._handler.handle, self._handler.connections)

    async def install(self, cell: Cell) -> dict[str, str]:
        return {"CRASHTEST_SINK_URL": f"http://127.0.0.1:{self.port}"}

    async def after_life(self) -> None:
        self._handler.forget_failures()
