"""`report.html`: one file that needs no network, and reads without its script."""

import base64
import hashlib
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from gate.core.results import TrialResult
from gate.report import advice, text
from gate.report.check import decide_check
from gate.report.commands import replay_command
from gate.report.comment import CommentContext
from gate.report.compare import Change, Comparison, ScenarioChange
from gate.report.decide import run_gap
from gate.report.grid import Tile, lay_out
from gate.report.model import Report, ScenarioReport, Status, severity
from gate.report.stats import interval

if TYPE_CHECKING:
    from jinja2 import Environment

_MOST_OPEN = 5
_LAST_DATE_MS = 253_402_300_799_000


@dataclass(frozen=True)
class _Entry:
    """A scenario's part of the page."""

    anchor: str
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

    @property
    def witness(self) -> TrialResult | None:
        return self.change.witness if self.change else self.scenario.witness

    @property
    def rank(self) -> tuple[bool, bool, int, int]:
        kind = list(Change).index(self.change.change) if self.change else 0
        worst = severity(self.witness.verdict) if self.witness else 99
        return not self.regressed, not self.failing, kind, worst

    @property
    def tile(self) -> Tile:
        label = "gone" if self.removed else text.tally(self.scenario)
        return Tile(self.scenario, self.anchor, self.status, label, self.regressed)


@cache
def environment() -> "Environment":
    """The templates, with their filters. Every value is escaped, and made `plain` first."""
    import jinja2
    from markupsafe import Markup

    def printable(value: object) -> object:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return text.plain(str(value), 2000) if is_text else value

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gate.report"),
        autoescape=True,
        finalize=printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    figures = (text.money, text.duration, text.percent, text.tally)
    summaries = (text.score, text.totals, text.cost, text.run_time)
    for helper in (*figures, *summaries, advice.step_label, advice.trial_name, advice.shown_steps):
        templates.filters[helper.__name__] = helper
    templates.filters["verbatim"] = Markup.escape
    templates.globals |= {"interval": interval, "replay_command": replay_command}
    return templates


def compile_ahead() -> None:
    """Compile the page's templates on a thread, while the trials leave this process idle."""

    def compile_all() -> None:
        templates = environment()
        for name in templates.list_templates(extensions=["html"]):
            templates.get_template(name)

    threading.Thread(target=compile_all, daemon=True).start()


@cache
def asset(name: str) -> str:
    """`report.css` or `report.js`."""
    return (files("gate.report") / "templates" / name).read_text(encoding="utf-8")


def render_page(report: Report, comparison: Comparison | None, context: CommentContext) -> str:
    entries = _entries(report, comparison)
    style, script = asset("report.css"), asset("report.js")
    made = datetime.fromtimestamp(min(max(report.generated_at, 0), _LAST_DATE_MS) / 1000, UTC)
    gap = run_gap(report.scenarios, report.run)
    notes = [gap, text.steering(report), context.base_note, *context.notes]
    template = environment().get_template("report.html")
    return template.render(
        report=report,
        comparison=comparison,
        name=context.name,
        notes=list(filter(None, notes)),
        check=decide_check(report, comparison, context.fail_on),
        entries=entries,
        opened={entry.anchor for entry in entries[:_MOST_OPEN] if entry.failing},
        layout=lay_out(entry.tile for entry in entries),
        statuses=list(Status),
        changes=[change for change in Change if comparison and comparison.having(change)],
        made=f"{made:%Y-%m-%d %H:%M} UTC",
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _entries(report: Report, comparison: Comparison | None) -> list[_Entry]:
    pairs: list[tuple[ScenarioReport | None, ScenarioChange | None]]
    if comparison:
        pairs = [(change.head or change.base, change) for change in comparison.scenarios]
    else:
        pairs = [(scenario, None) for scenario in report.scenarios]
    entries = [_Entry(f"s{n}", each, change) for n, (each, change) in enumerate(pairs) if each]
    return sorted(entries, key=lambda entry: entry.rank)


def _hash(source: str) -> str:
    """For the content security policy, which lets only our own style and script run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
