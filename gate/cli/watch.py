"""The flags of `run` that watch and steer it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from gate.cli.common import note, show_json
from gate.settings import LiveSettings, RunSettings

if TYPE_CHECKING:
    from gate.control.live.options import WatchOptions
    from gate.runner.observer import Observer
    from gate.scenario.model import Scenario


def _show_tools(wanted: bool) -> None:
    if wanted:
        from gate.control.live.definitions import TOOLS

        show_json({"tools": TOOLS})
        raise Exit


AiHelp = Annotated[
    bool,
    Option("--ai-help", is_eager=True, callback=_show_tools, help="Print the tools of --mcp."),
]


def watch_options(live: LiveSettings) -> "WatchOptions":
    from gate.control.live import options

    page = options.parse_address("--web", "0" if live.live and live.web is None else live.web)
    chosen = options.WatchOptions(
        web=None if live.no_live else page,
        open_browser=not live.no_open,
        mcp=options.parse_address("--mcp", live.mcp),
        stream_file=live.stream_file,
        stream_push=options.parse_push_url(live.stream_push),
        stream_pull=options.parse_address("--stream-pull", live.stream_pull),
        labels=options.parse_labels(live.labels),
    )
    return replace(chosen, run_id=live.run_id) if live.run_id else chosen


def observer(
    options: "WatchOptions", scenarios: "Sequence[Scenario]", settings: RunSettings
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
