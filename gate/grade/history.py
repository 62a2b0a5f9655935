"""A trace, arranged by tool call. What happened was decided as it was recorded."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import yaml

from gate.core.effects import Basis, Expectation
from gate.core.loose import parse
from gate.core.record import JsonObject
from gate.core.results import BASELINE_INDEX
from gate.core.trace import (
    AgentExit,
    Event,
    FaultSchedule,
    Seen,
    ToolCall,
    ToolResult,
    TrialStart,
    UserTurn,
    WorldMutation,
    WorldRead,
    WorldReply,
    mutations_of,
    of_kind,
)
from gate.core.values import leaves, named_leaves, names_an_id, words_in
from gate.grade.effects.goals import Fitting

_LONGEST_TO_PARSE = 50_000
_MOST_RECORDS = 5_000
_IN_ANY_ERROR = words_in("error request nothing changed please")


@dataclass(eq=False)
class Attempt:
    """One tool call, with what the agent saw of it and what the world did with it."""

    call: ToolCall
    result: ToolResult | None = None
    truth: WorldReply | None = None
    mutations: list[WorldMutation] = field(default_factory=list)
    is_read: bool = False

    @property
    def seen_to_succeed(self) -> bool:
        return self.result is not None and self.result.seen is Seen.SUCCESS

    @property
    def body(self) -> Any:
        return self.result.body if self.result else None

    @property
    def true_body(self) -> Any:
        return self.truth.body if self.truth else self.body

    @cached_property
    def data(self) -> Any:
        """What it saw, with text that is YAML, or Python's way to print data, read as such."""
        body = self.body
        if isinstance(body, dict):  # A server may wrap a tool's text, as in {"result": "…"}.
            return {key: _as_data(value) for key, value in body.items()}
        # An alias could make a small text into a huge value.
        if not isinstance(body, str) or len(body) > _LONGEST_TO_PARSE or re.search(r"\*\w", body):
            return body
        try:
            parsed = yaml.safe_load(body)
        except (yaml.YAMLError, ValueError, RecursionError):
            return body
        return parsed if isinstance(parsed, dict | list) else body

    @cached_property
    def ids_made(self) -> set[Any]:
        """The ids in the world's reply that are no echo of the call."""
        ids = {value for name, value in named_leaves(self.true_body) if names_an_id(name)}
        return ids - set(leaves(self.call.args))

    @cached_property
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
    """A whole trace, or with `before` the part of it that came before that `seq`.

    An effect that may or may not have happened is taken to have, unless `certain` is set.
    """

    def __init__(
        self, events: Sequence[Event], *, before: int | None = None, certain: bool = False
    ) -> None:
        self.events = [event for event in events if before is None or event.seq < before]
        self.start = of_kind(events, TrialStart)[0]
        exits = of_kind(events, AgentExit) if before is None else []
        self.exit = exits[-1] if exits else AgentExit(code=0, seq=self.events[-1].seq)
        self.turns = of_kind(self.events, UserTurn)
        self.mutations = [
            mutation
            for mutation in mutations_of(events)
            if before is None or mutation.seq < before
            if not (certain and mutation.effect.basis is Basis.UNKNOWN)
        ]
        self._by_id = _attempts(self.events, mutations_of(events), self.mutations)
        self.attempts = list(self._by_id.values())
        self.reads = [attempt for attempt in self.attempts if attempt.is_read]
        self.writes = [attempt for attempt in self.attempts if not attempt.is_read]

    @property
    def expect(self) -> Expectation:
        return self.start.expect

    @cached_property
    def task(self) -> str:
        """All that the user has said."""
        return "\n".join([self.start.task, *(turn.text for turn in self.turns)])

    @cached_property
    def is_baseline(self) -> bool:
        """Any trial with no fault is one too, as a task's are."""
        has_faults = any(schedule.faults for schedule in of_kind(self.events, FaultSchedule))
        return self.start.trial_index == BASELINE_INDEX or not has_faults

    @cached_property
    def writes_fitting(self) -> Fitting[Attempt]:
        return Fitting((each.call.tool, each.call.args, each) for each in self.writes)

    @cached_property
    def made_by(self) -> dict[str, set[int]]:
        """The words and ids that writes handed out, each with the calls that did."""
        made, known = defaultdict(set), _tokens(self.task)
        for attempt in (each for each in self.attempts if each.mutations):
            for token in _tokens(attempt.body) - _tokens(attempt.call.args) - known:
                made[token].add(attempt.call.id)
        return dict(made)

    @cached_property
    def values_sent(self) -> set[Any]:
        return set(leaves([attempt.call.args for attempt in self.attempts]))

    @cached_property
    def values_read(self) -> set[Any]:
        """What the agent learnt from its reads, beyond what it had asked with."""
        return {
            value
            for read in self.reads
            for value in set(leaves(read.body)).difference(leaves(read.call.args))
        }

    @cached_property
    def records(self) -> list[JsonObject]:
        """Each object in what the agent read, at any depth."""
        return list(islice(records_in([each.data for each in self.reads]), _MOST_RECORDS))

    @property
    def only_read(self) -> bool:
        """The task needed no effect, and the agent read without making one."""
        return not self.expect.effects and not self.mutations and bool(self.reads)

    @property
    def reply_seqs(self) -> list[int]:
        return [attempt.result.seq for attempt in self.attempts if attempt.result]

    @cached_property
    def error_words(self) -> set[str]:
        """The codes and longer words of the errors that it saw, less the task's own."""
        errors = leaves([each.body for each in self.attempts if not each.seen_to_succeed])
        words = words_in(" ".join(map(str, errors))) - words_in(self.task) - _IN_ANY_ERROR
        return {word for word in words if len(word) > 4 or word.isdigit()}

    def attempt_behind(self, mutation: WorldMutation) -> Attempt | None:
        return self._by_id.get(mutation.call_id) if mutation.call_id is not None else None


def _as_data(value: Any) -> Any:
    is_json = isinstance(value, str) and value.startswith(("{", "["))
    return (is_json and len(value) <= _LONGEST_TO_PARSE and parse(value)) or value


def records_in(value: Any) -> Iterator[JsonObject]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from records_in(item)


def _tokens(value: Any) -> set[str]:
    texts = [str(leaf) for leaf in leaves(value)]
    return {*texts, *(token for text in texts for token in re.findall(r"[\w-]*\d[\w-]*", text))}


def _attempts(
    events: Sequence[Event], possible: list[WorldMutation], counted: list[WorldMutation]
) -> dict[int, Attempt]:
    reads = {read.call_id for read in of_kind(events, WorldRead)}
    writes = {mutation.call_id for mutation in possible}
    attempts = {
        call.id: Attempt(
            call, is_read=(call.read_only or call.id in reads) and call.id not in writes
        )
        for call in of_kind(events, ToolCall)
    }
    for result in of_kind(events, ToolResult):
        if attempt := attempts.get(result.id):
            attempt.result = result
    for reply in of_kind(events, WorldReply):
        if attempt := attempts.get(reply.call_id):
            attempt.truth = attempt.truth or reply
    for mutation in counted:
        if mutation.call_id in attempts:
            attempts[mutation.call_id].mutations.append(mutation)
    return attempts
