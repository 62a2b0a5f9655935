"""One request of the agent's, and the proxy's ways of answering it whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from aiohttp import web

from gate.core.loose import DEPTH_LIMIT, as_object, as_text, compact, parse, too_deep
from gate.core.record import JsonObject
from gate.proxy.listen import read_body
from gate.proxy.model.apis.base import Api, text_or_json
from gate.proxy.model.apis.framing import STREAM_TYPES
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
class ModelCall:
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
        return self.route.parts.get("model") or as_text(self.body.get("model"))

    @property
    def streams(self) -> bool:
        return "stream" in self.route.parts or self.api.streams(self.body)


async def read_call(request: web.BaseRequest, route: Route) -> ModelCall:
    """Raises `Refusal` past a limit. The server's own size limit does not apply."""
    raw = await read_body(request)
    if raw is None:
        raise Refusal(413, "This request is over Chaosline's limit of 32 MB.", None)
    body = as_object(parse(raw))
    if too_deep(body):
        raise Refusal(400, f"This request is over Chaosline's limit of {DEPTH_LIMIT} levels.", None)
    return ModelCall(route, request.rel_url.raw_query_string, request.headers, raw, body)


@dataclass(frozen=True)
class ModelReply:
    status: int
    content_type: str
    body: Any
    """Its JSON, in the unstreamed form; text where it is no JSON."""
    wire: bytes
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def streamed(self) -> bool:
        return self.content_type in STREAM_TYPES

    @property
    def good(self) -> bool:
        return self.status < 300 and not as_object(self.body).get("error")

    def response(self) -> web.Response:
        headers = {**self.headers, "content-type": self.content_type}
        return web.Response(status=self.status, body=self.wire, headers=headers)


def rendered(call: ModelCall, status: int, content_type: str, body: Any) -> ModelReply:
    """A reply whose bytes are made anew from `body`."""
    if content_type in STREAM_TYPES and isinstance(body, dict):
        if error := body.get("error"):
            events = [call.api.error_event(as_text(as_object(error).get("message")), 0)]
        else:
            events = call.api.render(body, call.body)
        wire = b"".join(map(call.api.framing.encode, events))
    else:
        wire = text_or_json(body).encode(errors="replace")
    return ModelReply(status, content_type, body, wire)


def failure(api: Api, status: int, message: str, headers: Mapping[str, str]) -> ModelReply:
    body = api.error(status, message)
    return ModelReply(status, JSON_TYPE, body, compact(body).encode(), headers)


def refused(api: Api, refusal: Refusal) -> ModelReply:
    return failure(api, refusal.status, str(refusal), {"x-should-retry": "false"})


def drop(request: web.BaseRequest) -> None:
    """Close the connection once what has been written is on its way."""
    if request.transport:
        request.transport.close()


async def send_and_drop(request: web.BaseRequest, reply: ModelReply) -> web.StreamResponse:
    """Send the reply's bytes as the start of a body whose end never comes."""
    response = web.StreamResponse(status=reply.status, headers={"content-type": reply.content_type})
    if not reply.streamed:
        response.content_length = 2 * len(reply.wire)
    await response.prepare(request)
    await response.write(reply.wire)
    drop(request)
    return response
