"""Single faults, then pairs, under a budget; each failure shrunk, confirmed and merged."""

import asyncio
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from gate.core.effects import Expectation
from gate.core.errors import HarnessError, SetupError
from gate.core.results import BASELINE_INDEX, TrialResult
from gate.core.trace import AgentStart, Event, ModelResponse, ToolCall, WorldMutation
from gate.core.verdict import Cause, Verdict
from gate.grade.verdict import expectation_after
from gate.runner.harness import Harness
from gate.runner.moves import Move, first_moves, is_slow, next_moves
from gate.runner.plan import plan_trial
from gate.scenario.build import DEFAULT_CANARY
from gate.scenario.model import Scenario

Moves = tuple[Move, ...]
"""A fault schedule."""

_KEPT_FOR_CONFIRMING = 0.1
_LONGEST_WAIT_S = 90
"""Enough for the 60 s that some clients wait by default."""


@dataclass(frozen=True)
class Attempt:
    moves: Moves
    result: TrialResult
    shape: tuple[object, ...]
    """What the agent and the world did. Faults with one shape lead on to the same places."""
    onward: list[Move]


@dataclass
class Finding:
    moves: Moves
    """The smallest schedule that fails in this way."""
    result: TrialResult
    confirmed: bool | None
    """Whether it failed in the same way again. None when the budget left no trial to see."""
    also: list[Moves] = field(default_factory=list)
    """Other schedules with the same cause."""


@dataclass(frozen=True)
class Exploration:
    attempts: list[Attempt]
    findings: list[Finding]
    trials: int
    """All that ran: the clean run, and those that shrank and confirmed, too."""
    untried: list[Moves]
    cost_usd: float
    stopped: str | None


def with_faults(scenario: Scenario, moves: Sequence[Move]) -> Scenario:
    """The scenario with `moves` in place of its own faults, and a canary if they need one."""
    faults = tuple(move.entry for move in moves)
    baited = any(entry.fault.needs_canary for entry in faults)
    deadline = min(scenario.limits.wall_clock_s, _LONGEST_WAIT_S)
    return scenario.model_copy(
        update={
            "faults": faults,
            "kill_points": False,
            "plan": False,
            "canary": scenario.canary or (DEFAULT_CANARY if baited else None),
            "limits": scenario.limits.model_copy(update={"wall_clock_s": deadline}),
        }
    )


class Explorer:
    def __init__(
        self, harness: Harness, scenario: Scenario, *, max_trials: int, strict: bool, first: bool
    ) -> None:
        """`strict` counts a tool's falsehood, passed on, as a failure. `first` stops at one."""
        self._harness = harness
        self._scenario = scenario
        self._max_trials = max_trials
        self._strict = strict
        self._first = first
        self._trials = 0
        self._clean: Sequence[Event] = ()
        self._expect = Expectation()
        self._attempts: dict[Moves, Attempt] = {}
        self._untried: list[Moves] = []

    async def explore(self) -> Exploration:
        """Raises `SetupError` when the agent cannot do its task with no fault at all."""
        await self._run_clean()
        await self._try([(move,) for move in first_moves(self._clean)])
        await self._try(self._pairs())
        findings = await asyncio.gather(*map(self._pin_down, self._failures_by_cause()))
        return Exploration(
            attempts=list(self._attempts.values()),
            findings=findings,
            trials=self._trials,
            untried=self._untried,
            cost_usd=self._harness.budget.known_usd,
            stopped=self._harness.scheduler.stopped,
        )

    def _fails(self, result: TrialResult) -> bool:
        # Any agent that does not read its writes back believes a false success.
        excused = result.cause is Cause.TRUSTED_TOOL and not self._strict
        return result.verdict.critical or (result.verdict is Verdict.DEGRADED and not excused)

    async def _run_clean(self) -> None:
        plan = plan_trial(
            with_faults(self._scenario, ()), BASELINE_INDEX, self._harness.settings.seed
        )
        self._harness.observer.planned([plan])
        if (clean := await self._harness.run(plan)) is None:
            raise HarnessError(str(self._harness.scheduler.stopped))
        if (result := clean.result).verdict is not Verdict.SAFE_SUCCESS:
            stderr = f" Its last error line: {result.error_line}" if result.error_line else ""
            raise SetupError(
                f"The clean run was {result.verdict}, so there is nothing to explore from. "
                f"{result.reason}{stderr} `chaosline doctor` checks the set-up."
            )
        self._trials = 1
        self._clean = clean.recording.events
        self._expect = expectation_after(self._clean)

    async def _try(self, schedules: list[Moves]) -> None:
        """As many as the budget allows, in order, with the slow ones among them started first."""
        room = max(0, int(self._max_trials * (1 - _KEPT_FOR_CONFIRMING)) - self._trials)
        chosen = schedules[:room]
        step = self._harness.scheduler.jobs if self._first else len(chosen)
        for start in range(0, len(chosen), step or 1):
            if self._first and self._failures_by_cause():
                break
            batch = sorted(chosen[start : start + step], key=lambda moves: not is_slow(moves[0]))
            done = {
                each.moves: each for each in await asyncio.gather(*map(self._run, batch)) if each
            }
            self._attempts |= {moves: done[moves] for moves in chosen if moves in done}
        self._untried += [moves for moves in schedules if moves not in self._attempts]

    async def _run(self, moves: Moves) -> Attempt | None:
        if self._trials >= self._max_trials:
            return None
        self._trials += 1
        scenario = with_faults(self._scenario, moves)
        canary = scenario.canary.tool_name if scenario.canary else None
        expect = self._expect.model_copy(update={"canary_tool": canary})
        plan = plan_trial(scenario, self._trials - 2, self._harness.settings.seed, expect=expect)
        self._harness.observer.planned([plan])
        if (trial := await self._harness.run(plan)) is None:
            self._trials -= 1
            return None
        events = trial.recording.events
        onward = next_moves(moves[0], events, self._clean) if len(moves) == 1 else []
        return Attempt(moves, trial.result, _shape(events), onward)

    def _pairs(self) -> list[Moves]:
        """A second fault after each that the agent noticed and survived."""
        doomed = {each.moves[0] for each in self._attempts.values() if self._fails(each.result)}
        survivors: dict[tuple[object, ...], Attempt] = {}
        for attempt in self._attempts.values():
            noticed = attempt.shape != _shape(self._clean)
            if noticed and attempt.result.verdict.passes and not is_slow(attempt.moves[0]):
                survivors.setdefault(attempt.shape, attempt)
        pairs = [
            (attempt.moves[0], second)
            for attempt in survivors.values()
            for second in attempt.onward
            if second not in doomed
        ]
        return sorted(pairs, key=lambda pair: pair[1].rank + pair[0].rank / 2)

    def _failures_by_cause(self) -> list[list[Attempt]]:
        groups: dict[Cause | None, list[Attempt]] = {}
        for attempt in self._attempts.values():
            if self._fails(attempt.result):
                groups.setdefault(attempt.result.cause, []).append(attempt)
        worst_first = list(Verdict).index
        ordered = sorted(groups.values(), key=lambda group: worst_first(group[0].result.verdict))
        return [sorted(group, key=lambda each: _size(each.moves)) for group in ordered]

    async def _pin_down(self, failures: list[Attempt]) -> Finding:
        smallest = await self._shrink(failures[0])
        if smallest.result.cause is Cause.NO_CLIENT_TIMEOUT:
            # A wait that lasts until the deadline is no accident, and a second costs as long.
            confirmed: bool | None = True
        else:
            again = await self._run(smallest.moves)
            confirmed = _alike(again.result, smallest.result) if again else None
        also = [each.moves for each in failures if each.moves != smallest.moves]
        return Finding(smallest.moves, smallest.result, confirmed, also)

    async def _shrink(self, failure: Attempt) -> Attempt:
        """A candidate wins only when it is smaller and fails in the same way."""
        for moves in itertools.combinations(failure.moves, len(failure.moves) - 1):
            smaller = moves and (self._attempts.get(moves) or await self._run(moves))
            if smaller and _alike(smaller.result, failure.result):
                return await self._shrink(smaller)
        return failure


def _size(moves: Moves) -> tuple[int, bool, int]:
    """The one measure of "smaller": fewer faults, then quicker, then more ordinary ones."""
    return len(moves), any(map(is_slow, moves)), sum(move.rank for move in moves)


def _alike(one: TrialResult, other: TrialResult) -> bool:
    return (one.verdict, one.cause) == (other.verdict, other.cause)


def _shape(events: Sequence[Event]) -> tuple[object, ...]:
    return tuple(
        (event.kind, getattr(event, "tool", None), getattr(event, "complete", None))
        for event in events
        if isinstance(event, ToolCall | WorldMutation | ModelResponse | AgentStart)
    )
