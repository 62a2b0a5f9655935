"""Hands calls to one server, and decides what each of them did."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gate.core.calls import Call, Reply, Result
from gate.core.effects import Basis, Effect
from gate.core.loose import compact
from gate.worlds.base import Delivery
from gate.worlds.servers.effects import replies
from gate.worlds.servers.effects.files import Files
from gate.worlds.servers.effects.inferred import (
    Inference,
    Outcome,
    Purpose,
    as_understood,
    asks_only_to_read,
)
from gate.worlds.servers.effects.ledger import Exchange, Ledger
from gate.worlds.servers.effects.reads import Reads
from gate.worlds.servers.effects.snapshot import SnapshotFile
from gate.worlds.servers.effects.state import Change, words_of
from gate.worlds.servers.effects.statements import Statement, statement_in
from gate.worlds.servers.effects.tools import Sense, Tool
from gate.worlds.servers.effects.turns import Turns
from gate.worlds.servers.server import Server


@dataclass
class Shared:
    """What the observers of one trial have in common."""

    purpose: Purpose
    files: Files | None
    turns: Turns = field(default_factory=Turns)
    ids: Iterator[str] = field(default_factory=lambda: map("effect_{}".format, itertools.count(1)))


@dataclass
class _Look:
    changes: list[Change] = field(default_factory=list)
    watched: set[str] = field(default_factory=set)
    """The files and reads in which a change would have shown."""


class Observer:
    """Its evidence, best first: a snapshot file, other files, reads, and the reply."""

    def __init__(self, server: Server, shared: Shared, avoid: set[str]) -> None:
        self.server = server
        self.listed: object = None
        """The server's list from which `tools` was made."""
        self.tools: dict[str, Tool] = {}
        self._shared = shared
        self._files = shared.files if server.cell else None
        self._reads = Reads(self._read_unseen, avoid)
        self._inference = Inference(shared.purpose)
        self._snapshot = SnapshotFile(server)
        self._ledger = Ledger(self._effect_of)
        self._effects: list[Effect] = []
        """Those that no snapshot gave."""
        self._shown_in: defaultdict[str, dict[str, bool]] = defaultdict(dict)
        """For each kind of write, where it has shown, and whether any other would show there."""
        self._undoable: dict[object, str] = {}
        self._overwritten: dict[object, str] = {}

    @property
    def state(self) -> Any:
        made = [{"tool": effect.tool, "args": effect.args} for effect in self._effects]
        return self._snapshot.content if self._snapshot.exists else made

    @property
    def withdrawn(self) -> list[str]:
        return [effect.id for effect in self._effects] if self._snapshot.exists else []

    async def start(self) -> None:
        """What a snapshot holds before the first call is no effect."""
        await self._snapshot.changes()

    async def deliver(self, call: Call) -> Delivery:
        tool = self.tools[call.tool]
        if asks_only_to_read(tool, call):
            return await self._read(tool, call)
        async with self._shared.turns.take(wanted=self.server.cell is not None) as turn:
            self._ledger.attribute(await self._snapshot.changes())
            if turn.alone and not self._snapshot.exists:
                reply, look = await self._watch(tool, call)
            else:
                reply, look = await self._send(tool, call), _Look()
            exchange = self._ledger.note(call, reply, read_only=False)
            changes = await self._snapshot.changes()
            if not turn.alone:
                look = _Look()
                self._reads.forget()
            charge = self._ledger.charge if turn.alone else self._ledger.attribute
            entries = charge(changes, exchange)
        delivery = self._judge(tool, exchange, look, entries)
        self._inference.remember(tool, call, reply)
        return delivery

    async def close(self) -> list[Effect]:
        """Stop the server, and give the effects that no delivery held."""
        self.server.check_alive()
        await self.server.stop(gently=True)
        self._ledger.attribute(await self._snapshot.last_changes())
        return self._ledger.late

    async def _read(self, tool: Tool, call: Call) -> Delivery:
        """Only a snapshot can show that a read wrote: a file that it changes is a cache."""
        reply = await self._send(tool, call)
        exchange, effects = self._ledger.note(call, reply, read_only=True), []
        if tool.known_to_read and replies.succeeded(reply):
            self._reads.note(call, reply)
        if self._shared.turns.is_free:
            async with self._shared.turns.take():
                effects = self._ledger.attribute(await self._snapshot.changes(), exchange)
        return Delivery(reply, tuple(effects), read=tool.sense is not Sense.READS)

    async def _send(self, tool: Tool, call: Call) -> Reply:
        return as_understood(tool, call, await self.server.call(tool.definition["name"], call))

    async def _read_unseen(self, read: Call) -> Reply | None:
        return await self.server.call_unseen(self.tools[read.tool].definition["name"], read.args)

    async def _watch(self, tool: Tool, call: Call) -> tuple[Reply, _Look]:
        """Reads cost more than a look at the files, so they are for what no file shows."""
        files, shown_in = self._files, self._shown_in[_kind(call)]
        in_files = files is not None and any(map(files.shows, shown_in))
        may_read = not (in_files or self.server.spec.is_real)
        before = await self._reads.before(call, self.tools if may_read else {})
        if files:
            await files.before()
        reply, look = await self._send(tool, call), _Look()
        if files:
            look = _Look(await files.after(), set(filter(files.shows, shown_in)))
        if not self._evidence(call, reply, look):
            changes, watched = await self._reads.after(before)
            look = _Look(look.changes + changes, look.watched | watched)
        return reply, look

    def _evidence(self, call: Call, reply: Reply, look: _Look) -> list[Change]:
        """A moved clock is the change that a new call asked for, or else none."""
        if not replies.succeeded(reply):
            values = words_of(compact(sorted(replies.values_in(call))))
            return [change for change in look.changes if change.may_be_of(values)]
        is_repeat = self._inference.is_repeat(call)
        return [change for change in look.changes if change.is_real or not is_repeat]

    def _judge(
        self, tool: Tool, exchange: Exchange, look: _Look, entries: list[Effect]
    ) -> Delivery:
        call, reply = exchange.call, exchange.reply
        outcome = self._inference.outcome(tool, call, reply)
        if self._snapshot.exists:
            idle = replies.succeeded(reply) and not exchange.entries
            repeat = outcome.absorbed or self._inference.is_repeat(call)
            read = idle and not repeat and self._inference.is_unclear(tool)
            return Delivery(reply, tuple(entries), idle and repeat, read or (idle and outcome.read))
        changes = self._evidence(call, reply, look)
        if changes and not (tool.spec.idempotent and outcome.absorbed):
            outcome = Outcome(Basis.OBSERVED)
            for change in changes:
                self._shown_in[_kind(call)][change.source] = change.is_file or change.grew
        elif outcome.basis and self._would_have_shown(tool, call, reply, look):
            outcome = Outcome(absorbed=replies.succeeded(reply))
        effects = (self._effect(tool, call, reply, outcome, changes),) if outcome.basis else ()
        return Delivery(reply, effects, replayed=outcome.absorbed, read=outcome.read)

    def _would_have_shown(self, tool: Tool, call: Call, reply: Reply, look: _Look) -> bool:
        """No change is evidence only where such a write has shown before.

        A status that went to "refunded" stays so after a second refund, where a list would grow.
        """
        if isinstance(reply, Result) and self._inference.made_another(call, reply):
            return False
        shown_in = self._shown_in[_kind(call)]
        sets_again = self._inference.is_repeat(call) and tool.sense is not Sense.ADDS
        return any(shown_in[source] or sets_again for source in shown_in.keys() & look.watched)

    def _effect(
        self, tool: Tool, call: Call, reply: Reply, outcome: Outcome, changes: list[Change]
    ) -> Effect:
        effect = self._effect_of(call)
        restored = self._restored([change for change in changes if change.is_real], effect.id)
        details = {
            "undoes": self._inference.undone_by(call, reply, effect.id) or restored,
            "replaces": self._replaced(tool, call, changes, effect.id),
            "basis": outcome.basis,
            "settle": outcome.settle,
        }
        self._effects.append(effect.model_copy(update=details))
        return self._effects[-1]

    def _effect_of(self, call: Call) -> Effect:
        return Effect(
            id=next(self._shared.ids),
            tool=call.tool,
            args=self.server.portable(call.args),
            operation=(statement_in(call.args) or Statement()).operation,
        )

    def _restored(self, changes: list[Change], effect_id: str) -> str | None:
        """The effect whose change this one makes backwards."""
        if not changes:
            return None
        steps = [(change.source, *change.states) for change in changes]
        undone = self._undoable.pop(frozenset((at, new, old) for at, old, new in steps), None)
        if undone is None:
            self._undoable[frozenset(steps)] = effect_id
        return undone

    def _replaced(
        self, tool: Tool, call: Call, changes: list[Change], effect_id: str
    ) -> str | None:
        """The effect that last wrote the file which this call names and writes whole."""
        if tool.sense is not Sense.SETS or len(changes) != 1 or not changes[0].is_file:
            return None
        path = changes[0].source
        if not any(value.endswith(path.rpartition("/")[2]) for value in replies.values_in(call)):
            return None
        earlier = self._overwritten.get((tool.name, path))
        self._overwritten[tool.name, path] = effect_id
        return earlier


def _kind(call: Call) -> str:
    """Calls of one kind leave their marks in the same places."""
    statement = statement_in(call.args) or Statement()
    return f"{call.tool} {compact(call.args) if statement.is_program else statement.operation}"
