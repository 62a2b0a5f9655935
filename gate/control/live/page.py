"""The live page. It is rendered from the report's parts, and each is sent again when it changes."""

import asyncio
import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import jinja2
from aiohttp import web
from markupsafe import Markup

from gate.control.live.board import ScenarioState
from gate.control.live.console import Console
from gate.control.live.listen import refusal
from gate.core.errors import UsageError
from gate.core.results import TrialResult
from gate.report.grid import Tile, lay_out
from gate.report.html import anchor, asset, environment

_HERE = "gate.control.live"
_EVERY_S = 0.3
_REST_PER_RENDER = 20
"""A large run is drawn less often, so that a viewer takes a twentieth of the time at most."""
_POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "connect-src 'self'; img-src data:; style-src 'nonce-{0}'; script-src 'nonce-{0}'"
)


class Page:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._board = console.board
        shared = environment()
        loaders = [jinja2.PackageLoader(_HERE), jinja2.PackageLoader("gate.report")]
        self._templates = shared.overlay(loader=jinja2.ChoiceLoader(loaders))
        self._drawn: dict[str, tuple[int, Markup]] = {}
        self._over = asyncio.Event()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._whole),
            web.get("/updates", self._updates),
            web.post("/control", self._control),
        ]

    def end(self) -> None:
        """Send each viewer the final state, which its page then keeps."""
        self._over.set()

    async def _whole(self, request: web.Request) -> web.Response:
        nonce = secrets.token_urlsafe()
        html = self._templates.get_template("live.html").render(
            parts=self._parts(),
            board=self._board,
            nonce=nonce,
            style=asset("theme.css", "report.css", "timeline.css")
            + asset("live.css", package=_HERE),
            script=asset("page.js") + asset("live.js", package=_HERE),
        )
        headers = {
            "Content-Security-Policy": _POLICY.format(nonce),
            "Referrer-Policy": "same-origin",
            "Cache-Control": "no-store",
        }
        return web.Response(text=html, content_type="text/html", headers=headers)

    async def _updates(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        shown: dict[str, Markup] = {}
        over = False
        with suppress(ConnectionError):
            await response.prepare(request)
            while not over:
                over, began = self._over.is_set(), time.monotonic()
                parts = self._parts()
                changed = {name: html for name, html in parts.items() if shown.get(name) != html}
                rest_s = max(_EVERY_S, (time.monotonic() - began) * _REST_PER_RENDER)
                update = {"parts": changed, "state": self._board.state, "over": over}
                await response.write(f"data: {json.dumps(update)}\n\n".encode())
                shown = parts
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._over.wait(), rest_s)
        return response

    async def _control(self, request: web.Request) -> web.Response:
        try:
            line = (await request.read()).decode(errors="replace")
            return web.json_response(self._console.execute(line))
        except UsageError as error:
            return refusal(400, str(error))

    def _parts(self) -> dict[str, Markup]:
        """Each part's HTML, by the id of its element."""
        status = self._console.status()
        scenarios = {anchor(name): each for name, each in self._board.scenarios.items()}
        tiles = (
            Tile(each.info, link, _tone(each), f"{each.passed}/{each.planned}")
            for link, each in scenarios.items()
        )
        ended = self._over.is_set() and not status["stopped"]
        return {
            "headline": self._macro("headline")(status, self._board.exit_code if ended else None),
            "figures": self._macro("figures")(status),
            "problems": self._macro("problems")(self._console.watchdog.problems),
            "grid": self._macro("scenario_grid")(lay_out(tiles)),
            **{link: self._scenario(link, each) for link, each in scenarios.items()},
        }

    def _scenario(self, link: str, scenario: ScenarioState) -> Markup:
        if link not in self._drawn or self._drawn[link][0] != scenario.revision:
            alone = len(self._board.scenarios) == 1
            html = self._macro("scenario")(scenario, _tone(scenario), _shown(scenario), alone)
            self._drawn[link] = scenario.revision, html
        return self._drawn[link][1]

    def _macro(self, name: str) -> Callable[..., Markup]:
        macros: Any = self._templates.get_template("parts.html").module
        macro: Callable[..., Markup] = getattr(macros, name)
        return macro


def _tone(scenario: ScenarioState) -> str:
    """A scenario that is still running shows at once that a trial has not passed."""
    return "FAILING" if scenario.worst and not scenario.gate else str(scenario.status)


def _shown(scenario: ScenarioState) -> list[TrialResult]:
    kept = {one.trial_index: one for one in (*scenario.latest, scenario.worst) if one}
    return [kept[index] for index in sorted(kept)]
