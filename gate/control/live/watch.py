"""Opening all that watches a run, and closing it when the run ends."""

import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from gate.api.run import this_shard
from gate.api.watchdog import Watchdog
from gate.control.live import sinks
from gate.control.live.board import Board
from gate.control.live.console import Console
from gate.control.live.listen import listening
from gate.control.live.options import CONTROL_TOKEN, Address, WatchOptions, token
from gate.control.live.stream import Stream
from gate.core.errors import SetupError
from gate.runner.observer import Observers
from gate.runner.scheduler import Scheduler
from gate.scenario.model import Scenario
from gate.settings import RunSettings


@dataclass(frozen=True)
class _Service:
    flag: str
    title: str
    path: str
    routes: list[web.RouteDef]


class Watch(Observers):
    """A listener that cannot open is reported, and the run goes on without it."""

    def __init__(
        self,
        options: WatchOptions,
        scenarios: Sequence[Scenario],
        settings: RunSettings,
        watchdog: Watchdog,
        note: Callable[[str], None],
    ) -> None:
        """`scenarios` are those of every shard."""
        self._options = options
        self._note = note
        self._board = Board(this_shard(scenarios, settings), settings, options.run_id)
        self._stream = Stream(options, watchdog)
        self._console = Console(self._board, watchdog, self._stream, note)
        super().__init__(self._board, self._stream)

    @asynccontextmanager
    async def watching(self, scheduler: Scheduler) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(self._count_losses)
            await stack.enter_async_context(super().watching(scheduler))
            await self._open_sinks(stack)
            # Readers are told that the run is over before their listeners close.
            async with AsyncExitStack() as on_run_end:
                on_run_end.callback(lambda: self._stream.end(self._console.status()))
                self._stream.emit("run_start", self._console.plan())
                for address, services in self._services(on_run_end):
                    await self._listen(stack, address, services)
                yield

    async def _open_sinks(self, stack: AsyncExitStack) -> None:
        path, url = self._options.stream_file, self._options.stream_push
        senders = {
            "--stream-file": sinks.file_sender(path) if path else None,
            "--stream-push": sinks.push_sender(url) if url else None,
        }
        for flag, sender in senders.items():
            if sender:
                send = await stack.enter_async_context(sender)
                await stack.enter_async_context(sinks.feeding(self._stream, flag, send))

    def _services(self, on_run_end: AsyncExitStack) -> list[tuple[Address, list[_Service]]]:
        """Services that were given one address share its listener."""
        options = self._options
        found: defaultdict[Address, list[_Service]] = defaultdict(list)
        if options.web:
            from gate.control.live.page import Page

            page = Page(self._console)
            on_run_end.callback(page.end)
            found[options.web].append(_Service("--web", "live view", "/", page.routes()))
        if options.mcp:
            from gate.control.live.mcp_http import McpEndpoint

            handle = McpEndpoint(self._console).handle
            routes = [web.route("*", path, handle) for path in ("/mcp", "/mcp/")]
            found[options.mcp].append(_Service("--mcp", "mcp server", "/mcp", routes))
        if pull := options.stream_pull:
            paths = ["/events"] if pull == options.web else ["/events", "/"]
            routes = [web.get(path, partial(sinks.pull, self._stream)) for path in paths]
            found[pull].append(_Service("--stream-pull", "event stream", "/events", routes))
        return list(found.items())

    async def _listen(
        self, stack: AsyncExitStack, address: Address, services: list[_Service]
    ) -> None:
        routes = [route for service in services for route in service.routes]
        try:
            origin = await stack.enter_async_context(listening(address, routes))
        except SetupError as error:
            flags = " and ".join(service.flag for service in services)
            advice = "The run goes on without it. Give another port, or 0 for a free one."
            self._note(f"Error: {flags} {error}. {advice}")
            return
        for service in services:
            self._note(f"{service.title}: {origin}{service.path}")
        if token(CONTROL_TOKEN):
            self._note(f"Each request to {origin} needs the token from {CONTROL_TOKEN}.")
        elif address == self._options.web and self._options.open_browser:
            _open_browser(f"{origin}/")

    def _count_losses(self) -> None:
        if self._stream.dropped:
            self._note(f"The stream dropped {self._stream.dropped} events in all.")


def _open_browser(url: str) -> None:
    """In a process of its own, since a browser may print, or not return."""
    desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if os.environ.get("BROWSER") or (desktop and not os.environ.get("CI")):
        null = subprocess.DEVNULL
        with suppress(OSError):
            command = [sys.executable, "-I", "-m", "webbrowser", "-t", url]
            subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)
