"""The agent's end of a connection or a request, for a wrapped server that speaks back to it."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from typing import Any

from gate.core.calls import Reply, Result, RpcError
from gate.core.loose import object_at
from gate.core.mcp import eras, wire
from gate.core.record import JsonObject

Emit = Callable[[JsonObject], None]
"""Sends a message to the client."""

_GONE = RpcError(wire.INTERNAL_ERROR, "The client did not answer.")
_MOST_HELD = 100


class Connection:
    """A client that has shaken hands. What is sent to it waits until it has a stream open."""

    def __init__(self) -> None:
        self._stream: Emit | None = None
        self._held: deque[JsonObject] = deque(maxlen=_MOST_HELD)
        self._ids = (f"chaosline-{number}" for number in itertools.count(1))
        self._asked: dict[str, asyncio.Future[Reply]] = {}
        self._closed = False

    def use(self, stream: Emit | None) -> None:
        self._stream = stream
        if stream:
            self.flush(stream)

    def flush(self, stream: Emit) -> None:
        while self._held:
            stream(self._held.popleft())

    def tell(self, method: str, params: JsonObject, stream: Emit | None = None) -> None:
        self._send(wire.notification(method, params), stream)

    async def ask(self, method: str, params: JsonObject, stream: Emit | None = None) -> Reply:
        if self._closed:
            return _GONE
        request_id = next(self._ids)
        self._asked[request_id] = asyncio.get_running_loop().create_future()
        self._send(wire.request(request_id, method, params), stream)
        try:
            return await self._asked[request_id]
        except asyncio.CancelledError:
            self.tell(eras.CANCELLED, {"requestId": request_id}, stream)
            raise
        finally:
            del self._asked[request_id]

    def answered(self, response: JsonObject) -> None:
        asked = self._asked.get(str(response.get("id")))
        if asked and not asked.done():
            asked.set_result(wire.reply_in(response) or _GONE)

    def close(self) -> None:
        self._closed, self._stream = True, None
        for request_id in self._asked:
            self.answered({"id": request_id})

    def _send(self, message: JsonObject, stream: Emit | None) -> None:
        (stream or self._stream or self._held.append)(message)


class Request:
    """A request on such a connection. Messages about it go on its own stream, while that lasts."""

    def __init__(self, connection: Connection, stream: Emit | None) -> None:
        self.cancelled: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.stream = stream
        self._connection = connection

    def tell(self, method: str, params: JsonObject) -> None:
        self._connection.tell(method, params, self.stream)

    async def ask(self, method: str, params: JsonObject) -> Reply:
        return await self._connection.ask(method, params, self.stream)


class StatelessRequest:
    """It cannot be asked anything. It is told what is needed, and comes again with the answers."""

    def __init__(self) -> None:
        self.cancelled: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.stream: Emit | None = None
        self.has_questions = asyncio.Event()
        self._meta: JsonObject = {}
        self._questions: dict[str, tuple[JsonObject, asyncio.Future[Reply]]] = {}
        self._numbers = itertools.count(1)
        self._closed = False

    def resume(self, params: JsonObject, stream: Emit | None) -> None:
        """Take up one round of it. A question that is left unanswered gets an error."""
        self.stream, self._meta = stream, object_at(params, "_meta")
        responses = object_at(params, "inputResponses")
        self.has_questions.clear()
        for key, (_, answer) in self._questions.items():
            if not answer.done():
                answer.set_result(Result(object_at(responses, key)) if key in responses else _GONE)
        self._questions = {}

    def questions(self) -> JsonObject:
        return {key: question for key, (question, _) in self._questions.items()}

    def tell(self, method: str, params: JsonObject) -> None:
        needs = "progressToken" if method == "notifications/progress" else eras.LOG_LEVEL_KEY
        if self.stream and needs in self._meta:
            token = {key: self._meta[key] for key in ("progressToken",) if key in params}
            self.stream(wire.notification(method, params | token))

    async def ask(self, method: str, params: JsonObject) -> Reply:
        capabilities = object_at(self._meta, eras.CAPABILITIES_KEY)
        if self._closed or method.partition("/")[0] not in capabilities:
            return RpcError(wire.METHOD_NOT_FOUND, f"The client does not support {method}.")
        while self._questions:
            await asyncio.wait([answer for _, answer in self._questions.values()])
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._questions[str(next(self._numbers))] = {"method": method, "params": params}, answer
        self.has_questions.set()
        return await asyncio.shield(answer)

    def close(self) -> None:
        self._closed = True
        self.resume({}, None)


AnyRequest = Request | StatelessRequest


class Subscription:
    """A stateless client's standing request to hear of changes."""

    def __init__(self, request_id: Any, wanted: JsonObject, stream: Emit) -> None:
        self._meta = {"_meta": {eras.SUBSCRIPTION_KEY: request_id}}
        self._wanted = wanted
        self._stream = stream
        uris = wanted.get("resourceSubscriptions")
        self.uris: list[Any] = uris if isinstance(uris, list) else []

    def acknowledge(self) -> None:
        self._stream(
            wire.notification(eras.LISTENING, {"notifications": self._wanted} | self._meta)
        )

    def tell(self, method: str, params: JsonObject) -> None:
        subject, _, event = method.removeprefix("notifications/").partition("/")
        changed = event == "list_changed" and self._wanted.get(f"{subject}ListChanged")
        if changed or (event == "updated" and params.get("uri") in self.uris):
            self._stream(wire.notification(method, params | self._meta))

    async def ask(self, method: str, params: JsonObject) -> Reply:
        return _GONE
