"""Hands calls to one server, and decides what each of them did."""

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from gate.core.calls import Call, Reply, Result
from gate.core.effects import Basis, Effect
from gate.core.values import canonical
from gate.worlds.base import Delivery
from gate.worlds.servers.effects import replies
from gate.worlds.servers.effects.files import Files
from gate.worlds.servers.effects.history import SERVICES, History, Look
from gate.worlds.servers.effects.inferred import (
    Inference,
    Outcome,
    Purpose,
    as_understood,
    asks_only_to_read,
    unknown,
)
from gate.worlds.servers.effects.ledger import Exchange, Ledger
from gate.worlds.servers.effects.reads import Reads
from gate.worlds.servers.effects.snapshot import SnapshotFile
from gate.worlds.servers.effects.state import Change, words_of
from gate.worlds.servers.effects.statements import Statement, statement_in
from gate.worlds.servers.effects.tools import Sense, Tool
from gate.worlds.servers.effects.turns import Turns
from gate.worlds.servers.server import Server
from gate.worlds.services.outbound import Outbound, Traffic

_READS_TO_TRUST = 2


@dataclass
class Shared:
    """What the observers of one trial have in common."""

    purpose: Purpose
    avoided_reads: set[str]
    """Gains each tool that did not answer a read of ours. It is kept for a whole run."""
    outbound: Outbound | None = None
    turns: Turns = field(default_factory=Turns)
    ids: Iterator[str] = field(default_factory=lambda: map("effect_{}".format, itertools.count(1)))

    def watch_traffic(self) -> AbstractContextManager[Traffic]:
        return self.outbound.watch() if self.outbound else nullcontext(Traffic())

    def raise_unanswered(self) -> None:
        """Raises `SetupError` once a server has made a request that no service knows."""
        if self.outbound and self.outbound.unwatched.errors:
            raise self.outbound.unwatched.errors.pop(0)


class Observer:
    """Its evidence, best first: a snapshot file, requests to services, files, reads, the reply."""

    def __init__(self, server: Server, shared: Shared, files: Files | None) -> None:
        self.server = server
        self.listed: object = None
        """The server's list from which `tools` was made."""
        self.tools: dict[str, Tool] = {}
        self._shared = shared
        self._files = files
        self._reads = Reads(self._read_unseen, shared.avoided_reads)
        self._inference = Inference(shared.purpose)
        self._history = History()
        self._snapshot = SnapshotFile(server)
        self._ledger = Ledger(self._effect_of)
        self._idle_reads: Counter[str] = Counter()
        self._effects: list[Effect] = []
        """Those that no snapshot gave."""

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
            check = self._is_doubted(tool) and self._shared.turns.is_free
            return await (self._check_read if check else self._read)(tool, call)
        async with self._shared.turns.take(wanted=self.server.cell is not None) as turn:
            self._ledger.attribute(await self._snapshot.changes())
            if turn.alone and not self._snapshot.exists:
                reply, look = await self._watch(tool, call)
            else:
                reply, look = await self._send(tool, call), Look()
            exchange = self._ledger.note(call, reply, read_only=False)
            changes = await self._snapshot.changes()
            if not turn.alone:
                look = Look()
                self._reads.forget()
            charge = self._ledger.charge if turn.alone else self._ledger.attribute
            entries = charge(changes, exchange)
        if self._snapshot.exists:
            delivery = self._by_snapshot(tool, exchange, entries)
        else:
            outcome = self._outcome(tool, call, reply, look)
            delivery = self._delivery(tool, call, reply, look, outcome)
        self._inference.remember(tool, call, reply)
        return delivery

    async def close(self) -> list[Effect]:
        """Stop the server, and give the effects that no delivery held."""
        self.server.check_alive()
        await self.server.stop(gently=True)
        self._ledger.attribute(await self._snapshot.last_changes())
        return self._ledger.late

    async def _read(self, tool: Tool, call: Call) -> Delivery:
        reply = await self._send(tool, call)
        exchange, effects = self._ledger.note(call, reply, read_only=True), []
        if tool.known_to_read and replies.succeeded(reply):
            self._reads.note(call, reply)
        if self._shared.turns.is_free:
            async with self._shared.turns.take():
                effects = self._ledger.attribute(await self._snapshot.changes(), exchange)
        return Delivery(reply, tuple(effects), read=tool.sense is not Sense.READS)

    def _is_doubted(self, tool: Tool) -> bool:
        """A tool that only its name calls a read is looked at, until it has borne that out."""
        by_name = tool.sense is Sense.READS and not tool.known_to_read
        can_look = self.server.cell is not None and not self._snapshot.exists
        return by_name and can_look and self._idle_reads[tool.name] < _READS_TO_TRUST

    async def _check_read(self, tool: Tool, call: Call) -> Delivery:
        """Its requests show nothing, since a search may be a POST. A file may be its cache."""
        purpose = self._shared.purpose
        is_main = purpose.is_about(tool.name) and not purpose.needs_no_effect
        async with self._shared.turns.take() as turn:
            reply, look = await self._watch(tool, call, may_read=is_main)
            exchange = self._ledger.note(call, reply, read_only=True)
            entries = self._ledger.attribute(await self._snapshot.changes(), exchange)
        changes = [change for change in look.changes if not change.names(tool.definition["name"])]
        if self._files:
            self._files.ignore(
                one.source for one in look.changes if not (is_main and one in changes)
            )
        if not (changes and turn.alone) or self._snapshot.exists:
            self._idle_reads[tool.name] += 1
            return Delivery(reply, tuple(entries))
        outcome = Outcome(Basis.OBSERVED) if is_main else unknown(tool, "readOnly: true")
        return self._delivery(tool, call, reply, Look(changes), outcome)

    async def _send(self, tool: Tool, call: Call) -> Reply:
        return as_understood(tool, call, await self.server.call(tool.definition["name"], call))

    async def _read_unseen(self, read: Call) -> Reply | None:
        with self._shared.watch_traffic():
            return await self.server.call_unseen(
                self.tools[read.tool].definition["name"], read.args
            )

    async def _watch(self, tool: Tool, call: Call, *, may_read: bool = True) -> tuple[Reply, Look]:
        """Reads cost most, so they are for what shows nowhere else."""
        files = None if self._files is None or self._files.is_spent else self._files
        places = self._history.places(call)
        watched = {place for place in places if place == SERVICES or (files and files.shows(place))}
        may_read &= not (watched or self.server.spec.is_real)
        before = await self._reads.before(call, self.tools if may_read else {})
        if files:
            await files.before()
        with self._shared.watch_traffic() as traffic:
            reply = await self._send(tool, call)
        if traffic.errors:
            raise traffic.errors[0]
        changes = self._evidence(call, reply, await files.after() if files else [])
        if not (changes or traffic.effects):
            changes, read = await self._reads.after(before)
            watched |= read
        return reply, Look(changes, traffic, watched, at_files=files is not None)

    def _evidence(self, call: Call, reply: Reply, changes: list[Change]) -> list[Change]:
        """A clock that moves in a file is what a new call asked for, or else no change."""
        if not replies.succeeded(reply):
            values = words_of(" ".join(replies.values_in(call)))
            return [change for change in changes if change.may_be_of(values)]
        is_repeat = self._inference.is_repeat(call)
        return [change for change in changes if change.is_real or not is_repeat]

    def _by_snapshot(self, tool: Tool, exchange: Exchange, entries: list[Effect]) -> Delivery:
        call, reply = exchange.call, exchange.reply
        if exchange.entries or not replies.succeeded(reply):
            return Delivery(reply, tuple(entries))
        if self._inference.is_unclear(tool):
            return Delivery(reply, read=True)
        absorbed = self._inference.outcome(tool, call, reply).absorbed
        return Delivery(reply, replayed=absorbed or self._inference.is_repeat(call))

    def _delivery(
        self, tool: Tool, call: Call, reply: Reply, look: Look, outcome: Outcome
    ) -> Delivery:
        if outcome.basis is None:
            return Delivery(reply, replayed=outcome.absorbed, read=outcome.read)
        effect = self._effect_of(call)
        undoes = self._inference.undone_by(call, reply, effect.id)
        known = {"undoes": undoes, "basis": outcome.basis, "settle": outcome.settle}
        effects = [self._history.add(effect.model_copy(update=known), tool, call, look)]
        # Several requests make one effect, but one that the server sent twice makes two.
        sent = Counter(canonical([each.tool, each.args]) for each in look.traffic.effects)
        effects += [self._effect_of(call) for _ in range(1, max(sent.values(), default=1))]
        self._effects += effects
        return Delivery(reply, tuple(effects))

    def _outcome(self, tool: Tool, call: Call, reply: Reply, look: Look) -> Outcome:
        inference, traffic = self._inference, look.traffic
        inferred = inference.outcome(tool, call, reply)
        absorbed = traffic.replayed or (tool.spec.idempotent and inferred.absorbed)
        if traffic.effects or (look.changes and not absorbed):
            return Outcome(Basis.OBSERVED)
        if traffic.writes:
            return Outcome(absorbed=traffic.replayed)
        if traffic.reads and inference.is_unclear(tool):
            return Outcome(read=True)
        if not inferred.basis or (
            isinstance(reply, Result) and inference.made_another(call, reply)
        ):
            return inferred
        sets_again = inference.is_repeat(call) and tool.sense is not Sense.ADDS
        if self._history.would_have_shown(call, look, sets_again=sets_again):
            return Outcome(absorbed=replies.succeeded(reply))
        if self._history.only_read(call, look):
            return Outcome(read=True)
        places = self._history.places(call)
        lost_sight = places and look.watched.isdisjoint(places) and inference.is_repeat(call)
        if lost_sight and replies.succeeded(reply) and tool.spec.idempotent is None:
            return unknown(tool, "idempotent: true")
        return inferred

    def _effect_of(self, call: Call) -> Effect:
        return Effect(
            id=next(self._shared.ids),
            tool=call.tool,
            args=self.server.portable(call.args),
            operation=(statement_in(call.args) or Statement()).operation,
        )
