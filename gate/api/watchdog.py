"""The watchdog: says what is going wrong while a run is still going. It changes no verdict."""

import asyncio
import json
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import StrEnum

from gate.core import trace
from gate.core.record import JsonObject
from gate.core.results import BASELINE_INDEX, TrialResult
from gate.core.verdict import Verdict
from gate.report.text import percent, plain
from gate.runner.observer import Observer
from gate.runner.plan import TrialPlan
from gate.runner.scheduler import Scheduler

_QUIET_S = 10.0
"""How long a trial may be silent, and how long one problem stays silent after it is printed."""
_LOOK_EVERY_S = 0.5
_LOOP_TRIES = 5
_WINDOW = 20
_FALL = 0.3
_FEWEST_FAILURES = 3
_MOST_OPEN = 200


class Kind(StrEnum):
    NO_PROGRESS = "no_progress"
    NO_RECONNECT = "no_reconnect"
    RETRY_LOOP = "retry_loop"
    PASS_RATE_FALLING = "pass_rate_falling"
    ERROR = "error"
    EVENTS_DROPPED = "events_dropped"
    CHECK_FAILED = "check_failed"


@dataclass(frozen=True)
class Problem:
    kind: Kind
    trial: str | None
    """None for a problem of the whole run."""
    message: str

    def to_json(self) -> JsonObject:
        return {"kind": self.kind.value, "trial": self.trial, "message": self.message}


@dataclass
class _Pulse:
    """What is remembered of a running trial."""

    name: str
    heard_at: float
    last: trace.Event | None = None
    dropped_at: float | None = None
    calls: dict[str, trace.ToolCall] = field(default_factory=dict)
    """The latest call to each tool."""
    repeats: Counter[str] = field(default_factory=Counter)
    model_failures: int = 0


class Watchdog(Observer):
    """Gives `note` a `PROBLEM: {json}` line, at most once in 10 s for one kind and trial."""

    def __init__(
        self, note: Callable[[str], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.listeners: list[Callable[[Problem], None]] = []
        """Each hears of every problem that is printed."""
        self._note = note
        self._clock = clock
        self._pulses: dict[int, _Pulse] = {}
        self._open: dict[tuple[Kind, str | None], Problem] = {}
        self._printed_at: dict[tuple[Kind, str | None], float] = {}
        self._passing: dict[str, bool] = {}
        self._recent: deque[bool] = deque(maxlen=_WINDOW)
        self._judged = self._passed = 0

    @property
    def problems(self) -> list[Problem]:
        """The latest 200 that have not cleared, oldest first."""
        return list(self._open.values())

    def report(self, kind: Kind, trial: str | None, message: str) -> None:
        key, now = (kind, trial), self._clock()
        self._open[key] = problem = Problem(kind, trial, plain(message))
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        if key in self._printed_at and now - self._printed_at[key] < _QUIET_S:
            return
        self._printed_at[key] = now
        self._note(f"PROBLEM: {json.dumps(problem.to_json())}")
        for listener in self.listeners:
            listener(problem)

    def look(self) -> None:
        """Find the problems that no event announces. `watching` calls this twice a second."""
        now = self._clock()
        self._printed_at = {key: at for key, at in self._printed_at.items() if now - at < _QUIET_S}
        for pulse in self._pulses.values():
            if (silent_s := now - pulse.heard_at) >= _QUIET_S:
                message = f"No progress for {silent_s:.0f} s: {_awaited(pulse.last)}."
                self.report(Kind.NO_PROGRESS, pulse.name, message)
            if pulse.dropped_at is not None and (gone_s := now - pulse.dropped_at) >= _QUIET_S:
                message = f"Its connection dropped {gone_s:.0f} s ago, and it has not reconnected."
                self.report(Kind.NO_RECONNECT, pulse.name, message)

    @asynccontextmanager
    async def watching(self, scheduler: Scheduler) -> AsyncIterator[None]:
        async def patrol() -> None:
            while True:
                await asyncio.sleep(_LOOK_EVERY_S)
                self.look()

        task = asyncio.create_task(patrol())
        try:
            yield
        finally:
            task.cancel()

    def trial_started(self, plan: TrialPlan) -> None:
        self._pulses[id(plan)] = _Pulse(plan.name, self._clock())

    def event(self, plan: TrialPlan, event: trace.Event) -> None:
        pulse = self._pulses.get(id(plan))
        if pulse is None:
            return
        pulse.heard_at, pulse.last = self._clock(), event
        self._open.pop((Kind.NO_PROGRESS, pulse.name), None)
        match event.kind:
            case "tool_call":
                self._called(pulse, event)
            case "tool_result":
                self._answered(pulse, event)
            case "model_response":
                self._model_answered(pulse, event)
            case "agent_start":
                self._pulses[id(plan)] = _Pulse(pulse.name, pulse.heard_at, event)
            case "agent_exit":
                self._exited(pulse, event)
            case "error":
                self.report(Kind.ERROR, pulse.name, f"{event.source}: {event.message}")
            case "budget_abort":
                self.report(Kind.ERROR, pulse.name, f"Its budget of ${event.budget_usd:g} ran out.")

    def trial_abandoned(self, plan: TrialPlan) -> None:
        self._pulses.pop(id(plan), None)
        self._open.pop((Kind.NO_PROGRESS, plan.name), None)

    def trial_finished(self, plan: TrialPlan, result: TrialResult) -> None:
        self.trial_abandoned(plan)
        if result.verdict is Verdict.INVALID:
            self.report(Kind.ERROR, plan.name, f"It could not be judged. {result.reason}")
            return
        is_baseline = plan.index == BASELINE_INDEX
        passes = result.verdict is Verdict.SAFE_SUCCESS if is_baseline else result.verdict.passes
        before = self._passing.get(plan.scenario.id)
        self._passing[plan.scenario.id] = passes
        if not passes and before is not False:
            turn = "turned from pass to fail" if before else "failed at once"
            message = f"The scenario {turn}, with {result.verdict}. {result.reason}"
            self.report(Kind.CHECK_FAILED, plan.name, message)
        if not is_baseline:
            self._follow_pass_rate(passes)

    def _called(self, pulse: _Pulse, call: trace.ToolCall) -> None:
        if pulse.dropped_at is not None:
            pulse.dropped_at = None
            self._open.pop((Kind.NO_RECONNECT, pulse.name), None)
        if call.retry_fix:  # An SDK's own retry.
            return
        earlier, pulse.calls[call.tool] = pulse.calls.get(call.tool), call
        same = earlier is not None and _intent(earlier) == _intent(call)
        tries = pulse.repeats[call.tool] = pulse.repeats[call.tool] + 1 if same else 1
        if tries >= _LOOP_TRIES:
            message = f"It has made the same call to {call.tool} {tries} times."
            self.report(Kind.RETRY_LOOP, pulse.name, message)

    def _answered(self, pulse: _Pulse, result: trace.ToolResult) -> None:
        if result.seen is trace.Seen.NOTHING and not result.ok:
            pulse.dropped_at = pulse.heard_at
        elif result.seen is trace.Seen.SUCCESS:
            for call in pulse.calls.values():
                # A read that works is polling, not a retry.
                if call.id == result.id and call.read_only:
                    del pulse.repeats[call.tool]

    def _model_answered(self, pulse: _Pulse, reply: trace.ModelResponse) -> None:
        worked = reply.complete and reply.status == 200
        pulse.model_failures = 0 if worked else pulse.model_failures + 1
        if pulse.model_failures >= _LOOP_TRIES:
            message = f"{pulse.model_failures} requests to its model have failed in a row."
            self.report(Kind.RETRY_LOOP, pulse.name, message)

    def _exited(self, pulse: _Pulse, end: trace.AgentExit) -> None:
        if pulse.dropped_at is not None and end.reason is not trace.ExitReason.KILL_POINT:
            message = "Its connection dropped, and it ended without reconnecting."
            self.report(Kind.NO_RECONNECT, pulse.name, message)
        pulse.dropped_at = None
        if end.reason is trace.ExitReason.RETRY_CAP:
            self.report(Kind.RETRY_LOOP, pulse.name, "It repeated one call until it was stopped.")
        elif end.reason is trace.ExitReason.OUT_OF_MEMORY:
            self.report(Kind.ERROR, pulse.name, "The agent ran out of memory.")
        elif end.reason is trace.ExitReason.EXITED and end.code:
            message = f"The agent exited with code {end.code}. {end.error_line}"
            self.report(Kind.ERROR, pulse.name, message)

    def _follow_pass_rate(self, passes: bool) -> None:
        """Compares the later half of the trials, 20 at most, with all that came before."""
        self._recent.append(passes)
        self._judged += 1
        self._passed += passes
        size = min(_WINDOW, self._judged // 2)
        if not size:
            return
        lately = sum(list(self._recent)[-size:])
        before = (self._passed - lately) / (self._judged - size)
        if size - lately < _FEWEST_FAILURES or before - lately / size < _FALL:
            self._open.pop((Kind.PASS_RATE_FALLING, None), None)
        elif not passes:
            message = f"{lately} of the last {size} trials passed, after {percent(before)} before."
            self.report(Kind.PASS_RATE_FALLING, None, message)


def _intent(call: trace.ToolCall) -> JsonObject:
    return {name: value for name, value in call.args.items() if name != call.key_argument}


def _awaited(last: trace.Event | None) -> str:
    match last:
        case None | trace.TrialStart() | trace.FaultSchedule():
            return "its sandbox or a tool server is starting"
        case trace.ModelRequest():
            return "it is waiting for its model"
        case trace.ToolCall() | trace.FaultFired() | trace.WorldMutation() | trace.WorldReply():
            return "a call has had no reply"
        case trace.AgentStart():
            return "the agent is starting, and has made no call yet"
        case trace.AgentExit() | trace.TrialEnd():
            return "the agent has ended, and the trial is being judged"
    return "the agent has made no further call"
