"""The pull request comment, which is also the job summary and `report.md`."""

from collections.abc import Iterator
from dataclasses import dataclass

from gate.core.results import TrialResult
from gate.report.advice import (
    narrowing,
    problem_key,
    timeline_lines,
    trial_name,
    verdict_label,
)
from gate.report.check import FailOn, decide_check
from gate.report.commands import replay_command
from gate.report.compare import Change, Comparison, ScenarioChange
from gate.report.decide import run_gap
from gate.report.markdown import code, fence, folded, link, prose, table
from gate.report.model import Report, ScenarioReport, severity
from gate.report.text import cost, count, duration, pass_rate, run_time, score, steering, totals

_ICONS = ("✅", "❌", "⚠️")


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


@dataclass(frozen=True)
class _Detail:
    stories: int
    """How many failing scenarios are told in full, in each section."""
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


@dataclass(frozen=True)
class _Problem:
    scenario: ScenarioReport
    change: ScenarioChange | None = None

    @property
    def trial(self) -> TrialResult | None:
        return self.change.witness if self.change else self.scenario.witness

    @property
    def rank(self) -> tuple[bool, int]:
        trial = self.trial
        return self.scenario.gate.exit_code == 2, severity(trial.verdict) if trial else 99


def render_comment(
    report: Report, comparison: Comparison | None, context: CommentContext, limit: int = 65_000
) -> str:
    """Markdown of at most `limit` bytes of UTF-8, and so of at most `limit` characters.

    Detail is dropped until it fits, the result last of all. The headline is `decide_check`'s.
    """
    opening = list(filter(None, _opening(report, comparison, context)))
    for detail in _LEVELS:
        text = _joined([*opening, *_body(report, comparison, detail)])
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
    if gap := run_gap(report.scenarios, report.run):
        yield prose(gap)
    yield steering(report)
    yield prose(context.base_note)
    # A world that the agent could handle on the base is to be mended, not dropped.
    if not (comparison and comparison.regressions):
        yield prose(narrowing(report))
    if context.fail_on == "regression" and comparison is None:
        yield "With no base to compare with, `fail-on: regression` fails on any finding."
    elif check.passed and not report.gate.passed:
        yield "The check passes because `fail-on` is `regression`. The failures below still stand."
    yield from (f"> {prose(note)}" for note in context.notes[:20] if note.strip())


def _body(report: Report, comparison: Comparison | None, detail: _Detail) -> Iterator[str]:
    if comparison is None:
        failing = [_Problem(each) for each in report.scenarios if not each.gate.passed]
        yield _section("### Findings", _problems(report, failing, detail))
    else:
        yield from _changes(report, comparison, detail)
    yield _all_scenarios(report, comparison, detail)
    yield folded("Cost and time", _cost_and_time(report, comparison))


def _changes(report: Report, comparison: Comparison, detail: _Detail) -> Iterator[str]:
    def told(changes: tuple[ScenarioChange, ...]) -> str:
        return _problems(report, [_Problem(e.head, e) for e in changes if e.head], detail)

    yield _section("### Regressions", told(comparison.regressions))
    yield _section("### New scenarios that do not pass", told(comparison.new_failures))
    eased = comparison.having(Change.WEAKENED) + comparison.having(Change.REMOVED)
    rows = [[code(e.scenario_id), e.change.label, prose(e.reason, 240)] for e in eased[:2000]]
    listing = _table(["Scenario", "Change", "How"], rows, min(detail.rows, 25), len(eased))
    yield _section("### Weakened or removed", listing)
    known = comparison.having(Change.STILL_FAILING) + tuple(
        each for each in eased if each.head and not each.head.gate.passed
    )
    if known:
        yield folded(f"Still failing ({len(known)})", told(known))


def _section(heading: str, body: str) -> str:
    return f"{heading}\n\n{body}" if body else ""


def _problems(report: Report, problems: list[_Problem], detail: _Detail) -> str:
    """The worst few in full, no story twice, and the rest in a table."""
    problems = sorted(problems, key=lambda problem: problem.rank)
    told: dict[object, str] = {}
    rest = []
    for problem in problems:
        if (key := problem_key(problem.scenario)) in told or len(told) == detail.stories:
            rest.append(problem)
        else:
            told[key] = _story(report, problem, detail.steps)
    rows = [
        [code(each.scenario.scenario_id), pass_rate(each.scenario), verdict_label(each.trial)]
        for each in rest[: detail.rows]
    ]
    listing = _table(["Scenario", "Result", "Verdict"], rows, detail.rows, len(rest))
    return "\n\n".join(filter(None, [*told.values(), listing]))


def _story(report: Report, problem: _Problem, steps: int) -> str:
    scenario, change, trial = problem.scenario, problem.change, problem.trial
    rates = pass_rate(scenario)
    if change and change.base:
        rates = f"Base {pass_rate(change.base)} → head {rates}"
    mode = f" · timeouts: {scenario.timeout_mode}" if scenario.timeout_mode else ""
    regressed = change.reason if change and change.change is Change.REGRESSED else ""
    shown = "" if regressed and scenario.gate.exit_code != 2 else scenario.gate.reason
    blocks = [
        f"#### {code(scenario.scenario_id)} · {verdict_label(trial)}",
        f"{rates}{mode}. {prose(f'{regressed} {shown}', 900)}",
    ]
    if trial and trial.reason not in shown:
        blocks.append(f"**{trial_name(trial)}:** {prose(trial.reason)}")
    if trial and trial.timeline:
        blocks.append(fence(timeline_lines(trial, steps)))
    if scenario.error_line:
        blocks.append(f"**Standard error:** {code(scenario.error_line, 300)}")
    if trial and trial.fix:
        blocks.append(f"**Fix:** {prose(trial.fix)}")
    command = replay_command(report.run, scenario, trial)
    where = f" in {code(folder)}" if (folder := report.run.working_directory) else ""
    if command.startswith("chaosline replay"):
        blocks.append(f"**Replay**{where}, with the report's `repro` folder:")
    else:
        blocks.append(f"**Run it**{where}:" if where else "**Run it:**")
    return "\n\n".join([*blocks, fence([command], "sh")])


def _all_scenarios(report: Report, comparison: Comparison | None, detail: _Detail) -> str:
    if comparison is None:
        header = ["Scenario", "Result (95% interval)", "Gate"]
        listed = sorted(report.scenarios, key=lambda each: (each.gate.passed, each.pass_rate))
        rows = [
            [code(each.scenario_id), pass_rate(each), _ICONS[each.gate.exit_code]]
            for each in listed[: detail.other_rows]
        ]
        total, title = len(listed), "All scenarios"
    else:
        header = ["Scenario", "Change", "Base (95% interval)", "Head (95% interval)", "Gate"]
        changes = [each for change in Change for each in comparison.having(change)]
        rows = [
            [
                code(each.scenario_id),
                each.change.label + (", possibly chance" if each.could_be_chance else ""),
                pass_rate(each.base),
                pass_rate(each.head),
                _ICONS[each.head.gate.exit_code] if each.head else "",
            ]
            for each in changes[: detail.other_rows]
        ]
        counts = [f"{len(found)} {c.label}" for c in Change if (found := comparison.having(c))]
        total, title = len(changes), f"All scenarios: {', '.join(counts)}"
    return folded(title, _table(header, rows, detail.other_rows, total)) if total else ""


def _table(header: list[str], rows: list[list[str]], most: int, total: int) -> str:
    blocks = [table(header, rows[:most])] if rows[:most] else []
    if total > most:
        blocks.append(f"{count(total - most, 'more scenario')} in the full report.")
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
