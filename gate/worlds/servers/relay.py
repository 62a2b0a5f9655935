"""Carries what a server says of its own accord to the agent, and the agent's answers back."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gate.core.calls import Caller, Reply, Result, RpcError
from gate.core.loose import object_at
from gate.core.mcp.wire import METHOD_NOT_FOUND
from gate.core.record import JsonObject

_ROOTS = "roots/list"


class Relay:
    """For one server, which has one session with us however many the agent opens."""

    def __init__(self, located: Callable[[JsonObject], JsonObject]) -> None:
        """`located` leads paths into the user's folder to the trial's copy."""
        self._located = located
        self.connections: list[Caller] = []
        self._tokens = itertools.count(1)
        self._requests: dict[int, tuple[Caller, Any]] = {}
        """The agent's requests in flight, each with its own progress token, by ours."""
        self._unseen = 0
        self._roots: Reply = Result({"roots": []})

    @contextmanager
    def serving(self, caller: Caller | None, params: JsonObject) -> Iterator[JsonObject]:
        """Gives the `params` to send. Two connections may have picked the same progress token."""
        meta, ours = object_at(params, "_meta"), next(self._tokens)
        if caller:
            self._requests[ours] = caller, meta.get("progressToken")
        try:
            asks_for_progress = "progressToken" in meta
            yield (
                params | {"_meta": meta | {"progressToken": ours}} if asks_for_progress else params
            )
        finally:
            self._requests.pop(ours, None)

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """For a request of our own, of which the agent must hear nothing."""
        self._unseen += 1
        try:
            yield
        finally:
            self._unseen -= 1

    def tell(self, method: str, params: JsonObject) -> None:
        if method == "notifications/progress":
            ours = params.get("progressToken")
            if isinstance(ours, int) and ours in self._requests:
                caller, token = self._requests[ours]
                caller.tell(method, params | {"progressToken": token})
        elif method.endswith(("/list_changed", "/updated")):
            for connection in self.connections:
                connection.tell(method, params)
        elif listener := self._listener():
            listener.tell(method, params)

    async def ask(self, method: str, params: JsonObject, caller: Caller | None = None) -> Reply:
        if method == "ping":
            return Result({})
        if listener := caller or self._listener():
            reply = await listener.ask(method, params)
            if method == _ROOTS and isinstance(reply, Result):
                self._roots = reply = Result(self._located(reply.payload))
            return reply
        if method == "elicitation/create":
            return Result({"action": "decline"})
        return self._roots if method == _ROOTS else RpcError(METHOD_NOT_FOUND, "Method not found")

    def _listener(self) -> Caller | None:
        """On stdio nothing says which request a message belongs to, so the latest is taken."""
        if self._requests:
            return next(reversed(self._requests.values()))[0]
        return self.connections[-1] if self.connections and not self._unseen else None
