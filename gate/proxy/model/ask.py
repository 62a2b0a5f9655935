"""One request of the agent's, and the proxy's ways of answering it whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from aiohttp import web

from gate.core import sse
from gate.core.calls import MESSAGE_LIMIT_BYTES
from gate.core.loose import DEPTH_LIMIT, as_object, as_text, compact, parse, too_deep
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import Api
from gate.proxy.model.routes import Route

JSON_TYPE = "application/json"


class Refusal(Exception):
    """An answer that the proxy gives in the model's place. The agent is told not to retry."""

    def __init__(
        self, status: int, message: str, source: Literal["setup", "provider", "harness"] | None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.source = source
        """Whose failure the trace records it as, if anyone's."""


@dataclass(frozen=True)
class Ask:
    route: Route
    query: str
    headers: Mapping[str, str]
    raw: bytes
    body: JsonObject
    """Empty when `raw` is no JSON object."""

    @property
    def api(self) -> Api:
        return self.route.api

    @property
    def model(self) -> str:
        return as_text(self.body.get("model"))


async def read_ask(request: web.BaseRequest, route: Route) -> Ask:
    """Raises `Refusal` past a limit. The server's own size limit does not apply."""
    raw = bytearray()
    async for chunk in request.content.iter_any():
        raw += chunk
        if len(raw) > MESSAGE_LIMIT_BYTES:
            raise Refusal(413, "This request is over Chaosline's limit of 32 MB.", None)
    whole = bytes(raw)
    body = as_object(parse(whole))
    if too_deep(body):
        raise Refusal(400, f"This request is over Chaosline's limit of {DEPTH_LIMIT} levels.", None)
    return Ask(route, request.rel_url.raw_query_string, request.headers, whole, body)


@dataclass(frozen=True)
class Answer:
    status: int
    content_type: str
    reply: Any
    """Its JSON, in the unstreamed form; text where it is no JSON."""
    wire: bytes
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def streamed(self) -> bool:
        return self.content_type == sse.CONTENT_TYPE

    @property
    def good(self) -> bool:
        return self.status < 300 and not as_object(self.reply).get("error")

    def response(self) -> web.Response:
        headers = {**self.headers, "content-type": self.content_type}
        return web.Response(status=self.status, body=self.wire, headers=headers)


def rendered(ask: Ask, status: int, content_type: str, reply: Any) -> Answer:
    """An answer whose bytes are made anew from `reply`."""
    if content_type == sse.CONTENT_TYPE:
        events = ask.api.render(as_object(reply), ask.body)
        if error := as_object(reply).get("error"):
            events = [sse.named("error", error=error)]
        wire = b"".join(event.raw for event in events)
    else:
        wire = (reply if isinstance(reply, str) else compact(reply)).encode(errors="replace")
    return Answer(status, content_type, reply, wire)


def failure(api: Api, status: int, message: str, headers: Mapping[str, str]) -> Answer:
    reply = api.error(status, message)
    return Answer(status, JSON_TYPE, reply, compact(reply).encode(), headers)


def refused(api: Api, refusal: Refusal) -> Answer:
    return failure(api, refusal.status, str(refusal), {"x-should-retry": "false"})


def drop(request: web.BaseRequest) -> None:
    """Close the connection once what has been written is on its way."""
    if request.transport:
        request.transport.close()


async def send_and_drop(request: web.BaseRequest, answer: Answer) -> web.StreamResponse:
    """Send the answer's bytes as the start of a body whose end never comes."""
    response = web.StreamResponse(
        status=answer.status, headers={"content-type": answer.content_type}
    )
    if not answer.streamed:
        response.content_length = 2 * len(answer.wire)
    await response.prepare(request)
    await response.write(answer.wire)
    drop(request)
    return response
