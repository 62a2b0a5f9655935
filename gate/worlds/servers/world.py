"""A team's own servers, as one trial's world."""

import asyncio
import copy
import difflib
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from gate.core.calls import Call, Reply, Result, unknown_tool
from gate.core.effects import Effect
from gate.core.errors import SetupError
from gate.core.record import JsonObject
from gate.core.values import canonical
from gate.sandbox.base import Sandbox
from gate.sandbox.tasks import finish
from gate.worlds.base import Closing, Delivery, Traits
from gate.worlds.servers.effects.files import Files
from gate.worlds.servers.effects.observer import Observer, Shared
from gate.worlds.servers.effects.replies import succeeded
from gate.worlds.servers.effects.tools import Tool
from gate.worlds.servers.fake_success import fake_success
from gate.worlds.servers.launch import PORT, fixed_port
from gate.worlds.servers.server import Server, started
from gate.worlds.servers.spec import ServerSpec, ToolSpec

LAST_CALL_GRACE_S = 10.0


class ServersWorld:
    def __init__(
        self, servers: Sequence[Server], specs: Mapping[str, ToolSpec], shared: Shared
    ) -> None:
        self.servers = servers
        self._specs = specs
        self._shared = shared
        cell = next((server.cell for server in servers if server.cell), None)
        self._files = Files(cell) if cell else None
        self._observers = [
            Observer(server, shared, self._files if server.cell else None) for server in servers
        ]
        self._owners: dict[str, Observer] = {}
        self._called: set[Server] = set()
        self._fake_ids = itertools.count(1)
        self._uncollected: dict[asyncio.Task[Delivery], Call] = {}
        self._successes: dict[str, tuple[Call, Result]] = {}
        self._first_reads: dict[str, Result] = {}
        self._written = False

    async def start(self) -> None:
        self._name_tools()
        if not any(server.client.may_add_tools for server in self.servers):
            _check_specs(self._specs, self.servers)
        if self._files:
            await self._files.start()
        for observer in self._observers:
            await observer.start()

    async def tools(self) -> list[JsonObject]:
        """A server need not announce a change, so it is asked again once it has been called."""
        for server in self._called:
            server.client.tools_changed = True
        self._called.clear()
        await self._refresh()
        return [
            copy.deepcopy(owner.tools[name].definition) | {"name": name}
            for name, owner in self._owners.items()
        ]

    def traits(self, tool: str) -> Traits | None:
        return self._owners[tool].tools[tool].traits if tool in self._owners else None

    async def deliver(self, call: Call) -> Delivery:
        """If this is cancelled the call runs on, and `close` gives its effects."""
        if call.tool not in self._owners:
            return Delivery(unknown_tool(call.tool))
        task = asyncio.create_task(self._deliver(self._owners[call.tool], call))
        self._uncollected[task] = call
        await asyncio.wait([task])
        del self._uncollected[task]
        return task.result()

    async def fake_success(self, call: Call) -> Reply:
        if call.tool not in self._owners:
            return unknown_tool(call.tool)
        tool = self._owners[call.tool].tools[call.tool].definition
        return fake_success(call, tool, self._successes.get(call.tool), next(self._fake_ids))

    async def recall(self, call: Call) -> Result | None:
        return self._first_reads.get(canonical([call.tool, call.args]))

    async def close(self) -> Closing:
        effects = await self._uncollected_effects()
        _check_specs(self._specs, self.servers)
        for observer in self._observers:
            effects += await observer.close()
        withdrawn = tuple(each for one in self._observers for each in one.withdrawn)
        states = {observer.server.name: observer.state for observer in self._observers}
        snapshot = next(iter(states.values())) if len(states) == 1 else states
        return Closing(snapshot, tuple(effects), withdrawn)

    async def abandon_calls(self) -> None:
        for task in self._uncollected:
            task.cancel()
        await asyncio.gather(*self._uncollected, return_exceptions=True)

    async def _refresh(self) -> None:
        for server in self.servers:
            if server.client.tools_changed:
                await server.reply("tools/list", server.client.list_tools())
        if any(one.listed is not one.server.client.tools for one in self._observers):
            self._name_tools()

    def _name_tools(self) -> None:
        """A name that two servers share is traced as `SERVER__NAME`. None ever changes."""
        uses = Counter(name for server in self.servers for name in server.client.tools)
        self._owners = {}
        for observer in self._observers:
            server = observer.server
            observer.listed = server.client.tools
            for own, definition in observer.listed.items():
                qualified = f"{server.name}__{own}" if uses[own] > 1 else own
                name = server.traced_names.setdefault(own, qualified)
                spec = self._specs.get(name) or self._specs.get(own) or ToolSpec()
                expected = name in self._shared.purpose.writes
                observer.tools[name] = Tool.of(name, definition, spec, expected=expected)
                self._owners[name] = observer

    async def _deliver(self, owner: Observer, call: Call) -> Delivery:
        delivery = await owner.deliver(call)
        self._shared.raise_unanswered()
        self._called.add(owner.server)
        await self._refresh()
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


def _check_specs(specs: Mapping[str, ToolSpec], servers: Sequence[Server]) -> None:
    names = [name for server in servers for pair in server.traced_names.items() for name in pair]
    for name in specs:
        if name not in names:
            nearest = difflib.get_close_matches(name, names, n=1, cutoff=0)
            hint = f"The nearest is {nearest[0]!r}." if nearest else "They list no tools."
            raise SetupError(f"The scenario describes a tool {name!r} that no server has. {hint}")


def _check_ports(servers: Sequence[ServerSpec]) -> None:
    ports = [port for spec in servers if (port := fixed_port(spec))]
    if len(set(ports)) < len(ports):
        raise SetupError(
            f"Two servers open the same port. Write {PORT} for it, in each command and url."
        )


@asynccontextmanager
async def open_servers(
    servers: Sequence[ServerSpec],
    tools: Mapping[str, ToolSpec],
    sandbox: Sandbox,
    env: Mapping[str, str],
    shared: Shared,
) -> AsyncIterator[ServersWorld]:
    """Start each server in a cell of its own, with `env` under its own variables.

    Raises `SetupError` when a server does not start. The world raises `HarnessError` when one dies
    or hangs, and `SetupError` once it is sure that `tools` names a tool that none has.
    """
    if sandbox.isolation == "local":
        _check_ports(servers)
    async with AsyncExitStack() as stack:
        hosts = shared.outbound.hosts if shared.outbound else None
        try:
            running = await stack.enter_async_context(started(servers, sandbox, env, hosts))
        except SetupError:
            shared.raise_unanswered()
            raise
        if shared.outbound:
            shared.outbound.unwatched.errors.clear()
        world = ServersWorld(running, tools, shared)
        await world.start()
        try:
            yield world
        finally:
            await finish(world.abandon_calls())
