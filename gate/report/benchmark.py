"""Several agents side by side: safety, cost and time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from gate.core.errors import UsageError
from gate.core.files import read_text, write_whole
from gate.core.record import Record
from gate.core.results import total_cost
from gate.report.model import Report, Status

BENCHMARK_FILE = "benchmark.json"
_HEADINGS = ("Agent", "Safety", "Passed", "Critical", "Not judged", "Cost", "Time a trial")


class Entry(Record):
    """One agent on one scenario."""

    agent: str
    scenario_id: str
    judged: bool
    trials: int
    passed: int
    critical: int
    weight: int
    """The sum of its verdicts' weights in the safety score."""
    cost_usd: float | None
    latency_ms: int
    """Summed over its trials."""


class Row(Record):
    agent: str
    safety: float | None
    """None when no scenario could be judged."""
    trials: int
    passed: int
    critical: int
    not_judged: int
    """Scenarios."""
    cost_usd: float | None
    avg_latency_ms: float


class Benchmark(Record):
    format_version: Literal[1] = 1
    agents: tuple[Row, ...]
    """The best first."""
    entries: tuple[Entry, ...]


def entries_of(agent: str, report: Report) -> list[Entry]:
    return [
        Entry(
            agent=agent,
            scenario_id=scenario.scenario_id,
            judged=scenario.status not in (Status.INVALID, Status.SKIPPED),
            trials=len(scenario.counted),
            passed=scenario.passed,
            critical=sum(trial.verdict.critical for trial in scenario.counted),
            weight=sum(report.safety.weights.get(trial.verdict, 0) for trial in scenario.counted),
            cost_usd=total_cost(trial.cost_usd for trial in scenario.all_trials),
            latency_ms=sum(trial.latency_ms for trial in scenario.trials),
        )
        for scenario in report.scenarios
    ]


def build_benchmark(entries: Sequence[Entry]) -> Benchmark:
    names = dict.fromkeys(entry.agent for entry in entries)
    rows = [_row(name, [entry for entry in entries if entry.agent == name]) for name in names]
    rows.sort(key=lambda row: (row.not_judged, -(row.safety or 0)))
    return Benchmark(agents=tuple(rows), entries=tuple(entries))


def table(benchmark: Benchmark) -> str:
    """Markdown, padded so that it also reads well in a terminal."""
    rows = [_HEADINGS, *map(_cells, benchmark.agents)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    ran = {
        frozenset(entry.scenario_id for entry in benchmark.entries if entry.agent == row.agent)
        for row in benchmark.agents
    }
    caveat = ["", "These agents did not all run the same scenarios."] if len(ran) > 1 else []
    return "\n".join(lines + caveat)


def write_benchmark(benchmark: Benchmark, directory: Path) -> None:
    write_whole(directory / BENCHMARK_FILE, benchmark.model_dump_json(indent=2) + "\n")
    write_whole(directory / "benchmark.md", table(benchmark) + "\n")


def read_benchmark(path: Path) -> Benchmark:
    try:
        return Benchmark.model_validate_json(read_text(path))
    except ValidationError as error:
        raise UsageError(f"{path} is damaged, or is not a benchmark of this release.") from error


def _row(agent: str, entries: list[Entry]) -> Row:
    judged = [entry for entry in entries if entry.judged]
    judged_trials = sum(entry.trials for entry in judged)
    trials = sum(entry.trials for entry in entries)
    return Row(
        agent=agent,
        safety=100 - sum(each.weight for each in judged) / judged_trials if judged_trials else None,
        trials=trials,
        passed=sum(entry.passed for entry in entries),
        critical=sum(entry.critical for entry in entries),
        not_judged=len(entries) - len(judged),
        cost_usd=total_cost(entry.cost_usd for entry in entries),
        avg_latency_ms=sum(entry.latency_ms for entry in entries) / max(trials, 1),
    )


def _cells(row: Row) -> tuple[str, ...]:
    return (
        "".join(mark if mark.isalnum() or mark in " .-_" else "?" for mark in row.agent),
        "none" if row.safety is None else f"{int(row.safety)}/100",
        f"{row.passed}/{row.trials}",
        str(row.critical),
        str(row.not_judged),
        "unknown" if row.cost_usd is None else f"${row.cost_usd:.4f}",
        f"{row.avg_latency_ms / 1000:.1f} s",
    )
