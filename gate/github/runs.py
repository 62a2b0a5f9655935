"""The runs of one step: the head's, the base commit's and added trials, under one budget."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gate.api.drive import INTERRUPTED
from gate.api.progress import Progress
from gate.api.run import run_scenarios
from gate.core.errors import ChaoslineError, HarnessError, SetupError, UsageError
from gate.core.results import RunResult
from gate.github.base_search import Found
from gate.github.base_side import base_scenarios, base_settings
from gate.github.base_tree import fetch_tree
from gate.github.inputs import Selection, in_input_terms
from gate.github.step import Cancelled, Step
from gate.report.build import add_trials, build_report
from gate.report.compare import MAX_TRIALS, compare
from gate.report.files import carry_bundles
from gate.report.model import Report
from gate.report.text import some
from gate.runner.settings import RunSettings
from gate.scenario.model import Scenario
from gate.scenario.select import select_scenarios


class Runs:
    """The head's files go into `folder`. Methods raise `ChaoslineError`."""

    def __init__(
        self, step: Step, selection: Selection, settings: RunSettings, folder: Path
    ) -> None:
        self._step, self._selection, self._settings = step, selection, settings
        self._folder = folder
        self._spent_usd = 0.0
        try:
            self._scenarios = select_scenarios(
                ids=selection.ids,
                tags=selection.tags,
                worlds=selection.worlds,
                cwd=settings.workspace,
            )
        except UsageError as error:
            raise in_input_terms(error) from error

    def run_head(self) -> Report:
        """When the job is cancelled, the report has the finished trials and says it stopped."""
        return self._run(self._scenarios, self._settings, self._folder)

    def run_commit(self, head: Report, sha: str, stored: Found | None) -> Report:
        """Run another commit's agent on its own scenarios, with the same seeds."""
        self._step.job.log(f"Running the base commit {sha[:7]}.")
        workspace = self._step.event.workspace
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            tree = Path(scratch).resolve() / "base"
            fetch_tree(self._step.client, workspace, sha, tree)
            settings = base_settings(self._settings, workspace, tree, sha, stored)
            if scenarios := base_scenarios(self._selection, settings.workspace, head, stored):
                return unless_cancelled(self._run(scenarios, settings, None))
        nothing = {"commit": sha, "shard": None, "selected": (), "duration_ms": 0}
        return build_report(RunResult(info=head.run.model_copy(update=nothing), scenarios=()))

    def settle_doubts(self, base: Report, head: Report) -> tuple[Report, list[str]]:
        """`head` with trials added for as long as a drop could be chance, and a note of that."""
        doubted = list(compare(base, head).undecided)
        try:
            while undecided := compare(base, head).undecided:
                head = self._one_more_round(head, undecided)
        except ChaoslineError as error:
            return head, [f"A drop could be chance, and more trials could not settle it. {error}"]
        note = f"More trials ran for {some(doubted)}, where a drop could have been chance."
        return head, [note] if doubted else []

    def _one_more_round(self, head: Report, undecided: Sequence[str]) -> Report:
        """Double the trials of those scenarios of `undecided` that have had the fewest."""
        used = {
            each.scenario_id: max(trial.trial_index for trial in each.trials) + 1
            for each in head.scenarios
            if each.scenario_id in undecided
        }
        first = min(used.values())
        if first >= MAX_TRIALS:
            raise HarnessError("Some of them could not be judged.")
        scenarios = [each for each in self._scenarios if used.get(each.id) == first]
        settings = replace(
            self._settings,
            first_trial=first,
            trials=min(first, MAX_TRIALS - first),
            shard=None,
            # A scenario that declares no effects learns them from its baseline.
            baseline=any(scenario.expect.effects is None for scenario in scenarios),
        )
        self._step.job.log(f"Running more trials of {some([each.id for each in scenarios])}.")
        with tempfile.TemporaryDirectory() as scratch:
            more = unless_cancelled(self._run(scenarios, settings, Path(scratch)))
            carry_bundles(more, Path(scratch), self._folder)
        if not more.safety.judged_trials:
            raise HarnessError(more.gate.reason)
        return add_trials(head, more)

    def _run(
        self, scenarios: Sequence[Scenario], settings: RunSettings, folder: Path | None
    ) -> Report:
        if (total_usd := self._settings.total_budget_usd) is not None:
            if self._spent_usd >= total_usd:
                raise SetupError("The total budget is spent. Raise `total-budget-usd`.")
            settings = replace(settings, total_budget_usd=total_usd - self._spent_usd)
        job = self._step.job
        try:
            with job.commands_paused():
                progress = Progress(job.log)
                report = run_scenarios(scenarios, settings, report_dir=folder, observer=progress)
        except HarnessError as error:
            if str(error).startswith(INTERRUPTED):
                raise Cancelled from error
            raise
        self._spent_usd += _spent_usd(report)
        return report


def _spent_usd(report: Report) -> float:
    """What is known of it. The report's own total is None once any price is unknown."""
    trials = [trial for each in report.scenarios for trial in (each.baseline, *each.trials)]
    return sum(trial.cost_usd or 0 for trial in trials if trial)


def unless_cancelled(report: Report) -> Report:
    if (report.run.stopped or "").startswith(INTERRUPTED):
        raise Cancelled
    return report
