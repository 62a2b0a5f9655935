"""The trials of a task with no fault, and those of a scenario that was planned from them."""

from gate.core.effects import Expectation
from gate.core.results import ScenarioRun, TrialResult
from gate.core.verdict import Cause, Verdict
from gate.grade.fixes import fix_for
from gate.runner.harness import Harness
from gate.runner.plan import as_run
from gate.runner.series import Series
from gate.runner.stored.journal import Journal
from gate.runner.task.plan import Planned

_MOST_CLEAN_RUNS = 5
_MISSED_THE_CALL = (Cause.FAULT_NOT_FIRED, Cause.DECLINED, Cause.ASKED_USER)


class TaskSeries(Series):
    """Its trials show how the agent varies, so they run beside the baseline and not after it."""

    async def _play(self) -> str | None:
        return await self._play_overlapped()

    async def _run_baseline(self) -> str | None:
        """An agent that stops to ask has not yet shown the calls that matter."""
        failure = await super()._run_baseline()
        if self._baseline and self._baseline.cause is Cause.ASKED_USER:
            return f"{self._baseline.reason} {fix_for(Cause.ASKED_USER)}"
        return failure

    def _teaches(self, result: TrialResult) -> bool:
        early = result.trial_index - self._harness.settings.first_trial < _MOST_CLEAN_RUNS
        teaches = super()._teaches(result) or (early and result.verdict is Verdict.SAFE_SUCCESS)
        return teaches and result.cause is not Cause.ASKED_USER


class PlannedSeries(Series):
    """It shares its task's baseline. A trial that never made the call in question is left out."""

    def __init__(
        self,
        harness: Harness,
        journal: Journal,
        planned: Planned,
        task: ScenarioRun,
        expect: Expectation,
    ) -> None:
        super().__init__(harness, journal, as_run(planned.scenario, harness.settings))
        self._info = self._info.model_copy(update={"planned_from": task.info.scenario_id})
        self._needed = planned.needed
        self._expect = expect
        if task.baseline and task.baseline.verdict is Verdict.SAFE_SUCCESS:
            self._baseline = task.baseline.model_copy(update={"cost_usd": 0.0})

    async def _play(self) -> str | None:
        invalid_reason = await self._run_trials([])
        if self._count or self._needed:
            return invalid_reason
        self._skipped = f"The agent did not call {self._scenario.tool} again."
        return None

    def _add(self, result: TrialResult) -> None:
        if result.cause in _MISSED_THE_CALL:
            self._count -= 1
        else:
            super()._add(result)
