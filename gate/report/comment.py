"""The pull request comment, which is also the job summary and `report.md`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gate.report.check import FailOn, decide_check
from gate.report.commands import has_bundle, replay_command
from gate.report.compare import Change, Comparison, ScenarioChange
from gate.report.decide import why_incomplete
from gate.report.findings import Failure, Finding, Section, by_section
from gate.report.markdown import code, fence, folded, link, prose, table
from gate.report.model import Report, ScenarioReport, Status
from gate.report.notes import replayed, run_notes, world_advice
from gate.report.steps import timeline_lines, trial_name, verdict_label
from gate.report.text import cost, count, duration, pass_rate, plain, run_time, score, totals

_ICONS = ("✅", "❌", "⚠️")

_Changes = Mapping[str, ScenarioChange]
_T = TypeVar("_T")


@dataclass(frozen=True)
class CommentContext:
    """What the report does not know. Notes are shown as text, never as markup."""

    name: str = ""
    artifact_url: str | None = None
    run_url: str | None = None
    base_note: str = ""
    """Which base was used, or why there is none."""
    notes: tuple[str, ...] = ()
    fail_on: FailOn = "findings"
    folder: Path = Path()
    """Where a reader will have the report's files, from the agent's working directory."""


@dataclass(frozen=True)
class _Detail:
    stories: int
    """How many findings are told in full, in each section."""
    steps: int
    rows: int
    """The length of a table of scenarios that need attention."""
    other_rows: int


_LEVELS = (
    _Detail(stories=50, steps=12, rows=2000, other_rows=2000),
    _Detail(stories=10, steps=12, rows=2000, other_rows=2000),
    _Detail(stories=10, steps=10, rows=500, other_rows=50),
    _Detail(stories=5, steps=8, rows=500, other_rows=0),
    _Detail(stories=5, steps=8, rows=200, other_rows=0),
    _Detail(stories=3, steps=6, rows=50, other_rows=0),
    _Detail(stories=1, steps=4, rows=10, other_rows=0),
    _Detail(stories=0, steps=0, rows=3, other_rows=0),
    _Detail(stories=0, steps=0, rows=0, other_rows=0),
)


def render_comment(
    report: Report, comparison: Comparison | None, context: CommentContext, limit: int = 65_000
) -> str:
    """Markdown of at most `limit` bytes of UTF-8, and so of at most `limit` characters.

    Detail is dropped until it fits, the result last of all. The headline is `decide_check`'s.
    """
    opening = list(filter(None, _opening(report, comparison, context)))
    for detail in _LEVELS:
        text = _joined([*opening, *_body(report, comparison, context, detail)])
        if len(text.encode()) <= limit:
            return text
    # Only whole blocks go: a cut inside a code span would set its words loose.
    while opening and len(_joined(opening).encode()) > limit:
        opening.pop()
    return _joined(opening) if opening else ""


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _opening(
    report: Report, comparison: Comparison | None, context: CommentContext
) -> Iterator[str]:
    check = decide_check(report, comparison, context.fail_on)
    name = f" {code(context.name, 60)}" if context.name.strip() else ""
    yield f"## {_ICONS[check.exit_code]} Chaosline{name} · {check.headline}"
    facts = [f"Safety score **{score(report)}**" if score(report) else "", totals(report)]
    if comparison and score(report) and score(comparison.base):
        facts[0] += f" (base {score(comparison.base)})"
    if shard := report.run.shard:
        facts.append(f"shard {shard.index}/{shard.count}")
    facts += [link("Full report", context.artifact_url), link("Run", context.run_url)]
    yield " · ".join(filter(None, facts))
    if gap := why_incomplete(report.scenarios, report.run):
        yield prose(gap)
    yield from (prose(note, 1500) for note in run_notes(report))
    yield prose(context.base_note)
    # A world that the agent could handle on the base is to be mended, not dropped.
    if not (comparison and comparison.regressions):
        yield prose(world_advice(report))
    if context.fail_on == "regression" and comparison is None:
        yield "With no base to compare with, `fail-on: regression` fails on any finding."
    elif check.passed and not report.gate.passed:
        yield "The check passes because `fail-on` is `regression`. The failures below still stand."
    yield from (f"> {prose(note)}" for note in context.notes[:20] if note.strip())


def _body(
    report: Report, comparison: Comparison | None, context: CommentContext, detail: _Detail
) -> Iterator[str]:
    changes = {each.scenario_id: each for each in comparison.scenarios} if comparison else {}
    sections = by_section(report, comparison)

    def told(section: Section) -> str:
        findings = sections.get(section, [])
        stories = [
            _story(report, each, changes, context, detail) for each in findings[: detail.stories]
        ]
        rest = [failure for each in findings[detail.stories :] for failure in each.failures]
        return _joined([*stories, _failures(rest, changes, detail.rows)]).strip()

    for section in (Section.FINDINGS, Section.REGRESSIONS, Section.NOT_JUDGED, Section.NEW):
        yield _section(f"### {section}", told(section))
    if comparison:
        eased = comparison.having(Change.WEAKENED) + comparison.having(Change.REMOVED)
        listing = _table(["Scenario", "Change", "How"], eased, _eased_row, min(detail.rows, 25))
        yield _section("### Weakened or removed", listing)
    if known := sections.get(Section.KNOWN):
        yield folded(f"{Section.KNOWN} ({len(known)})", told(Section.KNOWN))
    yield _skipped(report, detail)
    yield _all_changes(comparison, detail) if comparison else _all_scenarios(report, detail)
    yield folded("Cost and time", _cost_and_time(report, comparison))


def _eased_row(change: ScenarioChange) -> list[str]:
    return [code(change.scenario_id), change.change.label, prose(change.reason, 240)]


def _section(heading: str, body: str) -> str:
    return f"{heading}\n\n{body}" if body else ""


def _story(
    report: Report, finding: Finding, changes: _Changes, context: CommentContext, detail: _Detail
) -> str:
    first = finding.first
    scenario, trial = first.scenario, first.example
    title, fix = first.explanation
    change = changes.get(scenario.scenario_id)
    which = f"{trial_name(trial)} of " if trial else ""
    blocks = [
        f"#### {title}" + (f" · {verdict_label(trial)}" if trial else ""),
        _failures(finding.failures, changes, detail.rows),
        prose(change.reason) if change and change.change is Change.REGRESSED else "",
        f"**{which}{code(scenario.scenario_id)}:** {prose(first.reason, 900)}",
    ]
    if trial and trial.quote and trial.quote not in first.reason:
        blocks.append(f"> {prose(trial.quote)}")
    if trial and trial.timeline:
        blocks.append(fence(timeline_lines(trial, detail.steps)))
    if first.error_line:
        blocks.append(f"**Standard error:** {code(first.error_line, 300)}")
    if fix:
        blocks.append(f"**Fix:** {prose(fix)}")
    blocks += [f"Also, in {code(name)}: {prose(advice)}" for name, advice in finding.also]
    if trial and trial.settle:
        blocks.append(fence([plain(trial.settle)], "yaml"))
    command = replay_command(report.run, scenario, trial, context.folder)
    where = f" in {code(folder)}" if (folder := report.run.working_directory) else ""
    replays = trial is not None and has_bundle(trial)
    if replays and (artifact := link("the full report", context.artifact_url)):
        where += f", with {artifact} unpacked as {code(str(context.folder))}"
    verb = "Replay" if replays else "Run it"
    blocks += [f"**{verb}**{where}:" if where else f"**{verb}:**", fence([command], "sh")]
    return _joined(blocks).strip()


def _failures(failures: Sequence[Failure], changes: _Changes, most: int) -> str:
    def row(failure: Failure) -> list[str]:
        scenario = failure.scenario
        mode = f" (timeouts: {scenario.timeout_mode})" if scenario.timeout_mode else ""
        cells = [code(scenario.scenario_id) + mode, verdict_label(failure.example)]
        if change := changes.get(scenario.scenario_id):
            cells += [_change_label(change), pass_rate(change.base)]
        return [*cells, pass_rate(scenario)]

    header = ["Scenario", "Verdict", *(["Change", "Base", "Head"] if changes else ["Result"])]
    return _table(header, failures, row, most)


def _change_label(change: ScenarioChange) -> str:
    return change.change.label + (", possibly chance" if change.could_be_chance else "")


def _skipped(report: Report, detail: _Detail) -> str:
    def row(scenario: ScenarioReport) -> list[str]:
        return [code(scenario.scenario_id), prose(scenario.gate.reason, 240)]

    skipped = [each for each in report.scenarios if each.skipped is not None]
    listing = _table(["Scenario", "Why"], skipped, row, detail.rows)
    return folded(f"Skipped ({len(skipped)})", listing) if skipped else ""


def _all_scenarios(report: Report, detail: _Detail) -> str:
    def row(scenario: ScenarioReport) -> list[str]:
        return [code(scenario.scenario_id), pass_rate(scenario), _gate(scenario)]

    header = ["Scenario", "Result (95% interval)", "Gate"]
    listed = sorted(report.scenarios, key=lambda each: (each.gate.passed, each.pass_rate))
    return folded("All scenarios", _table(header, listed, row, detail.other_rows)) if listed else ""


def _all_changes(comparison: Comparison, detail: _Detail) -> str:
    def row(change: ScenarioChange) -> list[str]:
        rates = pass_rate(change.base), pass_rate(change.head)
        return [code(change.scenario_id), _change_label(change), *rates, _gate(change.head)]

    header = ["Scenario", "Change", "Base (95% interval)", "Head (95% interval)", "Gate"]
    listed = [each for change in Change for each in comparison.having(change)]
    title = f"All scenarios: {', '.join(comparison.counts(*Change))}"
    return folded(title, _table(header, listed, row, detail.other_rows)) if listed else ""


def _gate(scenario: ScenarioReport | None) -> str:
    if scenario is None or scenario.status is Status.SKIPPED:
        return ""
    which = replayed(scenario)
    return _ICONS[scenario.gate.exit_code] + (f" replayed: {which}" if which else "")


def _table(
    header: list[str], items: Sequence[_T], row: Callable[[_T], list[str]], most: int
) -> str:
    blocks = [table(header, map(row, items[:most]))] if items[:most] else []
    if len(items) > most:
        blocks.append(f"{count(len(items) - most, 'more scenario')} in the full report.")
    return "\n\n".join(blocks)


def _cost_and_time(report: Report, comparison: Comparison | None) -> str:
    sides = {"Base": comparison.base, "Head": report} if comparison else {"This run": report}
    rows = [
        [
            label,
            code(cost(side)),
            run_time(side),
            duration(side.cost.avg_latency_ms),
            code(side.run.commit[:12]) if side.run.commit else "",
        ]
        for label, side in sides.items()
    ]
    run = report.run
    settings = (
        f"Isolation: {run.isolation}. Seed: {code(run.seed, 40)}. Pass rate needed: "
        f"{run.pass_rate:g}. Critical trials tolerated: {run.critical_tolerance}."
    )
    return f"{table(['', 'Model cost', 'Run time', 'Mean trial', 'Commit'], rows)}\n\n{settings}"
