"""The templates and assets that the report and the live page share."""

import re
import threading
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import quote

from gate.core.inert import inert
from gate.report import steps, text
from gate.report.commands import replay_command
from gate.report.findings import contradiction
from gate.report.stats import interval

if TYPE_CHECKING:
    from jinja2 import Environment


def anchor(scenario_id: str, trial_index: int | None = None) -> str:
    """The id of a scenario's or a trial's element. It is the same in every run's page."""
    scenario = f"scenario={quote(scenario_id, errors='replace')}"
    if trial_index is None:
        return scenario
    return f"{scenario},trial={'baseline' if trial_index < 0 else trial_index}"


@cache
def environment() -> "Environment":
    """Every value is escaped. It is made `plain` first, unless it is filtered as `verbatim`."""
    import jinja2
    from markupsafe import Markup, escape

    def printable(value: object) -> object:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return text.plain(str(value), 2000) if is_text else value

    def verbatim(value: str) -> Markup:
        return escape(inert(value))

    def with_code(value: str) -> Markup:
        """Our own messages quote a flag or a command in backticks."""
        safe = str(escape(text.plain(value, 2000)))
        return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", safe))

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gate.report"),
        autoescape=True,
        finalize=printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    figures = (text.money, text.duration, text.percent, text.tally, text.count)
    summaries = (text.score, text.totals, text.cost, text.run_time, text.passed_share)
    trials = (steps.step_label, steps.trial_name, steps.shown_steps, contradiction)
    for helper in (*figures, *summaries, *trials, verbatim, with_code):
        templates.filters[helper.__name__] = helper
    templates.globals |= {"anchor": anchor, "interval": interval, "replay_command": replay_command}
    return templates


def compile_ahead() -> None:
    """Compile the page's templates on a thread, while the trials leave this process idle."""

    def compile_all() -> None:
        templates = environment()
        for name in templates.list_templates(extensions=["html"]):
            templates.get_template(name)

    threading.Thread(target=compile_all, daemon=True).start()


@cache
def asset(*names: str, package: str = "gate.report") -> str:
    """Style sheets or scripts from a package's `templates`, joined."""
    return "".join((files(package) / "templates" / name).read_text("utf-8") for name in names)
