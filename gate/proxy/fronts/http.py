"""The HTTP stand-in. Any method and path is a call, so faults and kill points reach it."""

import math
from functools import partial
from urllib.parse import parse_qsl

from aiohttp import web

from gate.core.calls import Call, Garbled, Hang, Result, RpcError
from gate.core.record import JsonObject
from gate.proxy.fronts.actions import action, brief
from gate.proxy.fronts.base import Front
from gate.proxy.listen import Listeners, until_disconnected
from gate.proxy.tools import Tools
from gate.sandbox.base import Cell
from gate.worlds.sink import REPLAYED, json_fields

_FORM = "application/x-www-form-urlencoded"
_LONGEST_FORM = 100_000


class HttpFront(Front):
    def __init__(self, tools: Tools) -> None:
        self._tools = tools

    async def listen(self, listeners: Listeners) -> None:
        self.port = await listeners.http(partial(_serve, self._tools), set())

    async def install(self, cell: Cell) -> dict[str, str]:
        return {"CRASHTEST_SINK_URL": f"http://127.0.0.1:{self.port}"}


async def _serve(tools: Tools, request: web.BaseRequest) -> web.StreamResponse:
    answer = await tools.call(await _read_call(request))
    match answer:
        case Result():
            return _response(answer)
        case RpcError():
            return web.json_response({"error": {"message": answer.message}}, status=answer.status)
        case Garbled():
            return web.Response(text=answer.text, content_type="application/json")
        case Hang():
            await until_disconnected()
    if request.transport:
        request.transport.abort()
    return web.Response()


async def _read_call(request: web.BaseRequest) -> Call:
    fields = dict(request.query) | _fields(await request.read(), request.content_type)
    key = request.headers.get("Idempotency-Key") or request.headers.get("X-Idempotency-Key")
    # A base URL with a closing slash, joined to a path, gives two.
    path = "/" + request.path.lstrip("/")
    return action(request.method, path, fields, key)


def _fields(body: bytes, content_type: str) -> JsonObject:
    """JSON is tried first, since clients label a body as a form unless they are told otherwise."""
    text = body.decode(errors="replace")
    if (fields := json_fields(text)) is not None:
        return fields
    if content_type == _FORM and "=" in text and len(text) <= _LONGEST_FORM:
        pairs = parse_qsl(text, keep_blank_values=True)
        values: dict[str, list[str]] = {}
        for name, value in pairs:
            values.setdefault(name, []).append(value)
        return {name: each if len(each) > 1 else each[0] for name, each in values.items()}
    return {"body": brief(body)} if body else {}


def _response(result: Result) -> web.Response:
    headers = {"Idempotent-Replayed": "true"} if result.payload.get(REPLAYED) else {}
    if result.retry_after_s is not None:
        headers["Retry-After"] = str(math.ceil(result.retry_after_s))
    body = result.body
    if result.is_error and isinstance(body, str):
        body = {"error": {"message": body}}
    status = result.status or (400 if result.is_error else 200)
    return web.json_response(body, status=status, headers=headers)
