"""The runs of one step: the head's, the base commit's and added trials, under one budget."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gate.api.drive import INTERRUPTED
from gate.api.progress import Progress
from gate.api.run import run_scenarios
from gate.api.select import selected
from gate.api.watchdog import Watchdog
from gate.core.errors import HarnessError
from gate.core.results import RunResult
from gate.github.base.search import Found
from gate.github.base.side import base_scenarios, base_settings
from gate.github.base.tree import fetch_tree
from gate.github.step import Cancelled, Step
from gate.github.wording import reword, reword_report
from gate.report.build import add_trials, build_report
from gate.report.compare import MAX_TRIALS
from gate.report.files import carry_bundles
from gate.report.model import Report
from gate.runner.observer import Observers
from gate.scenario.model import Scenario
from gate.settings import RunSettings


@dataclass(frozen=True)
class _Side:
    scenarios: Sequence[Scenario]
    settings: RunSettings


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
        inside = self._head.settings.workspace.relative_to(self._step.event.workspace)
        run = report.run.model_copy(update={"working_directory": "/".join(inside.parts)})
        return report.model_copy(update={"run": run})

    def run_commit(self, head: Report, sha: str, stored: Found | None) -> Report:
        """Run another commit's agent on its own scenarios, with the same seeds."""
        self._step.job.log(f"Running the base commit {sha[:7]}.")
        side = self._base_side(head, sha, stored)
        if side.scenarios:
            return unless_cancelled(self._run(side, None))
        nothing = {"commit": sha, "shard": None, "selected": (), "duration_ms": 0}
        return build_report(RunResult(info=head.run.model_copy(update=nothing), scenarios=()))

    def more_of_head(self, head: Report, ids: Collection[str], first: int) -> Report:
        """`head`, with the trials of `ids` doubled. They have had `first` so far."""
        # A scenario that declares no effects learns them from its baseline.
        learns = any(
            each.id in ids and each.expect.effects is None for each in self._head.scenarios
        )
        with tempfile.TemporaryDirectory() as folder:
            more = self._more(self._head, ids, first, learns, Path(folder))
            carry_bundles(more, Path(folder), self._folder)
        return add_trials(head, more)

    def more_of_base(
        self, base: Report, sha: str, head: Report, ids: Collection[str], first: int
    ) -> Report:
        """As `more_of_head`, for the commit that `base` is the report of."""
        side = self._base_side(head, sha, Found(base, sha))
        # Without a baseline, a base that cannot start here would fail, and so excuse the head.
        return add_trials(base, self._more(side, ids, first, True, None))

    def _more(
        self, side: _Side, ids: Collection[str], first: int, baseline: bool, folder: Path | None
    ) -> Report:
        trials = min(first, MAX_TRIALS - first)
        settings = replace(
            side.settings, first_trial=first, trials=trials, shard=None, baseline=baseline
        )
        scenarios = [scenario for scenario in side.scenarios if scenario.id in ids]
        more = unless_cancelled(self._run(_Side(scenarios, settings), folder))
        if not more.safety.judged_trials:
            raise HarnessError(more.gate.reason)
        return more

    def _base_side(self, head: Report, sha: str, stored: Found | None) -> _Side:
        if sha not in self._bases:
            workspace = self._step.event.workspace
            tree = Path(tempfile.mkdtemp(dir=self._scratch), "base")
            self._step.client.retries.renew()
            fetch_tree(self._step.client, workspace, sha, tree)
            settings = base_settings(self._head.settings, workspace, tree, sha, stored)
            scenarios = base_scenarios(settings, head, stored)
            self._bases[sha] = _Side(scenarios, settings)
        return self._bases[sha]

    def _run(self, side: _Side, folder: Path | None) -> Report:
        settings, job = side.settings.after_spending(self._spent_usd), self._step.job
        observer = Observers(Progress(self._log), Watchdog(self._log))
        try:
            with job.commands_paused():
                report = run_scenarios(
                    side.scenarios, settings, report_dir=folder, observer=observer
                )
        except HarnessError as error:
            if str(error).startswith(INTERRUPTED):
                raise Cancelled from error
            raise
        self._spent_usd += report.run.spent_usd
        return reword_report(report)

    def _log(self, line: str) -> None:
        self._step.job.log(reword(line))


def unless_cancelled(report: Report) -> Report:
    if (report.run.stopped or "").startswith(INTERRUPTED):
        raise Cancelled
    return report
