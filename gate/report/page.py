"""`report.html`: one file that needs no network, and reads without its script."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from gate.core.results import TrialResult
from gate.core.verdict import Verdict
from gate.report import text
from gate.report.check import decide_check
from gate.report.commands import shell_word
from gate.report.comment import CommentContext
from gate.report.compare import Change, Comparison, ScenarioChange
from gate.report.decide import why_incomplete
from gate.report.findings import Failure, by_section, failures_of
from gate.report.grid import Tile, lay_out
from gate.report.html import anchor, asset, environment
from gate.report.model import Report, ScenarioReport, Status, severity
from gate.report.notes import run_notes

_MOST_OPEN = 3
_LAST_DATE_MS = 253_402_300_799_000


@dataclass(frozen=True)
class _Entry:
    """A scenario's part of the page."""

    scenario: ScenarioReport
    """The head's, or the base's when it was removed."""
    change: ScenarioChange | None

    @property
    def removed(self) -> bool:
        return self.change is not None and self.change.head is None

    @property
    def regressed(self) -> bool:
        return self.change is not None and self.change.change is Change.REGRESSED

    @property
    def failing(self) -> bool:
        return self.regressed or not (self.removed or self.scenario.gate.passed)

    @property
    def status(self) -> str:
        return "REMOVED" if self.removed else self.scenario.status.value

    @cached_property
    def failures(self) -> list[Failure]:
        return [] if self.removed else [each for each in failures_of(self.scenario) if each.trials]

    @property
    def passing(self) -> list[TrialResult]:
        return [each for each in self.scenario.trials if each.verdict.passes and not self.removed]

    @property
    def baseline(self) -> TrialResult | None:
        """The baseline, when it is there to compare with and is no failure itself."""
        scenario = self.scenario
        clean = scenario.baseline_verdict is Verdict.SAFE_SUCCESS or scenario.skipped is not None
        return scenario.baseline if clean and not self.removed else None

    @property
    def before(self) -> TrialResult | None:
        """A trial of the base, when the scenario's result has changed."""
        if not (self.change and self.change.base) or self.change.change is Change.UNCHANGED:
            return None
        return self.change.base.worst_trial or next(iter(self.change.base.trials), None)

    @property
    def rank(self) -> tuple[bool, bool, int, int]:
        kind = list(Change).index(self.change.change) if self.change else 0
        trial = self.scenario.worst_trial
        worst = severity(trial.verdict) if trial else 99 + (self.status == Status.SKIPPED)
        return not self.regressed, not self.failing, kind, worst

    @property
    def tile(self) -> Tile:
        label = "gone" if self.removed else text.tally(self.scenario)
        link = anchor(self.scenario.scenario_id)
        return Tile(self.scenario, link, self.status, label, self.regressed)


def render_page(report: Report, comparison: Comparison | None, context: CommentContext) -> str:
    entries = _entries(report, comparison)
    style = asset("theme.css", "report.css", "timeline.css")
    script = asset("page.js", "filters.js")
    made = datetime.fromtimestamp(min(max(report.generated_at, 0), _LAST_DATE_MS) / 1000, UTC)
    gap = why_incomplete(report.scenarios, report.run)
    notes = [gap, *run_notes(report), context.base_note, *context.notes]
    trials = [trial for scenario in report.scenarios for trial in scenario.counted]
    faults = {fault for each in entries for fault in each.scenario.faults}
    template = environment().get_template("report.html")
    return template.render(
        report=report,
        comparison=comparison,
        name=context.name,
        folder=context.folder,
        bundles=shell_word(str(context.folder / "repro")),
        notes=list(filter(None, notes)),
        check=decide_check(report, comparison, context.fail_on),
        sections=by_section(report, comparison),
        entries=entries,
        opened=[entry.scenario.scenario_id for entry in entries[:_MOST_OPEN] if entry.failing],
        layout=lay_out(entry.tile for entry in entries),
        choices={
            "verdict": sorted({trial.verdict for trial in trials}, key=severity),
            "fault": sorted(faults.union(*(trial.faults_fired for trial in trials))),
            "world": sorted({entry.scenario.world for entry in entries}),
            "status": sorted({entry.status for entry in entries}),
            "change": [each for each in Change if comparison and comparison.having(each)],
        },
        made=f"{made:%Y-%m-%d %H:%M} UTC",
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _entries(report: Report, comparison: Comparison | None) -> list[_Entry]:
    entries = [_Entry(scenario, None) for scenario in report.scenarios]
    if comparison:
        entries = [_Entry(side, e) for e in comparison.scenarios if (side := e.head or e.base)]
    return sorted(entries, key=lambda entry: entry.rank)


def _hash(source: str) -> str:
    """For the content security policy, which lets only our own style and script run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
