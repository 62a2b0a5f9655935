"""Joining the reports of a run's shards."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from gate.core.errors import UsageError
from gate.core.results import RunInfo, RunResult
from gate.report.build import build_report
from gate.report.compare import other_setting
from gate.report.model import TYPESCRIPT_FORMAT, Report
from gate.report.text import plain, some
from gate.settings import spell

_SAME_RUN = "Merge only the shards of one run."
_IDENTITY = {
    "commit": "commits",
    "agent_command": "agent commands",
    "chaosline_version": "versions of Chaosline",
}


def merge_reports(reports: Sequence[Report]) -> Report:
    """The report that an unsharded run would have given. Its run time is the slowest shard's.

    Raises `UsageError`, naming the shard, when one is missing, repeated or from another run.
    """
    if not reports:
        raise UsageError("There is no report to merge. Give the report of each shard.")
    if any(report.format_version == TYPESCRIPT_FORMAT for report in reports):
        raise UsageError("A report of the TypeScript Chaosline is not a shard, and cannot merge.")
    if len(reports) > 1 and any(report.run.shard is None for report in reports):
        place = next(n for n, report in enumerate(reports, 1) if report.run.shard is None)
        why = f"it ran without {spell('shard')}"
        raise UsageError(f"Report {place} is not a shard: {why}. {_SAME_RUN}")
    ordered = sorted(reports, key=lambda report: _place(report.run))
    runs = [report.run for report in ordered]
    for run in runs[1:]:
        _check_same_run(runs[0], run)
    _check_shards(runs)
    _check_scenarios(ordered)
    stops = [run.stopped for run in runs if run.stopped is not None]
    info = runs[0].model_copy(
        update={
            "shard": None,
            "planned": tuple(sorted({name for run in runs for name in run.planned})),
            "duration_ms": max(run.duration_ms for run in runs),
            "spent_usd": round(sum(run.spent_usd for run in runs), 9),
            "charged_usd": round(sum(run.charged_usd for run in runs), 9),
            "steered": any(run.steered for run in runs),
            "stopped": stops[0] if stops else None,
        }
    )
    scenarios = tuple(scenario.as_run() for report in ordered for scenario in report.scenarios)
    return build_report(RunResult(info=info, scenarios=scenarios))


def _place(run: RunInfo) -> tuple[int, int]:
    return (run.shard.index, run.shard.count) if run.shard else (1, 1)


def _name(run: RunInfo) -> str:
    return "{}/{}".format(*_place(run))


def _check_same_run(first: RunInfo, run: RunInfo) -> None:
    difference = None
    if _place(first)[1] != _place(run)[1]:
        difference = "their shard counts differ"
    elif setting := other_setting(first, run):
        difference = "{} was {} in one and {} in the other".format(*setting)
    elif odd := sorted(set(first.selected) ^ set(run.selected)):
        difference = f"only one of them selected {some(odd)}"
    for field, what in _IDENTITY.items():
        values = getattr(first, field), getattr(run, field)
        if not difference and values[0] != values[1]:
            one, other = (" ".join(v) if isinstance(v, tuple) else v or "none" for v in values)
            difference = f"their {what} differ ({plain(one, 80)}; {plain(other, 80)})"
    if difference:
        pair = f"Shards {_name(first)} and {_name(run)}"
        raise UsageError(f"{pair} are from different runs: {difference}. {_SAME_RUN}")


def _check_shards(runs: Sequence[RunInfo]) -> None:
    total = _place(runs[0])[1]
    given = Counter(_place(run)[0] for run in runs)
    problems = [f"Shard {n}/{total} is repeated." for n in given if given[n] > 1]
    absent = list(islice((n for n in range(1, total + 1) if n not in given), 20))
    problems += [f"Shard {n}/{total} is missing." for n in absent]
    if more := total - len(given) - len(absent):
        problems.append(f"So are {more} more.")
    if problems:
        raise UsageError(f"{' '.join(problems)} Give the report of each shard once.")


def _check_scenarios(reports: list[Report]) -> None:
    ran = Counter(scenario.scenario_id for report in reports for scenario in report.scenarios)
    if repeated := sorted(name for name in ran if ran[name] > 1):
        raise UsageError(f"More than one shard ran {some(repeated)}. {_SAME_RUN}")
