"""The runs of one step: the head's, the base commit's and added trials, under one budget."""

import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gate.api.drive import INTERRUPTED
from gate.api.progress import Progress
from gate.api.run import run_scenarios
from gate.api.select import selected
from gate.api.watchdog import Watchdog
from gate.core.errors import HarnessError, SetupError
from gate.core.results import RunResult
from gate.github.base.image import may_hold_change
from gate.github.base.search import Found
from gate.github.base.side import base_scenarios, base_settings, planned_for
from gate.github.base.tree import fetch_tree
from gate.github.step import Cancelled, Step
from gate.report.build import add_trials, build_report
from gate.report.compare import MAX_TRIALS, Change, compare
from gate.report.files import carry_bundles
from gate.report.model import Report
from gate.runner.observer import Observers
from gate.scenario.model import Scenario
from gate.settings import RunSettings, spell


@dataclass(frozen=True)
class _Side:
    scenarios: Sequence[Scenario]
    settings: RunSettings
    only: Callable[[str], bool] = lambda _: True
    """Picks, by id, among the scenarios that are planned from a task."""


class Runs:
    """The head's files go into `folder`, and the base's into `scratch`.

    Methods raise `ChaoslineError`, or `Cancelled` once the runner has asked the step to stop.
    """

    def __init__(self, step: Step, settings: RunSettings, folder: Path, scratch: Path) -> None:
        self._step = step
        self._folder, self._scratch = folder, scratch.resolve()
        self._bases: dict[str, _Side] = {}
        self._spent_usd = 0.0
        self._head = _Side(selected(settings), settings)

    def run_head(self) -> Report:
        """When the job is cancelled, the report has the finished trials and says it stopped."""
        report = self._run(self._head, self._folder)
        inside = self._step.event.from_root(self._head.settings.workspace)
        changes: dict[str, object] = {"working_directory": inside}
        replies = self._head.settings.replies
        if replies and replies.resolve().is_relative_to(self._scratch):
            # They go with this job, so no command to run it again can name them.
            changes["settings"] = {k: v for k, v in report.run.settings.items() if k != "replies"}
        run = report.run.model_copy(update=changes)
        return report.model_copy(update={"run": run})

    def run_commit(self, head: Report, sha: str, stored: Found | None) -> Report:
        """Run another commit's agent on its own scenarios, with the same seeds."""
        self._step.job.log(f"Running the base commit {sha[:7]}.")
        side = self._base_side(head, sha, stored)
        if side.scenarios:
            base = unless_cancelled(self._run(side, None))
            if compare(base, head).having(Change.STILL_FAILING):
                self._check_image()
            return base
        nothing = {"commit": sha, "shard": None, "selected": (), "duration_ms": 0}
        return build_report(RunResult(info=head.run.model_copy(update=nothing), scenarios=()))

    def more_of_head(self, head: Report, ids: Collection[str], first: int) -> Report:
        """`head`, with the trials of `ids` doubled. They have had `first` so far."""
        with tempfile.TemporaryDirectory() as folder:
            more = self._more(self._head, head, ids, first, Path(folder))
            carry_bundles(more, Path(folder), self._folder)
        return add_trials(head, more)

    def more_of_base(
        self, base: Report, sha: str, head: Report, ids: Collection[str], first: int
    ) -> Report:
        """As `more_of_head`, for the commit that `base` is the report of."""
        self._check_image()
        side = self._base_side(head, sha, Found(base, sha))
        return add_trials(base, self._more(side, base, ids, first, None))

    def _more(
        self, side: _Side, earlier: Report, ids: Collection[str], first: int, folder: Path | None
    ) -> Report:
        tasks = {each.planned_from for each in earlier.scenarios if each.scenario_id in ids}
        scenarios = [each for each in side.scenarios if each.id in ids or each.id in tasks]
        # A scenario that declares no effects learns them from its baseline.
        learns = any(each.expect.effects is None for each in scenarios)
        settings = replace(
            side.settings,
            first_trial=first,
            trials=min(first, MAX_TRIALS - first),
            shard=None,
            baseline=side.settings.baseline and (learns or side is not self._head),
        )
        # A task runs with no fault again, and may do harm this time.
        shown = {
            *ids,
            *(each.scenario_id for each in earlier.scenarios if each.scenario_id in tasks),
        }
        more = unless_cancelled(self._run(_Side(scenarios, settings, shown.__contains__), folder))
        if not more.safety.judged_trials:
            raise HarnessError(more.gate.reason)
        return more

    def _check_image(self) -> None:
        if may_hold_change(self._head.settings, self._step.event.workspace):
            raise SetupError(
                f"It runs in this step's {spell('image')}, which may hold the change's own code. "
                f"Give {spell('dockerfile')} instead, so that each side builds its own."
            )

    def _base_side(self, head: Report, sha: str, stored: Found | None) -> _Side:
        if sha not in self._bases:
            workspace = self._step.event.workspace
            tree = Path(tempfile.mkdtemp(dir=self._scratch), "base")
            self._step.client.retries.renew()
            fetch_tree(self._step.client, workspace, sha, tree)
            (tree / ".git").mkdir(exist_ok=True)  # A project in a subfolder finds its top by this.
            settings = base_settings(self._head.settings, workspace, tree, sha, stored)
            scenarios = base_scenarios(settings, head, stored)
            self._bases[sha] = _Side(scenarios, settings, planned_for(head))
        return self._bases[sha]

    def _run(self, side: _Side, folder: Path | None) -> Report:
        settings, job = side.settings.after_spending(self._spent_usd), self._step.job
        observer = Observers(Progress(job.log), Watchdog(job.log))
        try:
            with job.commands_paused():
                report = run_scenarios(
                    side.scenarios, settings, report_dir=folder, observer=observer, only=side.only
                )
        except HarnessError as error:
            if str(error).startswith(INTERRUPTED):
                raise Cancelled from error
            raise
        self._spent_usd += report.run.charged_usd
        return report


def unless_cancelled(report: Report) -> Report:
    if (report.run.stopped or "").startswith(INTERRUPTED):
        raise Cancelled
    return report
