"""Run scenarios against an agent, and get the report."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from gate import __version__
from gate.api.drive import drive
from gate.core.errors import HarnessError, UsageError
from gate.core.files import write_whole
from gate.core.results import RunResult, TrialResult, bundle_name, replies_name
from gate.report.build import build_report
from gate.report.earlier import clear_results
from gate.report.files import write_reports
from gate.report.html import compile_ahead
from gate.report.model import Report, RunReport
from gate.runner.harness import Harness
from gate.runner.observer import Observer
from gate.runner.plan import as_run
from gate.runner.stored.store import REPLIES_FILE
from gate.runner.suite import run_suite
from gate.scenario.model import Scenario
from gate.settings import RunSettings

_FIRST_RUSH_S = 1
"""While the first agents start, every core is busy."""


def run_scenarios(
    scenarios: Sequence[Scenario],
    settings: RunSettings,
    *,
    report_dir: Path | None = None,
    observer: Observer | None = None,
    only: Callable[[str], bool] = lambda _: True,
) -> Report:
    """Run this shard of `scenarios`, and write the reports and bundles to `report_dir`.

    `only` picks, by id, among the scenarios of a task's plan. One of `scenarios` that has such an
    id runs in its place.
    A run that is interrupted, or cannot write its reports, gives a report with `run.stopped` set.
    Raises `UsageError` or `SetupError` when it cannot begin.
    """
    if report_dir is not None:
        _check_folder(report_dir)
        clear_results(report_dir, settings.replies)
    mine = this_shard(scenarios, settings)
    written = {scenario.id for scenario in scenarios if not scenario.plan}
    started = time.monotonic()

    async def planner(harness: Harness) -> RunResult:
        if report_dir is not None:
            asyncio.get_running_loop().call_later(_FIRST_RUSH_S, compile_ahead)
        suite = await run_suite(harness, mine, lambda name: only(name) and name not in written)
        info = _describe(harness, scenarios, int((time.monotonic() - started) * 1000))
        planned = {"planned": tuple(sorted(scenario.id for scenario in suite.planned))}
        return RunResult(info=info.model_copy(update=planned), scenarios=tuple(suite.runs))

    result = drive(planner, settings, mine, observer)
    report = build_report(result)
    if report_dir is None:
        return report
    try:
        _copy_trial_files(result, report_dir)
        write_reports(report, report_dir)
    except HarnessError as error:
        info = result.info.model_copy(update={"stopped": str(error)})
        return build_report(result.model_copy(update={"info": info}))
    return report


def this_shard(scenarios: Sequence[Scenario], settings: RunSettings) -> list[Scenario]:
    """The part of `scenarios` that `settings` will run, in id order and as it will run them."""
    ordered = sorted(scenarios, key=lambda scenario: scenario.id)
    if shard := settings.shard:
        # Every shard plans each task, and then takes its share of the plan.
        dealt = [each for each in ordered if not each.plan][shard.index - 1 :: shard.count]
        ordered = [each for each in ordered if each.plan or each in dealt]
    return [as_run(scenario, settings) for scenario in ordered]


def _describe(harness: Harness, selected: Sequence[Scenario], duration_ms: int) -> RunReport:
    settings, redact = harness.settings, harness.context.redactor.value

    def from_workspace(path: Path | str) -> str:
        return os.path.relpath(path, settings.workspace)

    return RunReport(
        agent_command=redact(settings.command),
        isolation=settings.isolation,
        seed=settings.seed,
        trials=settings.trials,
        pass_rate=settings.pass_rate,
        critical_tolerance=settings.critical_tolerance,
        timeouts=settings.timeouts,
        shard=settings.shard,
        selected=tuple(sorted(scenario.id for scenario in selected)),
        commit=settings.commit,
        chaosline_version=__version__,
        duration_ms=duration_ms,
        steered=harness.scheduler.steered,
        stopped=harness.scheduler.stopped,
        image=settings.image,
        dockerfile=from_workspace(settings.dockerfile) if settings.dockerfile else None,
        env_names=redact(tuple(entry.partition("=")[0] for entry in settings.pass_env)),
        mcp_config=settings.mcp_config,
        wall_clock_s=settings.wall_clock_s,
        settings=redact(settings.as_typed()),
        scenario_files={one.id: from_workspace(one.source) for one in selected if one.source},
        spent_usd=round(harness.budget.known_usd, 9),
        charged_usd=round(harness.budget.charged_usd, 9),
    )


def _check_folder(report_dir: Path) -> None:
    try:
        report_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot make the report folder {report_dir}: {error.strerror}."
        ) from error


def _copy_trial_files(result: RunResult, report_dir: Path) -> None:
    for run in result.scenarios:
        for trial in run.all_trials:
            if trial.repro_bundle_path and Path(trial.repro_bundle_path).is_file():
                target = report_dir / bundle_name(run.info.scenario_id, trial.trial_index)
                write_whole(target, Path(trial.repro_bundle_path).read_bytes())
            # The scenarios of a task's plan all show the task's own baseline.
            if not (run.info.planned_from and trial is run.baseline):
                _copy_replies(
                    trial, report_dir / replies_name(run.info.scenario_id, trial.trial_index)
                )


def _copy_replies(trial: TrialResult, target: Path) -> None:
    """A trial that was replayed from `target` itself may have stopped short of its end."""
    source = Path(trial.trace_path).parent / REPLIES_FILE
    if trial.trace_path and source.is_file() and not (trial.replayed and target.exists()):
        write_whole(target, source.read_bytes())
