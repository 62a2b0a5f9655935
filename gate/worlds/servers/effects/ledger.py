"""Turns the changes in a snapshot into effects, each of them one call's."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gate.core.calls import Call, Reply, Result
from gate.core.effects import Effect
from gate.core.values import canonical, leaves
from gate.worlds.servers.effects.replies import succeeded
from gate.worlds.servers.effects.snapshot import Changes, Entry

_MOST_CANDIDATES = 50
"""For each value of an entry, so that its cost does not grow with the trial."""


@dataclass(eq=False)
class Exchange:
    call: Call
    reply: Reply
    read_only: bool
    number: int
    entries: int = 0
    """How many of the snapshot's changes it accounts for."""

    @cached_property
    def given(self) -> set[str]:
        return _scalars(self.call.args)

    @cached_property
    def values(self) -> set[str]:
        said = _scalars(self.reply.body) if isinstance(self.reply, Result) else set()
        return self.given | said | {canonical(self.call.tool)}


class Ledger:
    def __init__(self, effect_of: Callable[[Call], Effect]) -> None:
        self.late: list[Effect] = []
        """The effects that showed only after their call had been answered."""
        self._effect_of = effect_of
        self._exchanges: list[Exchange] = []
        self._by_value: defaultdict[str, list[Exchange]] = defaultdict(list)
        self._indexed = 0
        self._late_ids: set[str] = set()

    def note(self, call: Call, reply: Reply, *, read_only: bool) -> Exchange:
        self._exchanges.append(Exchange(call, reply, read_only, len(self._exchanges)))
        return self._exchanges[-1]

    def charge(self, changes: Changes, exchange: Exchange) -> list[Effect]:
        """The effects of a write that ran alone. An edit counts when it is all that happened."""
        made = [self._add(entry, exchange) for entry in changes.added]
        made += [self._remove(entry, exchange) for entry in changes.removed]
        if changes.edited and not made:
            made.append(self._effect(exchange))
        return self._on_time(made)

    def attribute(self, changes: Changes, current: Exchange | None = None) -> list[Effect]:
        """Give each change to the likeliest call so far. Returns the effects of `current`."""
        if not self._exchanges:
            return []
        own: list[Effect] = []
        for entries, make in ((changes.added, self._add), (changes.removed, self._remove)):
            for entry in entries:
                exchange = self._likeliest(entry.value)
                effect = make(entry, exchange)
                if exchange is current:
                    own.append(effect)
                else:
                    self.late.append(effect)
                    self._late_ids.add(effect.id)
        return self._on_time(own)

    def _likeliest(self, value: Any) -> Exchange:
        """A write that shares most with the entry, and has none of its own yet if it can be."""
        for exchange in self._exchanges[self._indexed :]:
            for each in exchange.values:
                self._by_value[each].append(exchange)
        self._indexed = len(self._exchanges)
        wanted = _scalars(value)

        def fit(exchange: Exchange) -> tuple[int, ...]:
            shared = len(wanted & exchange.values)
            return (
                shared > 0,
                not exchange.read_only,
                len(wanted & exchange.given),
                shared + succeeded(exchange.reply),
                -exchange.entries,
                -len(exchange.given - wanted),
                exchange.number,
            )

        lists = [self._exchanges, *(self._by_value[each] for each in wanted)]
        return max({one for each in lists for one in each[-_MOST_CANDIDATES:]}, key=fit)

    def _add(self, entry: Entry, exchange: Exchange) -> Effect:
        effect = self._effect(exchange)
        entry.effect_id = effect.id
        return effect

    def _remove(self, entry: Entry, exchange: Exchange) -> Effect:
        """Removing an entry that was there from the start undoes nothing: it is a deed itself."""
        return self._effect(exchange, undoes=entry.effect_id)

    def _effect(self, exchange: Exchange, undoes: str | None = None) -> Effect:
        exchange.entries += 1
        return self._effect_of(exchange.call).model_copy(update={"undoes": undoes})

    def _on_time(self, effects: list[Effect]) -> list[Effect]:
        """An undo must not reach the trace before the late effect that it undoes."""
        self.late += [effect for effect in effects if effect.undoes in self._late_ids]
        return [effect for effect in effects if effect.undoes not in self._late_ids]


def _scalars(value: Any) -> set[str]:
    return {canonical(leaf) for leaf in leaves(value) if not isinstance(leaf, bool)}
