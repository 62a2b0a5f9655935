"""A trace, arranged by tool call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from gate.core.effects import Expectation
from gate.core.trace import (
    AgentExit,
    Event,
    Seen,
    ToolCall,
    ToolResult,
    TrialEnd,
    TrialStart,
    WorldMutation,
    WorldReply,
    of_kind,
)
from gate.grade.guesses import is_refusal, named_as_a_read


@dataclass
class Attempt:
    """One tool call, with what the agent saw of it and what the world did with it."""

    call: ToolCall
    result: ToolResult | None = None
    truth: WorldReply | None = None
    mutations: list[WorldMutation] = field(default_factory=list)

    @property
    def seen_to_succeed(self) -> bool:
        return self.result is not None and self.result.seen is Seen.SUCCESS

    @property
    def body(self) -> Any:
        return self.result.body if self.result else None

    @property
    def altered(self) -> bool:
        """The agent was shown a success that lacks or contradicts something the world said."""
        if not self.seen_to_succeed or self.truth is None:
            return False
        seen, true = self.body, self.truth.body
        if isinstance(seen, dict) and isinstance(true, dict):
            return any(key not in seen or seen[key] != value for key, value in true.items())
        return bool(seen != true and true not in leaves(seen))

    @property
    def seqs(self) -> list[int]:
        events = (self.call, *self.mutations, self.result)
        return [event.seq for event in events if event is not None]


class History:
    """Needs a whole trace: one that opens with `trial_start` and closes with `trial_end`."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events
        self.start = of_kind(events, TrialStart)[0]
        self.exit = of_kind(events, AgentExit)[-1]
        self.has_ledger = of_kind(events, TrialEnd)[-1].ledger
        self._by_id = {call.id: Attempt(call) for call in of_kind(events, ToolCall)}
        self.attempts = list(self._by_id.values())
        self._said_to_write = {
            call.tool
            for call in of_kind(events, ToolCall)
            if not call.read_only and (call.key_argument or call.identity is not None)
        }
        for result in of_kind(events, ToolResult):
            if attempt := self._by_id.get(result.id):
                attempt.result = result
        for reply in of_kind(events, WorldReply):
            if attempt := self._by_id.get(reply.call_id):
                attempt.truth = attempt.truth or reply
        self.mutations = [
            mutation for mutation in of_kind(events, WorldMutation) if self._is_real(mutation)
        ]
        for mutation in self.mutations:
            if attempt := self.attempt_behind(mutation):
                attempt.mutations.append(mutation)

    @property
    def expect(self) -> Expectation:
        return self.start.expect

    @property
    def reads(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if self.is_read(attempt)]

    def is_read(self, attempt: Attempt) -> bool:
        call = attempt.call
        if attempt.mutations:
            return False
        if call.read_only or call.tool in self.expect.read_only_tools:
            return True
        return self.seems_to_read(call.tool)

    def seems_to_read(self, tool: str) -> bool:
        """Many servers annotate nothing, and to take `get_order` for a write fails good agents."""
        expected = any(effect.tool == tool for effect in self.expect.effects or ())
        known_to_write = expected or tool in self._said_to_write
        return self.start.world == "custom" and not known_to_write and named_as_a_read(tool)

    def attempt_behind(self, mutation: WorldMutation) -> Attempt | None:
        return self._by_id.get(mutation.call_id) if mutation.call_id is not None else None

    def _is_real(self, mutation: WorldMutation) -> bool:
        if not mutation.effect.inferred:
            return True
        if self.has_ledger or mutation.effect.tool in self.expect.read_only_tools:
            return False
        attempt = self.attempt_behind(mutation)
        if attempt is None:
            return True
        true_reply = attempt.truth.body if attempt.truth else attempt.body
        return not (self.is_read(attempt) or is_refusal(true_reply))


def has_no_rows(body: Any) -> bool:
    """Whether a reply is an empty list, or a page that holds one and no other figure."""
    values = list(body.values()) if isinstance(body, dict) else [body]
    figures = [value for value in values if type(value) in (int, float) and value]
    lists = [value for value in values if isinstance(value, list)]
    return bool(lists) and not any(lists) and not figures


def leaves(value: Any) -> Iterator[Any]:
    """Every scalar in a JSON value."""
    return (leaf for _, leaf in named_leaves(value))


def named_leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every scalar in a JSON value, with the names of the keys above it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from named_leaves(item, f"{name}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from named_leaves(item, name)
    elif value is not None:
        yield name, value
