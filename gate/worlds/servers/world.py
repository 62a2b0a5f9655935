"""A team's own servers, as one trial's world."""

import asyncio
import copy
import difflib
import itertools
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from gate.core.calls import Call, Reply, Result, unknown_tool
from gate.core.effects import Effect
from gate.core.errors import SetupError
from gate.core.record import JsonObject
from gate.core.values import canonical
from gate.sandbox.base import Sandbox
from gate.sandbox.tasks import finish
from gate.worlds.base import Closing, Delivery, Traits, World
from gate.worlds.servers import address
from gate.worlds.servers.fake_success import fake_success
from gate.worlds.servers.forward import forward
from gate.worlds.servers.inferred import succeeded
from gate.worlds.servers.observer import Observer
from gate.worlds.servers.server import Server, open_server
from gate.worlds.servers.spec import ServerSpec, ToolSpec

LAST_CALL_GRACE_S = 10.0


class ServersWorld:
    def __init__(self, servers: Sequence[Server], specs: Mapping[str, ToolSpec]) -> None:
        self._servers = servers
        self._effect_numbers = itertools.count(1)
        self._fake_ids = itertools.count(1)
        self._observers = [Observer(server, specs, self._next_id) for server in servers]
        self._owners = _owners(self._observers)
        _check_specs(specs, list(self._owners))
        self._uncollected: dict[asyncio.Task[Delivery], Call] = {}
        self._successes: dict[str, tuple[Call, Result]] = {}
        self._first_reads: dict[str, Result] = {}
        self._written = False
        self._closing: Closing | None = None

    async def tools(self) -> list[JsonObject]:
        return [copy.deepcopy(owner.tools[name]) for name, owner in self._owners.items()]

    def traits(self, tool: str) -> Traits | None:
        return self._owners[tool].traits[tool] if tool in self._owners else None

    async def deliver(self, call: Call) -> Delivery:
        """If this is cancelled the call runs on, and `close` gives its effects."""
        if call.tool not in self._owners:
            return Delivery(unknown_tool(call.tool))
        task = asyncio.create_task(self._deliver(call))
        self._uncollected[task] = call
        await asyncio.wait([task])
        del self._uncollected[task]
        return task.result()

    async def fake_success(self, call: Call) -> Reply:
        if call.tool not in self._owners:
            return unknown_tool(call.tool)
        tool = self._owners[call.tool].tools[call.tool]
        return fake_success(call, tool, self._successes.get(call.tool), next(self._fake_ids))

    async def recall(self, call: Call) -> Result | None:
        return self._first_reads.get(canonical([call.tool, call.args]))

    async def forward(self, method: str, params: JsonObject) -> Reply | None:
        return await forward(self._servers, method, params)

    async def close(self) -> Closing:
        if self._closing is None:
            effects = await self._uncollected_effects()
            for observer in self._observers:
                effects += await observer.close()
            keepers = [observer for observer in self._observers if observer.keeps_snapshot]
            withdrawn = tuple(effect.id for keeper in keepers for effect in keeper.inferred)
            states = {observer.server.name: observer.state for observer in self._observers}
            snapshot = next(iter(states.values())) if len(states) == 1 else states
            self._closing = Closing(snapshot, tuple(effects), withdrawn)
        return self._closing

    async def note_starting_state(self) -> None:
        for observer in self._observers:
            await observer.look()

    async def abandon_calls(self) -> None:
        for task in self._uncollected:
            task.cancel()
        await asyncio.gather(*self._uncollected, return_exceptions=True)

    def _next_id(self) -> str:
        return f"effect_{next(self._effect_numbers)}"

    async def _deliver(self, call: Call) -> Delivery:
        delivery = await self._owners[call.tool].deliver(call)
        self._written |= bool(delivery.effects)
        if succeeded(delivery.reply) and not delivery.replayed:
            self._successes[call.tool] = call, delivery.reply
            if not self._written:
                self._first_reads.setdefault(canonical([call.tool, call.args]), delivery.reply)
        return delivery

    async def _uncollected_effects(self) -> list[Effect]:
        """A call that the server never answered may have done anything, so nothing is judged."""
        calls = dict(self._uncollected)
        if calls:
            await asyncio.wait(calls, timeout=LAST_CALL_GRACE_S)
        for task, call in calls.items():
            if not task.done():
                what = f"had not answered a call of {call.tool} when the trial ended"
                raise self._owners[call.tool].server.failure(what)
        abandoned = [task for task in calls if task in self._uncollected]
        return [effect for task in abandoned for effect in task.result().effects]


def _owners(observers: Sequence[Observer]) -> dict[str, Observer]:
    owners: dict[str, Observer] = {}
    for observer in observers:
        for name in observer.tools:
            if (first := owners.setdefault(name, observer)) is not observer:
                raise SetupError(
                    f"The servers {first.server.name!r} and {observer.server.name!r} both have a "
                    f"tool named {name!r}. Rename one, or test them in separate scenarios."
                )
    return owners


def _check_specs(specs: Mapping[str, ToolSpec], names: list[str]) -> None:
    for name in specs:
        if name not in names:
            nearest = difflib.get_close_matches(name, names, n=1, cutoff=0)
            hint = f"The nearest is {nearest[0]!r}." if nearest else "They list no tools."
            raise SetupError(f"The scenario describes a tool {name!r} that no server has. {hint}")


def _check_ports(servers: Sequence[ServerSpec]) -> None:
    ports = [port for spec in servers if (port := address.fixed_port(spec))]
    if len(set(ports)) < len(ports):
        raise SetupError(
            f"Two servers open the same port. Write {address.PORT} for it, in each command and url."
        )


@asynccontextmanager
async def open_servers(
    servers: Sequence[ServerSpec],
    tools: Mapping[str, ToolSpec],
    sandbox: Sandbox,
    env: Mapping[str, str],
) -> AsyncIterator[World]:
    """Start each server in a cell of its own, with `env` under its own variables.

    Raises `SetupError` when one does not start, when two share a tool's name, or when `tools`
    names a tool that none has. The world raises `HarnessError` when one dies or hangs.
    """
    if sandbox.isolation == "local":
        _check_ports(servers)
    async with AsyncExitStack() as stack:
        started = [
            await stack.enter_async_context(open_server(spec, sandbox, env)) for spec in servers
        ]
        world = ServersWorld(started, tools)
        await world.note_starting_state()
        try:
            yield world
        finally:
            await finish(world.abandon_calls())
