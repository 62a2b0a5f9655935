"""A team's own emulator of an HTTP service. Its effects are inferred from what it answers."""

import re
from typing import Any

import aiohttp
from yarl import URL

from gate.core.calls import Call, Result
from gate.core.effects import Basis, Effect
from gate.core.errors import HarnessError
from gate.core.http import KEY, HttpRequest
from gate.core.loose import parse
from gate.core.values import canonical, named_leaves, names_an_id
from gate.worlds.actions import only_reads
from gate.worlds.base import Delivery, Traits
from gate.worlds.ids import Ids
from gate.worlds.twins.base import Refusal

_OF_ONE_HOP = ("connection", "keep-alive", "transfer-encoding", "content-length", "expect")
_DECODED = ("content-encoding", "accept-encoding")
_TIMEOUT = aiohttp.ClientTimeout(total=120)
_SETS_A_STATE = re.compile(
    r"(?:PUT|DELETE) .*|.*#(?:Delete|Set|Tag|Untag|Put(?!Record|Events|Metric|LogEvents))\w*"
)
_AWS_KEYS = ("MessageDeduplicationId", "ClientToken", "ClientRequestToken", "IdempotencyToken")
_XML_LEAF = re.compile(r"<(\w+)>([^<]+)</")


class Emulator:
    """A repeat is absorbed when it sets the same state, has an AWS token, or gets the same id."""

    def __init__(self, name: str, port: int, ids: Ids) -> None:
        self._name = name
        self._origin = f"http://127.0.0.1:{port}"
        self._ids = ids
        self._landed: dict[str, str | None] = {}
        self._replies: dict[str, Result] = {}
        self._first_reads: dict[str, Result] = {}

    def traits(self, method: str, route: str) -> Traits:
        return Traits(True) if only_reads(method, route) else Traits(False, KEY, identity=())

    async def deliver(self, call: Call, request: HttpRequest) -> Delivery:
        reply = await self._forward(request)
        if reply.is_error:
            return Delivery(reply)
        if only_reads(request.method, request.route):
            if not self._landed:
                self._first_reads.setdefault(_signature(call), reply)
            return Delivery(reply)
        self._replies[call.tool] = reply
        made, slot = _id_in(reply), _signature(call)
        if slot in self._landed and self._absorbs(call, made == self._landed[slot], made):
            return Delivery(reply, replayed=True)
        self._landed[slot] = made
        name = self._ids.unique(made or "effect")
        return Delivery(
            reply, (Effect(id=name, tool=call.tool, args=call.args, basis=Basis.INFERRED),)
        )

    def fake_success(self, call: Call, request: HttpRequest) -> Delivery:
        return Delivery(self._replies.get(call.tool) or Result.http(200, {}))

    def recall(self, call: Call, request: HttpRequest) -> Result | None:
        return self._first_reads.get(_signature(call))

    def error_body(self, refusal: Refusal) -> Any:
        return {"message": refusal.message}

    def snapshot(self) -> Any:
        return None

    def _absorbs(self, call: Call, same_id: bool, made: str | None) -> bool:
        if _SETS_A_STATE.fullmatch(call.tool) or _token(call):
            return True
        return same_id and (made is not None or KEY in call.args)

    async def _forward(self, request: HttpRequest) -> Result:
        url = URL(f"{self._origin}{request.target}", encoded=True)
        try:
            async with aiohttp.request(
                request.method,
                url,
                data=request.body or None,
                headers=_passed_on(request.headers),
                skip_auto_headers=("Content-Type",),
                allow_redirects=False,
                timeout=_TIMEOUT,
            ) as reply:
                raw = await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            why = type(error).__name__
            raise HarnessError(f"The emulator of {self._name} did not answer ({why}).") from error
        body = parse(raw)
        shown = body if isinstance(body, dict | list) else raw[:100_000].decode(errors="replace")
        headers = _passed_on(reply.headers)
        if request.method == "HEAD":
            headers["Content-Length"] = reply.headers.get("Content-Length", "0")
        return Result.http(reply.status, shown, headers, raw=raw)


def _passed_on(headers: Any) -> dict[str, str]:
    dropped = (*_OF_ONE_HOP, *_DECODED)
    return {name: value for name, value in headers.items() if name.lower() not in dropped}


def _token(call: Call) -> Any:
    """A FIFO queue that is sent no token takes the message's body for one."""
    by_content = "MessageGroupId" in call.args and call.args.get("MessageBody")
    return next(filter(None, map(call.args.get, _AWS_KEYS)), by_content)


def _signature(call: Call) -> str:
    return canonical([call.tool, _token(call) or call.args])


def _id_in(reply: Result) -> str | None:
    body = reply.body
    leaves = _XML_LEAF.findall(body) if isinstance(body, str) else named_leaves(body)
    return next((str(value) for name, value in leaves if names_an_id(name)), None)
