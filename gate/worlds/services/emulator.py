"""A team's own emulator of an HTTP service. Its effects are inferred from what it answers."""

import json
import re
from dataclasses import replace
from typing import Any

import aiohttp
from yarl import URL

from gate.core.calls import Call, Result
from gate.core.effects import Basis, Effect
from gate.core.errors import HarnessError
from gate.core.http import KEY, HttpRequest, passed_on
from gate.core.loose import parse
from gate.core.values import is_number, leaves, named_leaves, names_an_id
from gate.worlds import aws
from gate.worlds.actions import json_fields, only_reads
from gate.worlds.base import Delivery, Traits
from gate.worlds.ids import Ids
from gate.worlds.twins.base import Refusal

_UNPACKED_BY_THE_FRONT = ("gzip", "deflate", "br", "zstd")
_TIMEOUT = aiohttp.ClientTimeout(total=120)
_SETS_A_STATE = ("PUT ", "PATCH ", "DELETE ")
_XML_LEAF = re.compile(r"<(\w+)>([^<]+)</")


class Emulator:
    def __init__(self, name: str, port: int, ids: Ids) -> None:
        self._name = name
        self._origin = f"http://127.0.0.1:{port}"
        self._ids = ids
        self._landed: dict[str, Result] = {}
        self._last_put: dict[str, tuple[str, Call]] = {}
        """By address: the effect that stands there, and its call."""
        self._replies: dict[str, Result] = {}
        self._first_reads: dict[str, Result] = {}

    def traits(self, method: str, route: str) -> Traits:
        return Traits(True) if only_reads(method, route) else Traits(False, KEY, identity=())

    async def deliver(self, call: Call, request: HttpRequest) -> Delivery:
        reply = await self._forward(_as_delivered(call, request))
        if reply.is_error:
            return Delivery(reply)
        if only_reads(request.method, request.route):
            if not self._landed:
                self._first_reads.setdefault(aws.signature(call), reply)
            return Delivery(reply)
        self._replies[call.tool] = reply
        first = self._landed.setdefault(aws.signature(call), reply)
        basis = Basis.INFERRED if first is reply else _basis_of_repeat(call, first, reply)
        if basis is None:
            return Delivery(reply, replayed=True)
        return Delivery(reply, (self._effect(call, request, reply, basis),))

    def fake_success(self, call: Call, request: HttpRequest) -> Result:
        return self._replies.get(call.tool) or Result.http(200, {})

    def recall(self, call: Call, request: HttpRequest) -> Result | None:
        return self._first_reads.get(aws.signature(call))

    def error_body(self, refusal: Refusal) -> Any:
        return {"message": refusal.message}

    def _effect(self, call: Call, request: HttpRequest, reply: Result, basis: Basis) -> Effect:
        name = self._ids.unique(next(iter(_new_ids(call, reply)), "effect"))
        replaces = None
        if request.method == "PUT":
            address = f"{request.host}{request.target}"
            if address in self._last_put:
                replaces, overwritten = self._last_put[address]
                # To put the old content back is a change, and no repeat.
                self._landed.pop(aws.signature(overwritten), None)
            self._last_put[address] = name, call
        settle = f"Have {self._name} answer with an id." if basis is Basis.UNKNOWN else ""
        return Effect(
            id=name, tool=call.tool, args=call.args, replaces=replaces, basis=basis, settle=settle
        )

    async def _forward(self, request: HttpRequest) -> Result:
        url = URL(f"{self._origin}{request.target}", encoded=True)
        sent = dict(passed_on(request.headers, "accept-encoding"))
        if sent.get("content-encoding") in _UNPACKED_BY_THE_FRONT:
            del sent["content-encoding"]
        try:
            async with aiohttp.request(
                request.method,
                url,
                data=request.body or None,
                headers=sent,
                skip_auto_headers=("Content-Type", "Accept-Encoding"),
                auto_decompress=False,
                allow_redirects=False,
                timeout=_TIMEOUT,
            ) as reply:
                raw = await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            why = type(error).__name__
            raise HarnessError(f"The emulator of {self._name} did not answer ({why}).") from error
        body = parse(raw)
        shown = body if isinstance(body, dict | list) else raw[:100_000].decode(errors="replace")
        headers = dict(passed_on(reply.headers))
        if request.method == "HEAD":
            headers["content-length"] = reply.headers.get("Content-Length", "0")
        return Result.http(reply.status, shown, headers, raw=raw)


def _as_delivered(call: Call, request: HttpRequest) -> HttpRequest:
    """A fault may have cut a list in the call's arguments short."""
    sent = json_fields(request.body.decode(errors="replace")) or {}
    cut = {
        name: call.args[name] for name, value in sent.items() if call.args.get(name, value) != value
    }
    return replace(request, body=json.dumps(sent | cut).encode()) if cut else request


def _basis_of_repeat(call: Call, first: Result, again: Result) -> Basis | None:
    """None when it was absorbed: it sets the same state, or its reply is of the same record."""
    absorbed = call.tool.startswith(_SETS_A_STATE) or aws.absorbs_a_repeat(call)
    if absorbed or "idempotent-replayed" in again.headers:
        return None
    ids, numbers = _new_ids(call, again), [*filter(is_number, leaves(again.body))]
    if ids != _new_ids(call, first) or numbers != [*filter(is_number, leaves(first.body))]:
        return Basis.INFERRED
    if ids:
        return None
    return Basis.UNKNOWN if KEY in call.args else Basis.INFERRED


def _new_ids(call: Call, reply: Result) -> list[str]:
    """The ids in a JSON or XML reply, less those that the call itself gave."""
    body, given = reply.body, set(map(str, leaves(call.args)))
    named = _XML_LEAF.findall(body) if isinstance(body, str) else named_leaves(body)
    return [str(value) for name, value in named if names_an_id(name) and str(value) not in given]
