"""`chaosline run`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from gate.cli.common import Format, Output, note, show, show_json
from gate.cli.loading import aiohttp_meanwhile, no_collecting
from gate.cli.options import Agent, Given, takes_settings
from gate.core.errors import UsageError
from gate.settings import LiveSettings, RunSettings, read_values


def _show_tools(wanted: bool) -> None:
    if wanted:
        from gate.control.live.definitions import TOOLS

        show_json({"tools": TOOLS})
        raise Exit


@takes_settings("run")
@takes_settings("run", holder=LiveSettings, into="live")
def run(
    *,
    agent: Agent = None,
    given: Given,
    file: Annotated[list[Path] | None, Option(help="A scenario's file. Repeatable.")] = None,
    tier: Annotated[
        Literal["smoke", "full", "critical"] | None,
        Option(help="The tag to run when nothing else is selected. smoke means 3 trials."),
    ] = None,
    live: Given,
    ai_help: Annotated[
        bool,
        Option("--ai-help", is_eager=True, callback=_show_tools, help="Print the tools of --mcp."),
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="Under `mcp serve`: run commands that are not configured.")
    ] = False,
    allow_target: Annotated[
        bool, Option("--allow-target", help="Under `mcp serve`: aim at others' servers.")
    ] = False,
    output: Output = Format.TEXT,
) -> None:
    """Test an agent on a task or on scenarios. Exits 0 if it passed, 1 if not, 2 if unjudged."""
    with no_collecting():
        with aiohttp_meanwhile():
            from gate.api.select import selected, selects_any
        from gate.api.run import run_scenarios
        from gate.api.watchdog import Watchdog
        from gate.cli.progress import progress
        from gate.control.assistant.consent import check_guard
        from gate.control.live.options import WatchOptions
        from gate.report.terminal import summary
        from gate.runner.observer import Observers

    given["scenarios"] = [*given.get("scenarios", ()), *map(_scenario_file, file or ())]
    if tier and not (given["scenarios"] or given.get("tasks")):
        given.setdefault("tags", tier)
    if tier == "smoke":
        given.setdefault("trials", 3)
    settings = RunSettings.of(agent, **given)
    watching = WatchOptions.of(LiveSettings(**read_values(LiveSettings, live)))
    if not selects_any(settings):
        raise UsageError(
            "No scenario is selected. Give --task TEXT, --tag smoke, --world NAME or "
            "--scenario ID; `chaosline list` shows them."
        )
    scenarios = selected(settings)
    check_guard(settings, scenarios, yes=yes, allow_target=allow_target)

    watchdog = Watchdog(note)
    observer = progress(watchdog)
    if watching.wanted:
        from gate.control.live.watch import Watch

        observer = Observers(Watch(watching, scenarios, settings, watchdog, note), observer)
    report = run_scenarios(scenarios, settings, report_dir=settings.report_dir, observer=observer)
    if output is Format.JSON:
        show_json(report.to_json())
    else:
        show(summary(report))
    raise Exit(report.exit_code)


def _scenario_file(path: Path) -> str:
    if not path.is_file():
        raise UsageError(f"--file: there is no file {path}. For an id, use --scenario.")
    return str(path)
