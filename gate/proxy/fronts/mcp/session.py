"""One client's JSON-RPC dialogue. It touches no socket: a transport carries out each `Outcome`."""

import asyncio
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gate.core.calls import Answer, Garbled, Hang, Reset, Result, RpcError
from gate.core.loose import object_at
from gate.core.mcp import eras, wire
from gate.core.mcp.headers import VERSION_HEADER, mismatch
from gate.core.record import JsonObject
from gate.proxy.fronts.mcp.caller import (
    AnyRequest,
    Connection,
    Emit,
    Request,
    StatelessRequest,
    Subscription,
)
from gate.proxy.fronts.mcp.endpoint import Endpoint, params_error
from gate.proxy.fronts.mcp.rounds import Rounds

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
    """Every request runs in a task of its own, which stays in `Endpoint.tasks` until it ends."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._version = eras.BATCH_VERSION
        self._requests: dict[Any, tuple[Pending, AnyRequest]] = {}
        self._rounds = Rounds()
        self.connection = Connection()

    def close(self) -> None:
        """The client has gone, and a server must not wait for it."""
        self._endpoint.servers.disconnect(self.connection)
        self.connection.close()
        self._rounds.close()

    def receive(
        self, data: bytes | None, headers: Headers = None, stream: Emit | None = None
    ) -> Pending:
        """Start on one message or batch. None stands for one that was over the size limit.

        `stream` takes what a wrapped server sends before the reply.
        """
        if data is None:
            return self._invalid(None, wire.TOO_LARGE, status=413)
        try:
            message = wire.decode(data)
        except wire.Unreadable as why:
            return self._refuse(None, RpcError(wire.PARSE_ERROR, f"Parse error: {why}", status=400))
        if isinstance(message, list):
            return self._batch(message, headers)
        return self._single(message, headers, stream)

    def _batch(self, messages: list[Any], headers: Headers) -> Pending:
        version = (headers or {}).get(VERSION_HEADER, self._version)
        if version != eras.BATCH_VERSION:
            return self._invalid(None, f"only MCP {eras.BATCH_VERSION} has batches")
        if not 0 < len(messages) <= _BATCH_LIMIT:
            return self._invalid(None, f"a batch holds from 1 to {_BATCH_LIMIT} messages")
        return self._start(_joined([self._single(message, headers) for message in messages]))

    def _single(self, message: Any, headers: Headers, stream: Emit | None = None) -> Pending:
        if flaw := _flaw(message):
            request_id = message.get("id") if isinstance(message, dict) else None
            return self._invalid(request_id if wire.is_id(request_id) else None, flaw)
        if "method" not in message:
            self.connection.answered(message)
            return _done(None)
        method, params = message["method"], object_at(message, "params")
        if "id" in message:
            return self._request(message["id"], method, params, headers, stream)
        self._notification(method, params, stream if headers is None else None)
        return _done(None)

    def _notification(self, method: str, params: JsonObject, only_stream: Emit | None) -> None:
        if method == "tools/call":
            self._endpoint.tools.record_violation("A tools/call had no id, so it was not run")
        elif method == eras.CANCELLED:
            request_id = params.get("requestId")
            if wire.is_id(request_id) and request_id in self._requests:
                pending, caller = self._requests.pop(request_id)
                _cancel(caller)
                abandon(pending)
        elif method != "notifications/initialized":
            self._start(self._endpoint.servers.tell(method, params))
        elif only_stream:
            self.connection.use(only_stream)

    def _request(
        self,
        request_id: Any,
        method: str,
        params: JsonObject,
        headers: Headers,
        stream: Emit | None,
    ) -> Pending:
        stateless = eras.is_stateless(method, params, (headers or {}).get(VERSION_HEADER))
        error = params_error(method, params)
        if stateless and not error:
            error = self._stateless_error(method, params, headers)
        if error:
            return self._refuse(request_id, error)
        if method == "initialize":
            self._version = eras.negotiate(params.get("protocolVersion"))
            self._endpoint.servers.connect(self.connection)
        elif stateless and headers is None and method != eras.DISCOVER:
            self._version = eras.STATELESS_VERSION
        if stream and not stateless and method != "initialize":
            self.connection.flush(stream)
        caller = self._rounds.caller_for(params) if stateless else Request(self.connection, stream)
        task = self._start(self._answer(request_id, method, params, caller))
        caller.stream = stream
        self._requests[request_id] = task, caller
        task.add_done_callback(partial(self._forget, request_id, caller, headers is not None))
        return task

    def _stateless_error(
        self, method: str, params: JsonObject, headers: Headers
    ) -> RpcError | None:
        # A client that disagrees with itself hears that first, and not that its version is unknown.
        if headers is not None and eras.VERSION_KEY in object_at(params, "_meta"):
            schema = self._endpoint.listed_schema(method, params)
            if error := mismatch(headers, method, params, schema):
                return error
        return eras.envelope_error(params, (headers or {}).get(VERSION_HEADER))

    async def _answer(
        self, request_id: Any, method: str, params: JsonObject, caller: AnyRequest
    ) -> Outcome:
        stateless = isinstance(caller, StatelessRequest)
        work = partial(self._endpoint.answer, method, params, stateless=stateless)
        answer: Answer
        if not isinstance(caller, StatelessRequest) or not self._endpoint.servers.servers:
            answer = await work(caller)
        elif method == eras.LISTEN and caller.stream:
            wanted = object_at(params, "notifications")
            await self._listen(Subscription(request_id, wanted, caller.stream))
            return None
        else:
            answer = await self._rounds.answer(caller, params, caller.stream, work)
        match answer:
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

    async def _listen(self, subscription: Subscription) -> None:
        """Until the client cancels or leaves."""
        servers = self._endpoint.servers
        await servers.introduce({}, stateless=True)
        servers.connect(subscription)
        try:
            for uri in subscription.uris:
                await servers.forward("resources/subscribe", {"uri": uri}, subscription)
            subscription.acknowledge()
            await asyncio.Event().wait()
        finally:
            servers.disconnect(subscription)

    def _start(self, work: Coroutine[Any, Any, Outcome]) -> Pending:
        task = asyncio.create_task(work)
        self._endpoint.tasks.add(task)
        task.add_done_callback(self._endpoint.tasks.discard)
        return task

    def _forget(self, request_id: Any, caller: AnyRequest, over_http: bool, task: Pending) -> None:
        """To close a stateless request's HTTP stream is to cancel it."""
        if isinstance(caller, Request):
            caller.stream = None
        elif over_http and task.cancelled():
            _cancel(caller)
        if self._requests.get(request_id) == (task, caller):
            del self._requests[request_id]

    def _invalid(self, request_id: Any, why: str, status: int = 400) -> Pending:
        error = RpcError(wire.INVALID_REQUEST, f"Invalid request: {why}", status=status)
        return self._refuse(request_id, error)

    def _refuse(self, request_id: Any, error: RpcError) -> Pending:
        self._endpoint.tools.record_violation(error.message)
        return _done(Send(wire.failure(request_id, error), error.status))


def abandon(pending: Pending) -> None:
    """Cancel after the task's first step, so that a call which was received still lands."""
    if not pending.done():
        pending.get_loop().call_soon(pending.cancel)


def outcome_of(pending: Pending) -> Outcome:
    return None if pending.cancelled() else pending.result()


def _cancel(caller: AnyRequest) -> None:
    if not caller.cancelled.done():
        caller.cancelled.set_result(None)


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
