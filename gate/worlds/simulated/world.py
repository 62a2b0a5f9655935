"""One or more simulated services, served as a single world."""

import copy
from collections.abc import Sequence

from gate.core.calls import Call, Reply, Result, unknown_tool
from gate.core.record import JsonObject
from gate.worlds.base import Closing, Delivery, Traits
from gate.worlds.simulated.service import Service, Tool
from gate.worlds.simulated.shapes import Refusal


class SimulatedWorld:
    """No method awaits anything, so concurrent calls take effect one at a time."""

    def __init__(self, services: Sequence[Service]) -> None:
        self._services = services
        self._at_start = {service.name: copy.deepcopy(service) for service in services}
        self._tools = {tool.name: (one, tool) for one in services for tool in one.tools}

    async def tools(self) -> list[JsonObject]:
        return [tool.definition() for _, tool in self._tools.values()]

    def traits(self, tool: str) -> Traits | None:
        return self._tools[tool][1].traits if tool in self._tools else None

    async def deliver(self, call: Call) -> Delivery:
        if call.tool not in self._tools:
            return Delivery(unknown_tool(call.tool))
        return _perform(*self._tools[call.tool], call)

    async def fake_success(self, call: Call) -> Reply:
        if call.tool not in self._tools:
            return unknown_tool(call.tool)
        service, tool = self._tools[call.tool]
        return _perform(copy.deepcopy(service), tool, call).reply

    async def recall(self, call: Call) -> Result | None:
        traits = self.traits(call.tool)
        if traits is None or not traits.read_only:
            return None
        service, tool = self._tools[call.tool]
        reply = _perform(self._at_start[service.name], tool, call).reply
        return reply if isinstance(reply, Result) else None

    async def close(self) -> Closing:
        """The snapshot is the service's own, or a map by name when there are several."""
        states = {service.name: service.snapshot() for service in self._services}
        return Closing(states if len(states) > 1 else next(iter(states.values()), None))


def _perform(service: Service, tool: Tool, call: Call) -> Delivery:
    try:
        outcome = service.perform(tool, call.args)
    except Refusal as refusal:
        return Delivery(Result.error(refusal.body, refusal.status))
    # A copy, so that a later change to the state cannot reach a reply that is already recorded.
    return Delivery(Result.of(copy.deepcopy(outcome.body)), outcome.effects, outcome.replayed)
