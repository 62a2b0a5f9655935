"""`--upstream`: a service, as a rule a model, whose calls pass through and are no effects."""

import asyncio
import contextlib
import itertools
import re
import time
from collections.abc import Sequence
from dataclasses import replace

import aiohttp
from aiohttp import web
from yarl import URL

from gate.core.errors import UsageError
from gate.core.http import passed_on
from gate.core.loose import as_object, parse
from gate.core.record import JsonObject
from gate.core.recorder import Recorder
from gate.core.trace import ModelRequest, ModelResponse
from gate.proxy.model.apis.base import Api
from gate.proxy.model.apis.framing import STREAM_TYPES
from gate.proxy.model.budget.meter import Meter
from gate.proxy.model.budget.spending import Bill
from gate.proxy.model.call import ModelCall, Refusal, drop, refused
from gate.proxy.model.providers.credentials import Environ, Key
from gate.proxy.model.providers.table import CHAT, OPENAI, PROVIDERS
from gate.proxy.model.routes import Route, find_route
from gate.proxy.model.stream import StreamReader

PREFIX = "/upstream/"
UPSTREAM_API = "upstream"
"""The `api` of such a call in a trace."""

_FIRST_ID = 1_000_001
"""Clear of the ids that the model proxy gives its own requests."""
_KEYS = [each for provider in PROVIDERS for each in provider.credentials if isinstance(each, Key)]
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

    def __init__(
        self, upstreams: Upstreams, meter: Meter, recorder: Recorder, environ: Environ
    ) -> None:
        self.upstreams = upstreams
        self._meter = meter
        self._recorder = recorder
        self._environ = environ
        self._ids = itertools.count(_FIRST_ID)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        name, slash, path = request.rel_url.raw_path.removeprefix(PREFIX).partition("/")
        if name not in self.upstreams.urls:
            return web.json_response({"error": "No --upstream has this name."}, status=404)
        query = self._with_real_key(request.rel_url.raw_query_string)
        url = URL(
            f"{self.upstreams.urls[name]}{slash}{path}{'?' if query else ''}{query}", encoded=True
        )
        bill = Bill(_as_model_call(name, request, url, await request.read()))
        with self._meter.waiting.running():
            await asyncio.sleep(self.upstreams.book_turn())
        number = next(self._ids)
        self._recorder.record(ModelRequest(id=number, api=UPSTREAM_API, model=name))
        response = web.StreamResponse()
        try:
            async with self._meter.metering(bill):
                last = await self._relay(request, url, bill, response)
        except Refusal as refusal:
            self._meter.report(refusal)
            if not response.prepared:
                return refused(bill.call.api, refusal).response()
            drop(request)
        except (aiohttp.ClientError, ConnectionResetError) as error:
            # The same errors come when it is the agent that has gone.
            if request.transport and not request.transport.is_closing():
                cause = f"{url.host_port_subcomponent} did not answer ({type(error).__name__})"
                message = f"--upstream {name}: {cause}. Check its address."
                self._meter.report(Refusal(502, message, "provider"))
                request.transport.abort()
        else:
            self._recorder.record(
                ModelResponse(id=number, status=response.status, cost_usd=bill.cost_usd)
            )
            await response.write(last)
        return response

    async def _relay(
        self, request: web.BaseRequest, url: URL, bill: Bill, response: web.StreamResponse
    ) -> bytes:
        """Pass the reply on as it comes. Gives the bytes that would end it, to be sent last."""
        # The listener has already unpacked the request, and a packed reply would hide its usage.
        sent = passed_on(request.headers, "host", "content-encoding", "accept-encoding")
        headers = [(name, self._with_real_key(value)) for name, value in sent]
        bill.due = True
        async with (
            aiohttp.ClientSession(
                timeout=_TIMEOUT,
                auto_decompress=False,
                skip_auto_headers=("Accept-Encoding", "Content-Type"),
                trust_env=url.host not in ("127.0.0.1", "localhost", "::1"),
            ) as session,
            session.request(
                request.method,
                url,
                data=bill.call.raw or None,
                headers=headers,
                allow_redirects=False,
            ) as reply,
        ):
            bill.due = reply.ok
            response.set_status(reply.status)
            response.headers.extend(passed_on(reply.headers))
            if not reply.ok:
                error = self._with_dummy_key(await reply.read())
                await response.prepare(request)
                return error
            response.content_length = reply.content_length
            await response.prepare(request)
            wire = bytearray()
            try:
                async for chunk in reply.content.iter_any():
                    wire += chunk
                    if len(wire) == reply.content_length:
                        return chunk
                    await response.write(chunk)
            finally:
                bill.reply = _body(bill.call.api, reply.content_type, bytes(wire))
            return b""

    def _with_real_key(self, value: str) -> str:
        """The agent was given a dummy for its key, and this is where it chose to send that key."""
        for key in _KEYS:
            value = value.replace(key.dummy, self._environ.get(key.variable, key.dummy))
        return value

    def _with_dummy_key(self, error: bytes) -> bytes:
        """An error may quote the key that it was sent."""
        for key in _KEYS:
            error = error.replace(
                self._environ.get(key.variable, key.dummy).encode(), key.dummy.encode()
            )
        return error


def _as_model_call(name: str, request: web.BaseRequest, url: URL, raw: bytes) -> ModelCall:
    """By the end of its path. A POST to any other path counts as a chat with the model `name`."""
    method, parts, posts = request.method, url.raw_path.split("/"), request.method == "POST"
    ends = ("/".join(parts[start:]) for start in range(len(parts)))
    routes = filter(None, (find_route(method, end, {}) for end in ends))
    route = next(routes, Route(OPENAI, CHAT, method, url.raw_path, posts, posts, {}))
    call = ModelCall(route, "", {}, raw, as_object(parse(raw)))
    return call if call.model else replace(call, body={**call.body, "model": name})


def _body(api: Api, content_type: str, wire: bytes) -> JsonObject:
    if content_type not in STREAM_TYPES:
        return as_object(parse(wire))
    reader = StreamReader(api, lambda value: value)
    with contextlib.suppress(ValueError):
        reader.feed(wire)
    return reader.body()


def _parse(flag: str) -> tuple[str, str]:
    found = re.fullmatch(r"([A-Za-z0-9_-]+)=(https?://\S+)", flag)
    try:
        if found and URL(found[2]).host:
            return found[1], str(URL(found[2])).rstrip("/")
    except ValueError:
        pass
    raise UsageError(f"--upstream takes NAME=URL, as in model=https://host/v1, not {flag!r}.")
