"""`--upstream`: a service, as a rule a model, whose calls pass through and are no effects."""

import asyncio
import itertools
import os
import re
import time
from collections.abc import Mapping, Sequence

import aiohttp
from aiohttp import web
from yarl import URL

from gate.core.errors import UsageError
from gate.core.recorder import Recorder
from gate.core.trace import Error, ModelRequest, ModelResponse
from gate.proxy.model.keys import DUMMY_ANTHROPIC_KEY, DUMMY_OPENAI_KEY

PREFIX = "/upstream/"
UPSTREAM_API = "upstream"
"""The `api` of such a call in a trace."""

_FIRST_ID = 1_000_001
"""Clear of the ids that the model proxy gives its own requests."""
_OF_ONE_HOP = ("host", "connection", "keep-alive", "transfer-encoding", "content-length", "expect")
_REAL_KEYS = {DUMMY_ANTHROPIC_KEY: "ANTHROPIC_API_KEY", DUMMY_OPENAI_KEY: "OPENAI_API_KEY"}
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10)


class Upstreams:
    """A run's services by name, and the pace that all its trials share. Raises `UsageError`."""

    def __init__(self, flags: Sequence[str] = (), per_minute: float = 0) -> None:
        self.urls = dict(map(_parse, flags))
        self._gap_s = 60 / per_minute if per_minute else 0
        self._next_at = 0.0

    def variables(self, origin: str) -> dict[str, str]:
        return {
            f"CRASHTEST_UPSTREAM_{name.upper().replace('-', '_')}_URL": f"{origin}{PREFIX}{name}"
            for name in self.urls
        }

    def book_turn(self) -> float:
        """How long the next request must wait, in seconds."""
        now = time.monotonic()
        turn = max(now, self._next_at)
        self._next_at = turn + self._gap_s
        return turn - now


class Passthrough:
    """One trial's calls. The trace gets their order, and neither their content nor their keys."""

    def __init__(self, upstreams: Upstreams, recorder: Recorder) -> None:
        self.waited_s = 0.0
        self.upstreams = upstreams
        self._recorder = recorder
        self._ids = itertools.count(_FIRST_ID)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        name, slash, path = request.rel_url.raw_path.removeprefix(PREFIX).partition("/")
        if name not in self.upstreams.urls:
            return web.json_response({"error": "No --upstream has this name."}, status=404)
        query = request.rel_url.raw_query_string
        url = f"{self.upstreams.urls[name]}{slash}{path}{'?' if query else ''}{query}"
        body = await request.read()
        wait_s = self.upstreams.book_turn()
        self.waited_s += wait_s
        await asyncio.sleep(wait_s)
        number = next(self._ids)
        self._recorder.record(ModelRequest(id=number, api=UPSTREAM_API, model=name))
        try:
            return await self._relay(request, URL(url, encoded=True), body, number)
        except ConnectionResetError as error:
            # The agent has gone, unless the same error came from the far side.
            if request.transport is None or request.transport.is_closing():
                return web.Response()
            return self._fail(request, name, error)
        except (aiohttp.ClientError, TimeoutError) as error:
            return self._fail(request, name, error)

    async def _relay(
        self, request: web.BaseRequest, url: URL, body: bytes, number: int
    ) -> web.StreamResponse:
        # The listener has already unpacked the body.
        sent = _passed_on(request.headers, "content-encoding")
        headers = [(name, _with_real_key(value)) for name, value in sent]
        async with (
            aiohttp.ClientSession(
                timeout=_TIMEOUT,
                auto_decompress=False,
                skip_auto_headers=("Accept-Encoding", "Content-Type"),
                trust_env=url.host not in ("127.0.0.1", "localhost", "::1"),
            ) as session,
            session.request(
                request.method, url, data=body or None, headers=headers, allow_redirects=False
            ) as reply,
        ):
            self._recorder.record(ModelResponse(id=number, status=reply.status, cost_usd=None))
            response = web.StreamResponse(status=reply.status, headers=_passed_on(reply.headers))
            response.content_length = reply.content_length
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                await response.write(chunk)
            return response

    def _fail(self, request: web.BaseRequest, name: str, error: Exception) -> web.Response:
        host = URL(self.upstreams.urls[name]).host_port_subcomponent
        message = f"--upstream {name}: {host} did not answer ({type(error).__name__})."
        self._recorder.record(Error(source="provider", message=f"{message} Check its address."))
        if request.transport:
            request.transport.abort()
        return web.Response(status=502)


def _parse(flag: str) -> tuple[str, str]:
    found = re.fullmatch(r"([A-Za-z0-9_-]+)=(https?://\S+)", flag)
    try:
        if found and URL(found[2]).host:
            return found[1], str(URL(found[2])).rstrip("/")
    except ValueError:
        pass
    raise UsageError(f"--upstream takes NAME=URL, as in model=https://host/v1, not {flag!r}.")


def _passed_on(headers: Mapping[str, str], *dropped: str) -> list[tuple[str, str]]:
    return [pair for pair in headers.items() if pair[0].lower() not in (*_OF_ONE_HOP, *dropped)]


def _with_real_key(value: str) -> str:
    """The agent was given a dummy for its key, and this is where it chose to send that key."""
    for dummy, variable in _REAL_KEYS.items():
        value = value.replace(dummy, os.environ.get(variable, "").strip() or dummy)
    return value
