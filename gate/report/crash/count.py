"""Counting a trace's actions, and setting a trial's counts against those of the clean runs."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gate.core.effects import Effect
from gate.core.record import JsonObject
from gate.core.trace import AgentStart, Event, of_kind
from gate.grade.history import History
from gate.proxy.fronts.disk.lines import ERASED, WRITTEN
from gate.report.crash.model import Arrival, Issue, IssueKind
from gate.worlds.normalize import normalize_fields


@dataclass(frozen=True)
class Naming:
    """What makes two calls one action: their tool, and as much of their arguments as is asked."""

    intent: tuple[str, ...] = ()
    by_body: bool = False

    def name(self, tool: str, args: JsonObject) -> str:
        about = [f"{name}={_shown(args[name])}" for name in self.intent if name in args]
        return f"{tool} [{' '.join(about)}]" if about else tool

    def full_name(self, tool: str, body: JsonObject) -> str:
        digest = hashlib.sha256(normalize_fields(body).encode()).hexdigest()[:10]
        return self.name(tool, body) + (f" #{digest}" if self.by_body else "")


@dataclass
class Count:
    bodies: Counter[str] = field(default_factory=Counter)
    replays: int = 0

    @property
    def landed(self) -> int:
        return self.bodies.total()


class Ledger:
    """One whole trace's actions, in the order in which each first arrived."""

    def __init__(self, events: Sequence[Event], naming: Naming) -> None:
        self.counts: defaultdict[str, Count] = defaultdict(Count)
        self.standing: Counter[str] = Counter()
        """For each file, the records that it holds at the end."""
        self.arrivals: list[Arrival] = []
        history = History(events)
        self._naming = naming
        self._starts = [start.seq for start in of_kind(events, AgentStart)]
        for attempt in history.attempts:
            call, acked = attempt.call, attempt.result is not None
            for effect in (mutation.effect for mutation in attempt.mutations):
                self._land(effect, call.key_argument, call.seq, acked)
            if attempt.truth and attempt.truth.replayed:
                action, _ = self._arrive(call.tool, call.args, call.key_argument, call.seq, acked)
                self.counts[action].replays += 1
        for mutation in history.mutations:
            if history.attempt_behind(mutation):
                continue
            tool = mutation.effect.tool
            if tool.startswith(f"{ERASED} "):
                file = tool.replace(ERASED, WRITTEN, 1)
                self.standing[file] = max(0, self.standing[file] - 1)
            else:
                self._land(mutation.effect, None, mutation.seq, acked=True)

    def of(self, action: str) -> Count:
        return self.counts.get(action, Count())

    def _arrive(
        self, tool: str, args: JsonObject, key_argument: str | None, seq: int, acked: bool
    ) -> tuple[str, JsonObject]:
        body = {name: value for name, value in args.items() if name != key_argument}
        key = args.get(key_argument) if key_argument else None
        arrival = Arrival(
            n=len(self.arrivals) + 1,
            action=self._naming.full_name(tool, body),
            key=None if key is None else str(key),
            attempt=sum(start < seq for start in self._starts),
            acked=acked,
        )
        self.arrivals.append(arrival)
        return arrival.action, body

    def _land(self, effect: Effect, key_argument: str | None, seq: int, acked: bool) -> None:
        action, body = self._arrive(effect.tool, effect.args, key_argument, seq, acked)
        self.counts[action].bodies[json.dumps(body, sort_keys=True)] += 1
        if effect.tool.startswith(f"{WRITTEN} "):
            self.standing[effect.tool] += 1


def issues_in(trial: Ledger, clean: Sequence[Ledger]) -> list[Issue]:
    """A duplicate is measured against the most that any clean run did, a loss against the least.

    An action that no clean run made is another route to the goal, until it lands twice.
    """
    issues = []
    for action in dict.fromkeys(name for ledger in (*clean, trial) for name in ledger.counts):
        count, usual = trial.of(action), [ledger.of(action) for ledger in clean]
        most, least = max(one.landed for one in usual), min(one.landed for one in usual)
        # One order refunded twice and another never would leave the count as it should be.
        alike = max((times for one in usual for times in one.bodies.values()), default=1)
        copies = sum(max(0, times - alike) for times in count.bodies.values())
        if copies or count.landed > max(most, 1):
            issues.append(_issue("duplicated", action, most, count.landed, count.replays))
        if count.landed - copies < least:
            issues.append(_issue("lost", action, least, count.landed - copies, count.replays))
        if count.replays > max(one.replays for one in usual):
            issues.append(_issue("replayed", action, most, count.landed, count.replays))
    for file in clean[0].standing:
        least = min(ledger.standing[file] for ledger in clean)
        told = any(one.kind == "lost" and one.action.startswith(file) for one in issues)
        if trial.standing[file] < least and not told:
            issues.append(_issue("lost", file, least, trial.standing[file], 0))
    return issues


def _issue(kind: IssueKind, action: str, expected: int, applied: int, replays: int) -> Issue:
    return Issue(kind=kind, action=action, expected=expected, applied=applied, replays=replays)


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
