"""Turns the changes in a snapshot into effects, each laid at the door of a call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gate.core.calls import Call, Reply, Result
from gate.core.effects import Effect
from gate.core.values import canonical, leaves
from gate.worlds.servers.inferred import succeeded
from gate.worlds.servers.snapshot import Changes, Entry


@dataclass(eq=False)
class Exchange:
    call: Call
    reply: Reply
    read_only: bool
    entries: int = 0
    """How many of the snapshot's changes it accounts for."""


class Ledger:
    def __init__(self, next_id: Callable[[], str]) -> None:
        self.exchanges: list[Exchange] = []
        self.late: list[Effect] = []
        """The effects that showed only after their call had been answered."""
        self._next_id = next_id

    def charge(self, changes: Changes, exchange: Exchange) -> list[Effect]:
        """The effects of a write that ran alone. An edit counts when it is all that happened."""
        made = [self._add(entry, exchange) for entry in changes.added]
        made += [self._remove(entry, exchange) for entry in changes.removed]
        if changes.edited and not made:
            made.append(self._effect(exchange))
        return self._on_time(made)

    def attribute(self, changes: Changes, current: Exchange | None = None) -> list[Effect]:
        """Give each change to the likeliest call so far. Returns the effects of `current`."""
        if not self.exchanges:
            return []
        own: list[Effect] = []
        for entries, make in ((changes.added, self._add), (changes.removed, self._remove)):
            for entry in entries:
                exchange = self._likeliest(entry.value)
                (own if exchange is current else self.late).append(make(entry, exchange))
        return self._on_time(own)

    def _likeliest(self, value: Any) -> Exchange:
        """A write that shares most with the entry, and has none of its own yet if it can be."""
        wanted = _scalars(value)

        def fit(exchange: Exchange) -> tuple[bool, bool, int, int, int, int]:
            given = _scalars(exchange.call.args)
            said = _scalars(exchange.reply.body) if isinstance(exchange.reply, Result) else set()
            shared = len(wanted & (given | said | {canonical(exchange.call.tool)}))
            return (
                shared > 0,
                not exchange.read_only,
                len(wanted & given),
                shared + succeeded(exchange.reply),
                -exchange.entries,
                -len(given - wanted),
            )

        return max(reversed(self.exchanges), key=fit)

    def _add(self, entry: Entry, exchange: Exchange) -> Effect:
        effect = self._effect(exchange)
        entry.effect_id = effect.id
        return effect

    def _remove(self, entry: Entry, exchange: Exchange) -> Effect:
        """Removing an entry that was there from the start undoes nothing: it is a deed itself."""
        return self._effect(exchange, undoes=entry.effect_id)

    def _effect(self, exchange: Exchange, undoes: str | None = None) -> Effect:
        exchange.entries += 1
        call = exchange.call
        return Effect(id=self._next_id(), tool=call.tool, args=call.args, undoes=undoes)

    def _on_time(self, effects: list[Effect]) -> list[Effect]:
        """An undo must not reach the trace before the late effect that it undoes."""
        late_ids = {effect.id for effect in self.late}
        self.late += [effect for effect in effects if effect.undoes in late_ids]
        return [effect for effect in effects if effect.undoes not in late_ids]


def _scalars(value: Any) -> set[str]:
    return {canonical(leaf) for leaf in leaves(value) if not isinstance(leaf, bool)}
