"""Hands calls to one server, and works out what each of them did."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from gate.core.calls import Call
from gate.core.effects import Basis, Effect
from gate.core.mcp.wire import Unreadable
from gate.worlds.base import Delivery
from gate.worlds.servers import snapshot
from gate.worlds.servers.inferred import Repeats, Reversals, is_rehearsal, succeeded, traits_of
from gate.worlds.servers.ledger import Exchange, Ledger
from gate.worlds.servers.server import SNAPSHOT_VARIABLE, Server
from gate.worlds.servers.snapshot import Changes, Snapshot
from gate.worlds.servers.spec import ToolSpec

_REREAD_DELAYS_S = (0.01, 0.05, 0.2)


class Observer:
    def __init__(
        self, server: Server, specs: Mapping[str, ToolSpec], next_id: Callable[[], str]
    ) -> None:
        self.server = server
        self.tools = server.client.tools
        self.traits = {name: traits_of(tool, specs.get(name)) for name, tool in self.tools.items()}
        self.inferred: list[Effect] = []
        self._next_id = next_id
        self._repeats = Repeats()
        self._reversals = Reversals()
        self._snapshot = Snapshot()
        self._ledger = Ledger(next_id)
        self._turn = asyncio.Lock()
        self._last_read: bytes | None = None

    @property
    def keeps_snapshot(self) -> bool:
        return self._snapshot.content is not None

    @property
    def state(self) -> Any:
        inferred = [{"tool": effect.tool, "args": effect.args} for effect in self.inferred]
        return self._snapshot.content if self.keeps_snapshot else inferred

    async def look(self) -> None:
        """Take in what has changed between calls. Before the first, that is no effect."""
        self._ledger.attribute(await self._changes())

    async def deliver(self, call: Call) -> Delivery:
        if not self.traits[call.tool].read_only:
            async with self._turn:
                if self._may_write_snapshot(call.tool):
                    await self.look()
                    exchange = await self._send(call)
                    effects = self._ledger.charge(await self._changes(), exchange)
                    return self._delivery(exchange, effects)
        exchange, effects = await self._send(call), []
        if not self._turn.locked():
            async with self._turn:
                effects = self._ledger.attribute(await self._changes(), exchange)
        return self._delivery(exchange, effects)

    async def close(self) -> list[Effect]:
        """Stop the server, and give the effects that no delivery held."""
        self.server.check_alive()
        await self.server.stop(gently=True)
        try:
            self._ledger.attribute(await self._read())
        except Unreadable as why:
            cause = str(why).replace("the message", "it")
            what = f"must write a JSON array to {SNAPSHOT_VARIABLE}, but {cause}"
            raise self.server.failure(what) from why
        return self._ledger.late

    def _may_write_snapshot(self, tool: str) -> bool:
        """Writes run one at a time, until a tool has shown that it leaves no file to read."""
        if not self.server.has_cell:
            return False
        return self.keeps_snapshot or all(effect.tool != tool for effect in self.inferred)

    async def _send(self, call: Call) -> Exchange:
        params = {**call.extra, "name": call.tool, "arguments": call.args}
        request = self.server.client.request("tools/call", params)
        reply = await self.server.reply(f"a call of {call.tool}", request)
        exchange = Exchange(call, reply, self.traits[call.tool].read_only)
        self._ledger.exchanges.append(exchange)
        return exchange

    def _delivery(self, exchange: Exchange, effects: list[Effect]) -> Delivery:
        call, reply = exchange.call, exchange.reply
        if exchange.read_only or not succeeded(reply) or is_rehearsal(call, self.tools[call.tool]):
            return Delivery(reply, tuple(effects))
        repeat = self._repeats.absorbed(call, reply, self.tools[call.tool], self.traits[call.tool])
        if self.keeps_snapshot or repeat:
            return Delivery(reply, tuple(effects), replayed=repeat and not exchange.entries)
        effect_id = self._next_id()
        undoes = self._reversals.undone_by(call, reply, effect_id)
        effect = Effect(
            id=effect_id, tool=call.tool, args=call.args, undoes=undoes, basis=Basis.INFERRED
        )
        self.inferred.append(effect)
        return Delivery(reply, (effect,))

    async def _changes(self) -> Changes:
        """A file that is half written is read again, and else left for the next look."""
        for delay_s in _REREAD_DELAYS_S:
            try:
                return await self._read()
            except Unreadable:
                await asyncio.sleep(delay_s)
        return Changes()

    async def _read(self) -> Changes:
        data = await self.server.read_snapshot()
        if data == self._last_read:
            return Changes()
        if not data and self._snapshot.content:
            raise Unreadable("it has lost all its text")
        content = snapshot.parse(data or b"")
        self._last_read = data
        return self._snapshot.update(content)
