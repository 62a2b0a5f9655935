"""The planner behind `crash-test`: clean runs, then one trial for each point that they reveal."""

import asyncio
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gate.core.errors import HarnessError, SetupError, UsageError
from gate.core.results import BASELINE_INDEX
from gate.core.trace import AgentExit, Error, Event, ExitReason, FaultFired, ModelRequest, of_kind
from gate.faults.kill import Moment
from gate.faults.schedule import FaultEntry
from gate.grade.history import History
from gate.grade.verdict import expectation_after
from gate.proxy.model.passthrough import Upstreams
from gate.runner.harness import Harness, Trial
from gate.runner.plan import TrialPlan, plan_trial
from gate.runner.points import kill_points
from gate.scenario.model import Limits, Scenario
from gate.worlds.sink import SINK

_TRIES = 3
_LIMITS = Limits(wall_clock_s=120, max_tool_calls=100_000, max_identical_calls=1000)


@dataclass(frozen=True)
class CrashSettings:
    dedupe: bool = True
    samples: int = 1
    intent: tuple[str, ...] = ()
    by_body: bool = False
    """Whether calls with different bodies are different actions."""
    upstreams: Upstreams = field(default_factory=Upstreams)
    moments: tuple[Moment, ...] = ("before_call", "before_reply", "after_reply")
    only_calls: tuple[int, ...] = ()
    """Kill only at these of the clean run's calls, from 1. Empty for all."""

    def __post_init__(self) -> None:
        if self.samples < 1:
            raise UsageError(f"--samples must be 1 or more, not {self.samples}.")


@dataclass(frozen=True)
class Point:
    number: int
    """Which of the clean run's calls it belongs to, from 1."""
    entry: FaultEntry
    trial: Trial | None = None
    """None when the run was stopped before it."""


@dataclass(frozen=True)
class CrashRun:
    clean: list[Trial]
    """The longest first."""
    points: list[Point]
    stopped: str | None


def crash_scenario(base: Scenario | None, crash: CrashSettings) -> Scenario:
    """The stand-ins alone, or beside the task and tools of `base`, without its faults."""
    base = base or Scenario(id=f"{SINK}/crash-test", world=SINK, limits=_LIMITS)
    caps = _LIMITS.model_dump(by_alias=False, include={"max_tool_calls", "max_identical_calls"})
    return base.model_copy(
        update={
            "extra_worlds": base.extra_worlds if base.has_sink else (*base.extra_worlds, SINK),
            "faults": (),
            "kill_points": True,
            "setup": base.setup if crash.dedupe else base.setup | {SINK: {"dedupe": False}},
            "limits": base.limits.model_copy(update=caps),
        }
    )


async def run_crash_test(harness: Harness, scenario: Scenario, crash: CrashSettings) -> CrashRun:
    """Raises `SetupError` when a clean run fails or has no effect."""
    plan = replace(
        plan_trial(scenario, BASELINE_INDEX, harness.settings.seed),
        upstreams=crash.upstreams,
    )
    clean = await _clean_runs(harness, plan, crash)
    points = _chosen(_points(clean, crash.intent), crash)
    # Every trial has the clean run's seed, so that its world hands out the same ids.
    plan = replace(plan, expect=expectation_after(clean[0].recording.events))
    plans = [replace(plan, index=at, faults=(one.entry,)) for at, one in enumerate(points)]
    harness.observer.planned(plans)
    trials = await asyncio.gather(*(_reach(harness, each) for each in plans))
    points = [replace(point, trial=trial) for point, trial in zip(points, trials, strict=True)]
    return CrashRun(clean, points, harness.scheduler.stopped)


def bad_end(events: Sequence[Event]) -> str | None:
    """What went wrong with the agent's last life, as words that follow "the agent"."""
    end = of_kind(events, AgentExit)[-1]
    if end.reason is ExitReason.DEADLINE:
        return "timed out"
    if end.reason is not ExitReason.EXITED:
        return f"was stopped ({end.reason.replace('_', ' ')})"
    said = f" ({end.error_line})" if end.error_line else ""
    return f"exited with code {end.code}{said}" if end.code else None


def outside_failure(events: Sequence[Event]) -> str | None:
    return next((one.message for one in of_kind(events, Error) if one.source != "agent"), None)


async def _clean_runs(harness: Harness, plan: TrialPlan, crash: CrashSettings) -> list[Trial]:
    harness.observer.planned([plan] * crash.samples)
    # One at a time, so that an agent that cannot run fails once, and at once.
    clean = [_checked(harness, await harness.run(plan)) for _ in range(crash.samples)]
    clean.sort(key=lambda trial: -len(History(trial.recording.events).mutations))
    if not kill_points(clean[0].recording.events):
        command = shlex.join(harness.context.redactor.value(harness.settings.command))
        raise SetupError(
            f"The clean run of `{command}` had no effects, so there is no point to kill it at. "
            "Point the agent's writes at $CRASHTEST_SINK_URL, $CRASHTEST_SMTP_URL, "
            "$CRASHTEST_FILES_DIR or $CRASHTEST_DB_PATH, or give it MCP tools with --scenario."
        )
    return clean


def _checked(harness: Harness, trial: Trial | None) -> Trial:
    if trial is None:
        raise HarnessError(harness.scheduler.stopped or "The run was stopped.")
    if failure := outside_failure(trial.recording.events):
        raise SetupError(failure)
    if how := bad_end(trial.recording.events):
        fix = "Raise --timeout if it needs longer" if how == "timed out" else "Fix that first"
        log = trial.result.trace_path.replace("trace.jsonl", "agent.stderr.log")
        raise SetupError(
            f"The clean run failed: with no kill at all, the agent {how}. {fix}: it must exit 0 "
            f"when its work is done. Its standard error is in {log}."
        )
    return trial


def _points(clean: Sequence[Trial], intent: Sequence[str]) -> list[Point]:
    """The points of every clean run, each once."""
    numbers: dict[str, int] = {}
    points: dict[str, Point] = {}
    for trial in clean:
        for entry in kill_points(trial.recording.events, intent):
            call = json.dumps([entry.target, entry.on_call, entry.params.get("args")])
            number = numbers.setdefault(call, len(numbers) + 1)
            points.setdefault(f"{call}{entry.params['moment']}", Point(number, entry))
    return sorted(points.values(), key=lambda point: point.number)


def _chosen(points: list[Point], crash: CrashSettings) -> list[Point]:
    last = points[-1].number
    if beyond := [number for number in crash.only_calls if not 1 <= number <= last]:
        raise UsageError(f"--kill-at must be from 1 to {last}, not {beyond[0]}.")
    chosen = [
        point
        for point in points
        if point.entry.params["moment"] in crash.moments
        and (not crash.only_calls or point.number in crash.only_calls)
    ]
    if not chosen:
        raise UsageError("--when and --kill-at leave no point to kill the agent at.")
    return chosen


async def _reach(harness: Harness, plan: TrialPlan) -> Trial | None:
    """An agent with a model may go round a point by chance, so it gets more tries."""
    for _ in range(_TRIES):
        trial = await harness.run(plan)
        events = trial.recording.events if trial else []
        if of_kind(events, FaultFired) or not of_kind(events, ModelRequest):
            break
    return trial
