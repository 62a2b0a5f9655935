"""The flags of `run` that watch and steer it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from gate.cli.common import note, show_json

if TYPE_CHECKING:
    from gate.control.live.options import WatchOptions
    from gate.runner.observer import Observer
    from gate.scenario.model import Scenario
    from gate.settings import RunSettings


def _show_tools(wanted: bool) -> None:
    if wanted:
        from gate.control.live.definitions import TOOLS

        show_json({"tools": TOOLS})
        raise Exit


Web = Annotated[str | None, Option("--web", metavar="ADDR", help="Serve the live page here.")]
Live = Annotated[
    bool | None, Option("--live/--no-live", help="Serve the live page on a free port, or never.")
]
NoOpen = Annotated[bool, Option("--no-open", help="Do not open the live page in a browser.")]
Mcp = Annotated[
    str | None, Option("--mcp", metavar="ADDR", help="Serve MCP tools that steer the run, at /mcp.")
]
AiHelp = Annotated[
    bool, Option("--ai-help", is_eager=True, callback=_show_tools, help="Print those tools.")
]
StreamFile = Annotated[Path | None, Option("--stream-file", help="Append events to this file.")]
StreamPush = Annotated[
    str | None,
    Option("--stream-push", metavar="URL", help="POST events here. [env: CHAOSLINE_STREAM_TOKEN]"),
]
StreamPull = Annotated[
    str | None, Option("--stream-pull", metavar="ADDR", help="Serve events here, at /events.")
]
RunId = Annotated[str | None, Option("--run-id", help="Marks each event. [default: random]")]
Labels = Annotated[
    list[str] | None, Option("--labels", metavar="NAME=VALUE,...", help="Mark each event.")
]


def watch_options(
    *,
    web: str | None,
    live: bool | None,
    no_open: bool,
    mcp: str | None,
    stream_file: Path | None,
    stream_push: str | None,
    stream_pull: str | None,
    run_id: str | None,
    labels: list[str] | None,
) -> "WatchOptions":
    from gate.control.live import options

    page = options.parse_address("--web", "0" if live and web is None else web)
    chosen = options.WatchOptions(
        web=None if live is False else page,
        open_browser=not no_open,
        mcp=options.parse_address("--mcp", mcp),
        stream_file=stream_file,
        stream_push=options.parse_push_url(stream_push),
        stream_pull=options.parse_address("--stream-pull", stream_pull),
        labels=options.parse_labels(labels or ()),
    )
    return replace(chosen, run_id=run_id) if run_id else chosen


def observer(
    options: "WatchOptions", scenarios: "Sequence[Scenario]", settings: "RunSettings"
) -> "Observer":
    """Progress and the watchdog, and whatever `options` ask for."""
    from gate.api.watchdog import Watchdog
    from gate.cli.progress import progress
    from gate.runner.observer import Observers

    watchdog = Watchdog(note)
    if not options.wanted:
        return progress(watchdog)
    from gate.control.live.watch import Watch

    return Observers(Watch(options, scenarios, settings, watchdog, note), progress(watchdog))
