"""Streamable HTTP. A reply is plain JSON, unless a wrapped server has something to say first."""

import asyncio
import re
import uuid
from collections import deque
from typing import Any, NoReturn

from aiohttp import web
from aiohttp.http import HttpProcessingError

from gate.core import sse
from gate.core.calls import Hang, Reset, RpcError
from gate.core.mcp import wire
from gate.core.mcp.headers import SESSION_HEADER
from gate.core.record import JsonObject
from gate.proxy.fronts.mcp.endpoint import Endpoint
from gate.proxy.fronts.mcp.session import Send, Session, abandon, outcome_of
from gate.proxy.listen import abort, read_body, until_disconnected

_LOOPBACK_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?/?", re.IGNORECASE)


class _Events:
    """A response that becomes a stream with its first event."""

    def __init__(self, request: web.BaseRequest) -> None:
        self.response = web.StreamResponse(headers={"Content-Type": sse.CONTENT_TYPE})
        self._request = request
        self._queue: deque[JsonObject] = deque()
        self._woken = asyncio.Event()

    def put(self, message: JsonObject) -> None:
        self._queue.append(message)
        self._woken.set()

    async def open(self) -> None:
        await self.response.prepare(self._request)

    async def send(self, message: object) -> None:
        await self.open()
        await self.response.write(sse.event(wire.encode(message).decode(), "message").raw)

    async def send_until(self, end: asyncio.Future[Any]) -> None:
        end.add_done_callback(lambda _: self._woken.set())
        while self._queue or not end.done():
            if self._queue:
                await self.send(self._queue.popleft())
            else:
                self._woken.clear()
                await self._woken.wait()


class HttpTransport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # A session keeps one client's request ids from another's. Nobody has to use one.
        self._sessions: dict[str, Session] = {}
        self._sessionless = Session(endpoint)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        origin = request.headers.get("Origin")
        if origin is not None and not _LOOPBACK_ORIGIN.fullmatch(origin):
            return self._broken(403, "the Origin header is not a loopback address")
        session_id = request.headers.get(SESSION_HEADER, "")
        may_speak = self._endpoint.servers.servers and session_id in self._sessions
        if request.method == "GET" and may_speak:
            await self._stream(request, self._sessions[session_id])
        if request.method not in ("POST", "DELETE"):
            response = _refusal(405, "send each message in a POST")
            response.headers["Allow"] = "POST, DELETE"
            return response
        if request.method == "DELETE":
            if ended := self._sessions.pop(session_id, None):
                ended.close()
            return web.Response() if ended or not session_id else _refusal(404, "no such session")
        try:
            body = await read_body(request)
        except (HttpProcessingError, web.RequestPayloadError):
            return self._broken(400, "the body's encoding is broken")
        if _is_initialize(body):
            return await self._exchange(request, Session(self._endpoint), body)
        if session := self._sessions.get(session_id) if session_id else self._sessionless:
            return await self._exchange(request, session, body)
        return _refusal(404, "no such session; send initialize again")

    def end_sessions(self) -> None:
        for session in (*self._sessions.values(), self._sessionless):
            session.close()
        self._sessions, self._sessionless = {}, Session(self._endpoint)

    async def _stream(self, request: web.BaseRequest, session: Session) -> NoReturn:
        """What a wrapped server says outside any request."""
        events = _Events(request)
        await events.open()
        session.connection.use(events.put)
        try:
            await events.send_until(asyncio.get_running_loop().create_future())
        finally:
            session.connection.use(None)
        await until_disconnected()

    async def _exchange(
        self, request: web.BaseRequest, session: Session, body: bytes | None
    ) -> web.StreamResponse:
        events = _Events(request)
        takes_events = sse.CONTENT_TYPE in request.headers.get("Accept", "")
        pending = session.receive(body, request.headers, events.put if takes_events else None)
        try:
            await events.send_until(pending)
        finally:
            abandon(pending)
        match outcome := outcome_of(pending):
            case Send(message) if events.response.prepared:
                await events.send(message)
            case Send():
                response = _response(outcome)
                if outcome.opens_session:
                    response.headers[SESSION_HEADER] = session_id = uuid.uuid4().hex
                    self._sessions[session_id] = session
                return response
            case Reset():
                if request.transport:
                    abort(request.transport, self._endpoint.connections, outcome)
                await until_disconnected()
            case Hang():
                await until_disconnected()
        return events.response if events.response.prepared else web.Response(status=202)

    def _broken(self, status: int, why: str) -> web.Response:
        self._endpoint.tools.record_violation(f"Invalid request: {why}")
        return _refusal(status, why)


def _is_initialize(body: bytes | None) -> bool:
    if body is None or b'"initialize"' not in body:
        return False
    try:
        message = wire.decode(body)
    except wire.Unreadable:
        return False
    return isinstance(message, dict) and message.get("method") == "initialize"


def _response(send: Send) -> web.Response:
    body = wire.encode(send.message)
    return web.Response(status=send.status, body=body, content_type="application/json")


def _refusal(status: int, why: str) -> web.Response:
    error = RpcError(wire.INVALID_REQUEST, f"Invalid request: {why}")
    return _response(Send(wire.failure(None, error), status))
