"""The planner behind `run`: for each scenario a baseline, then its trials."""

import asyncio
from collections.abc import Sequence

from gate.core.effects import Expectation
from gate.core.results import BASELINE_INDEX, ScenarioRun, TrialResult
from gate.core.verdict import Cause, Verdict
from gate.faults.schedule import FaultEntry
from gate.grade.findings import FIXES
from gate.grade.verdict import expectation_after
from gate.runner.describe import describe
from gate.runner.harness import Harness
from gate.runner.journal import Entry, Journal
from gate.runner.plan import TrialPlan, plan_trial, trial_count
from gate.runner.points import kill_points
from gate.scenario.model import Scenario


async def run_suite(harness: Harness, scenarios: Sequence[Scenario]) -> list[ScenarioRun]:
    journal = Journal(harness.settings)
    if harness.settings.resume:
        harness.observer.note(f"Resuming with {len(journal)} finished trials.")
    runs = await asyncio.gather(*(_Series(harness, journal, each).run() for each in scenarios))
    if not harness.scheduler.stopped and not any(map(_has_gaps, runs)):
        journal.discard()
    return runs


class _Series:
    """The trials of one scenario."""

    def __init__(self, harness: Harness, journal: Journal, scenario: Scenario) -> None:
        self._harness = harness
        self._journal = journal
        self._scenario = scenario
        self._info = describe(scenario)
        self._count = trial_count(scenario, harness.settings)
        self._points: list[FaultEntry] = []
        self._baseline: TrialResult | None = None
        self._results: dict[int, TrialResult] = {}
        self._checked = harness.settings.first_trial
        self._setup_problem: str | None = None
        self._tasks: list[asyncio.Task[None]] = []

    async def run(self) -> ScenarioRun:
        invalid_reason = await self._play()
        run = ScenarioRun(
            info=self._info,
            planned_trials=self._count,
            baseline=self._baseline,
            trials=tuple(result for _, result in sorted(self._results.items())),
            invalid_reason=invalid_reason,
        )
        self._harness.observer.scenario_finished(run)
        return run

    async def _play(self) -> str | None:
        """Run everything, and say why the scenario cannot be judged, if it cannot."""
        settings, expect = self._harness.settings, None
        if settings.baseline or self._scenario.kill_points:
            plan = plan_trial(self._scenario, BASELINE_INDEX, settings.seed)
            self._harness.observer.planned([plan])
            if (entry := await self._finish(plan)) is None:
                return self._cut_short()
            self._baseline, expect = entry.result, entry.expect
            if entry.result.verdict is not Verdict.SAFE_SUCCESS:
                return _baseline_failure(entry.result)
        if self._scenario.kill_points and not self._points:
            return "Its baseline made no call that took effect, so there is no point to kill it at."
        plans = self._plans(expect)
        self._count = len(plans)
        self._harness.observer.planned(plans)
        self._tasks = [asyncio.create_task(self._trial(plan)) for plan in plans]
        for outcome in await asyncio.gather(*self._tasks, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome
        if self._setup_problem:
            return self._setup_problem
        if len(self._results) < len(plans):
            return self._cut_short()
        if not any(result.faults_fired for result in self._results.values()):
            return "No fault fired in any trial, so nothing was tested."
        return None

    def _plans(self, expect: Expectation | None) -> list[TrialPlan]:
        """The trials with the scenario's faults, then one for each kill point."""
        scenario, settings = self._scenario, self._harness.settings
        only_kills = scenario.kill_points and not scenario.faults
        schedules = [] if only_kills else [scenario.faults] * self._count
        schedules += [(point,) for point in self._points]
        return [
            plan_trial(scenario, index, settings.seed, faults=faults, expect=expect)
            for index, faults in enumerate(schedules, settings.first_trial)
        ]

    async def _trial(self, plan: TrialPlan) -> None:
        if entry := await self._finish(plan):
            self._results[plan.index] = entry.result
            self._look_for_setup_problem()

    async def _finish(self, plan: TrialPlan) -> Entry | None:
        # The journal holds no trace, and only a trace shows the kill points.
        finds_points = self._scenario.kill_points and plan.index == BASELINE_INDEX
        if not finds_points and (entry := self._journal.find(self._info.fingerprint, plan.index)):
            self._harness.observer.trial_finished(plan, entry.result)
            return entry
        if (trial := await self._harness.run(plan)) is None:
            return None
        if finds_points:
            self._points = kill_points(trial.recording.events)
        teaches = plan.index == BASELINE_INDEX and trial.result.verdict is Verdict.SAFE_SUCCESS
        expect = expectation_after(trial.recording.events) if teaches else None
        entry = Entry(fingerprint=self._info.fingerprint, result=trial.result, expect=expect)
        if trial.result.verdict is not Verdict.INVALID:
            self._journal.add(entry)
        return entry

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


def _baseline_failure(baseline: TrialResult) -> str:
    if baseline.cause in (Cause.SETUP, Cause.HARNESS):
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
    changes = {"verdict": Verdict.INVALID, "cause": Cause.SETUP, "fix": FIXES[Cause.SETUP]}
    return result.model_copy(update={**changes, "repro_bundle_path": None})


def _has_gaps(run: ScenarioRun) -> bool:
    """Whether a second go could fill in trials that the engine or the provider lost."""
    return any(each and each.cause is Cause.HARNESS for each in (run.baseline, *run.trials))
