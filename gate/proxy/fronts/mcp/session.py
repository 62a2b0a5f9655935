"""One client's JSON-RPC dialogue. It touches no socket: a shell carries out each `Outcome`."""

import asyncio
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from typing import Any

from gate.core.calls import Garbled, Hang, Reset, Result, RpcError
from gate.core.loose import object_at
from gate.core.mcp import eras, wire
from gate.core.mcp.headers import VERSION_HEADER, mismatch
from gate.core.record import JsonObject
from gate.proxy.fronts.mcp.methods import Methods, params_error

Headers = Mapping[str, str] | None
"""An HTTP request's headers, in a mapping that ignores case. None on stdio."""

_BATCH_LIMIT = 1000


@dataclass(frozen=True)
class Send:
    message: JsonObject | list[JsonObject]
    status: int = 200
    opens_session: bool = False


Outcome = Send | Hang | Reset | None
"""None when no reply is due."""
Pending = asyncio.Future[Outcome]
"""It ends cancelled when the client cancels the request."""


class Session:
    """Every request runs in a task of its own, which stays in `tasks` until it ends."""

    def __init__(self, methods: Methods, tasks: set[Pending]) -> None:
        self._methods = methods
        self._tasks = tasks
        self._version = eras.BATCH_VERSION
        self._requests: dict[Any, Pending] = {}

    def receive(self, data: bytes | None, headers: Headers = None) -> Pending:
        """Start on one message or batch. None stands for one that was over the size limit."""
        if data is None:
            return self._invalid(None, wire.TOO_LARGE, status=413)
        try:
            message = wire.decode(data)
        except wire.Unreadable as why:
            return self._refuse(None, RpcError(wire.PARSE_ERROR, f"Parse error: {why}", status=400))
        if isinstance(message, list):
            return self._batch(message, headers)
        return self._single(message, headers)

    def _batch(self, messages: list[Any], headers: Headers) -> Pending:
        version = (headers or {}).get(VERSION_HEADER, self._version)
        if version != eras.BATCH_VERSION:
            return self._invalid(None, f"only MCP {eras.BATCH_VERSION} has batches")
        if not 0 < len(messages) <= _BATCH_LIMIT:
            return self._invalid(None, f"a batch holds from 1 to {_BATCH_LIMIT} messages")
        return self._start(_joined([self._single(message, headers) for message in messages]))

    def _single(self, message: Any, headers: Headers) -> Pending:
        if flaw := _flaw(message):
            request_id = message.get("id") if isinstance(message, dict) else None
            return self._invalid(request_id if wire.is_id(request_id) else None, flaw)
        if "method" not in message:
            return _done(None)
        method, params = message["method"], object_at(message, "params")
        if "id" in message:
            return self._request(message["id"], method, params, headers)
        self._notice(method, params)
        return _done(None)

    def _notice(self, method: str, params: JsonObject) -> None:
        if method == "tools/call":
            self._methods.complain("A tools/call had no id, so it was not run")
        elif method == "notifications/cancelled":
            request_id = params.get("requestId")
            if wire.is_id(request_id) and request_id in self._requests:
                abandon(self._requests[request_id])

    def _request(
        self, request_id: Any, method: str, params: JsonObject, headers: Headers
    ) -> Pending:
        stateless = eras.is_stateless(method, params, (headers or {}).get(VERSION_HEADER))
        error = params_error(method, params)
        if stateless and not error:
            error = self._stateless_error(method, params, headers)
        if error:
            return self._refuse(request_id, error)
        if method == "initialize":
            self._version = eras.negotiate(params.get("protocolVersion"))
        elif stateless and headers is None and method != eras.DISCOVER:
            self._version = eras.STATELESS_VERSION
        task = self._start(self._answer(request_id, method, params, stateless))
        self._requests[request_id] = task
        task.add_done_callback(lambda _: self._forget(request_id, task))
        return task

    def _stateless_error(
        self, method: str, params: JsonObject, headers: Headers
    ) -> RpcError | None:
        # A client that disagrees with itself hears that first, and not that its version is unknown.
        if headers is not None and eras.VERSION_KEY in object_at(params, "_meta"):
            schema = self._methods.listed_schema(method, params)
            if error := mismatch(headers, method, params, schema):
                return error
        return eras.envelope_error(params, (headers or {}).get(VERSION_HEADER))

    async def _answer(
        self, request_id: Any, method: str, params: JsonObject, stateless: bool
    ) -> Outcome:
        match answer := await self._methods.answer(method, params, stateless):
            case Result(payload) if stateless:
                return Send(wire.success(request_id, eras.stateless_result(method, payload)))
            case Result(payload):
                message = wire.success(request_id, eras.handshake_result(payload))
                return Send(message, opens_session=method == "initialize")
            case RpcError(code):
                unknown = stateless and code == wire.METHOD_NOT_FOUND
                return Send(wire.failure(request_id, answer), 404 if unknown else 200)
            case Garbled(text):
                return Send(wire.success(request_id, text))
        return answer

    def _start(self, work: Coroutine[Any, Any, Outcome]) -> Pending:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _forget(self, request_id: Any, task: Pending) -> None:
        if self._requests.get(request_id) is task:
            del self._requests[request_id]

    def _invalid(self, request_id: Any, why: str, status: int = 400) -> Pending:
        error = RpcError(wire.INVALID_REQUEST, f"Invalid request: {why}", status=status)
        return self._refuse(request_id, error)

    def _refuse(self, request_id: Any, error: RpcError) -> Pending:
        self._methods.complain(error.message)
        return _done(Send(wire.failure(request_id, error), error.status))


def abandon(pending: Pending) -> None:
    """Cancel after the task's first step, so that a call which was received still lands."""
    if not pending.done():
        pending.get_loop().call_soon(pending.cancel)


def outcome_of(pending: Pending) -> Outcome:
    return None if pending.cancelled() else pending.result()


def _done(outcome: Outcome) -> Pending:
    future: Pending = asyncio.get_running_loop().create_future()
    future.set_result(outcome)
    return future


def _flaw(message: Any) -> str | None:
    """Why `message` is no JSON-RPC request, notification or response."""
    if not isinstance(message, dict):
        return "a message must be an object"
    if message.get("jsonrpc") != "2.0":
        return 'jsonrpc must be "2.0"'
    if "method" not in message and ("result" in message or "error" in message):
        return None
    if not isinstance(message.get("method"), str):
        return "method must be a string"
    if "id" in message and not wire.is_id(message["id"]):
        return "id must be a string or a number"
    if not isinstance(message.get("params"), dict | None) and message["params"] != []:
        return "params must be an object"
    return None


async def _joined(parts: list[Pending]) -> Outcome:
    """A call that hangs is left out: the trace counts the other replies as seen."""
    await asyncio.gather(*parts, return_exceptions=True)
    outcomes = [outcome_of(part) for part in parts]
    if resets := [outcome for outcome in outcomes if isinstance(outcome, Reset)]:
        return Reset(everyone=any(reset.everyone for reset in resets))
    sent = [outcome.message for outcome in outcomes if isinstance(outcome, Send)]
    if sent:
        return Send([message for message in sent if isinstance(message, dict)])
    return Hang() if Hang() in outcomes else None
