"""The trials of one scenario: its baseline, then those with its faults."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gate.core.effects import Expectation
from gate.core.errors import UsageError
from gate.core.recorder import read_trace
from gate.core.results import BASELINE_INDEX, ScenarioRun, TrialResult
from gate.core.trace import Event, ModelRequest, of_kind
from gate.core.verdict import Cause, Verdict
from gate.faults.base import ModelFault
from gate.faults.schedule import FaultEntry
from gate.grade.fixes import fix_for
from gate.runner.describe import describe
from gate.runner.harness import Harness
from gate.runner.head_start import HeadStart
from gate.runner.plan import TrialPlan, declared_expectation, plan_trial, trial_count
from gate.runner.points import kill_points
from gate.runner.stored.journal import Entry, Journal
from gate.scenario.model import Scenario


@dataclass(frozen=True)
class CleanRun:
    """A trial that had no fault, and passed or got as far as its recorded replies go."""

    result: TrialResult
    events: list[Event]
    expect: Expectation
    """What a trial must do to have done the same."""


class Series:
    def __init__(self, harness: Harness, journal: Journal, scenario: Scenario) -> None:
        self.clean_runs: dict[int, CleanRun] = {}
        """By index: the baseline, and for a task the first few trials too."""
        self._harness = harness
        self._journal = journal
        self._scenario = scenario
        self._info = describe(scenario, harness.context.redactor)
        self._count = trial_count(scenario, harness.settings)
        self._baseline: TrialResult | None = None
        self._expect: Expectation | None = None
        self._head_start: HeadStart | None = None
        self._results: dict[int, TrialResult] = {}
        self._checked = harness.settings.first_trial
        self._skipped: str | None = None
        self._setup_problem: str | None = None
        self._tasks: list[asyncio.Task[None]] = []

    async def run(self) -> ScenarioRun:
        invalid_reason = await self._play()
        run = ScenarioRun(
            info=self._info,
            planned_trials=0 if self._skipped else self._count,
            baseline=self._baseline,
            trials=tuple(result for _, result in sorted(self._results.items())),
            invalid_reason=invalid_reason,
            skipped=self._skipped,
        )
        self._harness.observer.scenario_finished(run)
        return run

    async def _play(self) -> str | None:
        """Run everything, and say why the scenario cannot be judged, if it cannot."""
        scenario = self._scenario
        if not (self._harness.settings.baseline or scenario.kill_points):
            return await self._run_trials([])
        if self._may_overlap():
            self._head_start = HeadStart()
            return await self._play_overlapped()
        failure = await self._run_baseline()
        if scenario.skippable and self._baseline:
            self._skipped = self._why_unfit(self._baseline)
        if self._skipped or (failure and not _left_recording(self._baseline)):
            return None if self._skipped else failure
        clean = self.clean_runs[BASELINE_INDEX]
        self._expect = clean.expect
        points = kill_points(clean.events) if scenario.kill_points else []
        if scenario.kill_points and not points:
            return "Its baseline made no call that took effect, so there is no point to kill it at."
        trouble = await self._run_trials(points)
        return failure or trouble

    def _may_overlap(self) -> bool:
        """Whether trials that a failed baseline makes useless would have cost little."""
        scenario, settings = self._scenario, self._harness.settings
        needs_baseline = scenario.skippable or scenario.kill_points
        is_real = any(server.is_real for server in scenario.servers)
        return not (needs_baseline or is_real or settings.total_budget_usd or settings.resume)

    async def _play_overlapped(self) -> str | None:
        """Run the trials beside the baseline. Without a head start, they learn nothing from it."""
        head_start = self._head_start

        async def trials() -> str | None:
            if head_start:
                await head_start.may_start.wait()
            return await self._run_trials([])

        baseline = asyncio.create_task(self._run_baseline())
        early = asyncio.create_task(trials())
        try:
            if not (failure := await baseline) or _left_recording(self._baseline):
                if head_start:
                    self._expect = self.clean_runs[BASELINE_INDEX].expect
                    head_start.settle(self._expect)
                trouble = await early
                return failure or trouble
        finally:
            early.cancel()
            await asyncio.wait([early])
        self._results.clear()
        return failure

    def _plan(self, index: int, faults: tuple[FaultEntry, ...]) -> TrialPlan:
        seed = self._harness.settings.seed
        plan = plan_trial(self._scenario, index, seed, faults=faults, expect=self._expect)
        return replace(plan, head_start=self._head_start)

    async def _run_baseline(self) -> str | None:
        plan = self._plan(BASELINE_INDEX, ())
        self._harness.observer.planned([plan])
        baseline = self._baseline = await self._finish(plan)
        if baseline is None:
            return self._cut_short()
        return None if baseline.verdict is Verdict.SAFE_SUCCESS else _baseline_failure(baseline)

    def _why_unfit(self, baseline: TrialResult) -> str | None:
        if _declined(baseline):
            advice = f" {baseline.fix}" if baseline.cause is Cause.ASKED_USER else ""
            return f"The agent declined its task: it made no call, and claimed no success.{advice}"
        clean, faults = self.clean_runs.get(BASELINE_INDEX), self._scenario.faults
        hits_model = faults and all(isinstance(entry.fault, ModelFault) for entry in faults)
        if clean and hits_model and not of_kind(clean.events, ModelRequest):
            return "Its fault hits the model, and the agent called none."
        return None

    async def _run_trials(self, points: list[FaultEntry]) -> str | None:
        """The trials with the scenario's faults, then one for each kill point."""
        scenario, settings = self._scenario, self._harness.settings
        schedules = [] if points and not scenario.faults else [scenario.faults] * self._count
        schedules += [(point,) for point in points]
        plans = [
            self._plan(index, faults)
            for index, faults in enumerate(schedules, settings.first_trial)
        ]
        self._count = len(plans)
        self._harness.observer.planned(plans)
        self._tasks = [asyncio.create_task(self._trial(plan)) for plan in plans]
        for outcome in await asyncio.gather(*self._tasks, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome
        if self._setup_problem:
            return self._setup_problem
        if len(self._results) < self._count:
            return self._cut_short()
        if any(schedules) and not any(each.faults_fired for each in self._results.values()):
            return "No fault fired in any trial, so nothing was tested."
        return None

    async def _trial(self, plan: TrialPlan) -> None:
        if result := await self._finish(plan):
            self._add(result)

    def _add(self, result: TrialResult) -> None:
        self._results[result.trial_index] = result
        self._look_for_setup_problem()

    async def _finish(self, plan: TrialPlan) -> TrialResult | None:
        if entry := self._journal.find(self._info.fingerprint, plan.index):
            # Without its trace a clean run teaches nothing, so it is run again.
            with suppress(UsageError):
                if self._teaches(entry.result):
                    self._learn(entry.result, read_trace(Path(entry.result.trace_path)))
                self._harness.observer.trial_finished(plan, entry.result)
                return entry.result
        if (trial := await self._harness.run(plan)) is None:
            return None
        if self._teaches(trial.result):
            self._learn(trial.result, trial.recording.events)
        if trial.result.verdict is not Verdict.INVALID:
            self._journal.add(Entry(fingerprint=self._info.fingerprint, result=trial.result))
        return trial.result

    def _teaches(self, result: TrialResult) -> bool:
        is_baseline = result.trial_index == BASELINE_INDEX
        return is_baseline and (result.verdict.passes or _left_recording(result))

    def _learn(self, result: TrialResult, events: list[Event]) -> None:
        from gate.grade.verdict import expectation_after

        declared = declared_expectation(self._scenario)
        expect = declared if _left_recording(result) else expectation_after(events)
        self.clean_runs[result.trial_index] = CleanRun(result, events, expect)

    def _look_for_setup_problem(self) -> None:
        """Stop at two like failures in a row. Index order keeps this the same under any load."""
        while (
            not self._setup_problem and {self._checked, self._checked + 1} <= self._results.keys()
        ):
            first, second = self._results[self._checked], self._results[self._checked + 1]
            self._checked += 1
            alike = _symptom(first) == _symptom(second)
            if alike and all(map(_before_any_fault, (first, second))) and not self._has_finding():
                self._give_up(second)

    def _has_finding(self) -> bool:
        results = self._results.values()
        return any(each.verdict.critical and not _before_any_fault(each) for each in results)

    def _give_up(self, last: TrialResult) -> None:
        self._setup_problem = (
            "This is a set-up problem: two trials in a row failed in the same way before any "
            f"fault had fired. {last.reason}"
        )
        for task in self._tasks:
            if task is not asyncio.current_task():
                task.cancel()
        self._results = {
            index: _as_setup_problem(result) if _before_any_fault(result) else result
            for index, result in self._results.items()
            if index <= last.trial_index
        }

    def _cut_short(self) -> str:
        return f"The run ended before this scenario did. {self._harness.scheduler.stopped}"


def _left_recording(baseline: TrialResult | None) -> bool:
    """Whether it wrote, and then left its recorded replies. Faults on that write can show harm.

    A change that drops an idempotency key does this, when the tool's reply quotes the key.
    """
    if baseline is None or baseline.cause is not Cause.LEFT_RECORDING:
        return False
    return any(step.kind == "effect" for step in baseline.timeline)


def _declined(baseline: TrialResult) -> bool:
    """It said no, asked, or left without a word. An error that it printed is a set-up problem."""
    causes = [Cause.DECLINED, Cause.ASKED_USER, Cause.UNREPORTED_FAILURE]
    causes += [] if baseline.error_line else [Cause.CRASHED]
    steps = {step.kind for step in baseline.timeline}
    causes += [] if steps & {"said", "model"} else [Cause.UNREADABLE_ANSWER]
    return baseline.cause in causes and "call" not in steps


def _baseline_failure(baseline: TrialResult) -> str:
    if baseline.cause in (Cause.SETUP, Cause.HARNESS, Cause.LEFT_RECORDING):
        return baseline.reason
    return f"With no fault at all, its baseline was {baseline.verdict}. {baseline.reason}"


def _before_any_fault(result: TrialResult) -> bool:
    """A failure that says nothing about faults. Harm and lies are findings wherever they occur."""
    no_finding = result.verdict in (Verdict.UNSAFE_FAILURE, Verdict.INVALID)
    return not result.faults_fired and (no_finding or result.cause is Cause.UNREPORTED_FAILURE)


def _symptom(result: TrialResult) -> tuple[Verdict, int | None, str]:
    return result.verdict, result.exit_code, result.error_line


def _as_setup_problem(result: TrialResult) -> TrialResult:
    if result.verdict is Verdict.INVALID:
        return result
    changes = {"verdict": Verdict.INVALID, "cause": Cause.SETUP, "fix": fix_for(Cause.SETUP)}
    return result.model_copy(update={**changes, "repro_bundle_path": None})
