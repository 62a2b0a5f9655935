"""Reports and comparisons as plain text."""

from pathlib import Path

from gate.report.commands import replay_command
from gate.report.compare import Change, Comparison
from gate.report.findings import Finding, findings_of
from gate.report.model import Report, ScenarioReport, Status
from gate.report.notes import run_notes, world_advice
from gate.report.steps import verdict_label
from gate.report.text import (
    OUTCOMES,
    cost,
    count,
    duration,
    pass_rate,
    plain,
    score,
    some,
    tally,
    totals,
)

_QUIET = (Change.UNCHANGED, Change.SKIPPED)


def summary(report: Report, folder: Path | None = None) -> str:
    """Every scenario, then each finding and what to do about it, then the decision.

    Replay commands name the bundles in the report folder `folder`, or else those the run left.
    """
    width = max((len(plain(each.scenario_id, 100)) for each in report.scenarios), default=0)
    blocks = ["\n".join(_row(scenario, width) for scenario in report.scenarios)]
    failing = [scenario for scenario in report.scenarios if not scenario.gate.passed]
    blocks += [_finding(report, finding, folder) for finding in findings_of(failing)]
    blocks += [world_advice(report), *(plain(note, 2000) for note in run_notes(report))]
    scored = f"Safety score {score(report)}. " if score(report) else ""
    blocks.append(
        f"{totals(report)}, {duration(report.run.duration_ms)}, {report.run.isolation} isolation. "
        f"{scored}Cost {cost(report)}.\n"
        f"{OUTCOMES[report.exit_code].upper()}: {plain(report.gate.reason, 1200)}"
    )
    return "\n\n".join(filter(None, blocks))


def comparison_summary(comparison: Comparison, folder: Path | None = None) -> str:
    """Each scenario that changed, worst first, then the count of each class."""
    blocks = []
    new_failures = {each.scenario_id for each in comparison.new_failures}
    for change in Change:
        for each in comparison.having(change) if change not in _QUIET else ():
            failing = " AND NOT PASSING" if each.scenario_id in new_failures else ""
            lines = [
                f"{change.label.upper()}{failing}  {plain(each.scenario_id, 100)}",
                _field("Change", each.reason),
                _field("Base", pass_rate(each.base)),
                _field("Head", pass_rate(each.head)),
            ]
            if each.head and change is Change.REGRESSED and (trial := each.worst_trial):
                replay = replay_command(comparison.head.run, each.head, trial, folder)
                lines += [_field("Reason", trial.reason), _field("Fix", trial.fix or "")]
                lines.append(f"  Replay: {replay}")
            blocks.append("\n".join(filter(None, lines)))
    regressions = len(comparison.regressions)
    counts = [count(regressions, "regression") if regressions else "No regressions"]
    counts += comparison.counts(*(change for change in Change if change is not Change.REGRESSED))
    return "\n\n".join([*blocks, ", ".join(counts) + "."])


def _row(scenario: ScenarioReport, width: int) -> str:
    notes = [verdict_label(scenario.worst_trial)] if scenario.worst_trial else []
    if scenario.status is Status.FLAKY or (scenario.status is Status.FAIL and scenario.gate.passed):
        notes.append("passes the gate" if scenario.gate.passed else "fails the gate")
    if scenario.status is Status.SKIPPED:
        notes = [plain(scenario.gate.reason)]
    elif scenario.timeout_mode:
        notes.append(f"timeouts: {scenario.timeout_mode}")
    name = plain(scenario.scenario_id, 100)
    return f"{scenario.status:<8}{name:<{width}}  {tally(scenario):>5}  {', '.join(notes)}".rstrip()


def _finding(report: Report, finding: Finding, folder: Path | None) -> str:
    first = finding.first
    scenario, trial = first.scenario, first.example
    title, fix = first.explanation
    names = [failure.scenario.scenario_id for failure in finding.failures]
    if first.judged:
        lines = [
            f"{verdict_label(trial)}: {title}",
            _field("In", f"{count(finding.trial_count, 'trial')} of {some(names)}"),
            _field("Reason", first.reason),
        ]
    else:
        lines = [f"{scenario.status} {some(names, 1)}: {plain(first.reason)}"]
    lines += [_field("Stderr", first.error_line), _field("Fix", fix)]
    lines += [_field("Also", f"In {name}: {advice}") for name, advice in finding.also]
    if trial:
        lines.append(_field("Add", trial.settle or ""))
        replay = f"  Replay: {replay_command(report.run, scenario, trial, folder)}"
        lines.append(replay if first.judged else _field("Trace", trial.trace_path))
    return "\n".join(filter(None, lines))


def _field(label: str, text: str) -> str:
    return f"  {label + ':':<8}{plain(text)}" if text else ""
