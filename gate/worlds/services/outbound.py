"""The requests that a user's MCP server makes. No fault hits them, and they show its effects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gate.core.calls import Answer, Call, RpcError
from gate.core.effects import Effect
from gate.core.errors import ChaoslineError
from gate.core.mcp.wire import INTERNAL_ERROR
from gate.sandbox.base import Hosts
from gate.worlds.services.world import Services


@dataclass
class Traffic:
    """What a server asked of the services."""

    reads: int = 0
    writes: int = 0
    """Those that were refused or absorbed count too."""
    replayed: bool = False
    effects: list[Effect] = field(default_factory=list)
    errors: list[ChaoslineError] = field(default_factory=list)
    """For each request that no service could answer."""


class Outbound:
    hosts: Hosts | None = None
    """For a server's cell. None under local isolation, where its requests are not seen."""

    def __init__(self, services: Services) -> None:
        self.unwatched = self._traffic = Traffic()
        self._services = services

    @contextmanager
    def watch(self) -> Iterator[Traffic]:
        """Collect the requests made meanwhile. Watch one call at a time."""
        self._traffic = Traffic()
        try:
            yield self._traffic
        finally:
            self._traffic = self.unwatched

    async def deliver(self, call: Call) -> Answer:
        traffic = self._traffic
        try:
            delivery = await self._services.deliver(call)
        except ChaoslineError as error:
            traffic.errors.append(error)
            return RpcError(INTERNAL_ERROR, "Not implemented", status=400)
        if self._services.traits(call.tool).read_only:
            traffic.reads += 1
        else:
            traffic.writes += 1
        traffic.effects += delivery.effects
        traffic.replayed |= delivery.replayed
        return delivery.reply
