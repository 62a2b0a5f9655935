"""What answers at one host."""

from typing import Any, Protocol

from gate.core.calls import Call, Result
from gate.core.http import HttpRequest
from gate.worlds.base import Delivery, Traits
from gate.worlds.twins.base import Refusal, Twin


class Service(Protocol):
    """As a `World`, for the calls to one host. A twin raises `MissingRoute`."""

    def traits(self, method: str, route: str) -> Traits | None: ...

    async def deliver(self, call: Call, request: HttpRequest) -> Delivery: ...

    def fake_success(self, call: Call, request: HttpRequest) -> Delivery: ...

    def recall(self, call: Call, request: HttpRequest) -> Result | None: ...

    def error_body(self, refusal: Refusal) -> Any: ...

    def snapshot(self) -> Any: ...


class TwinService:
    def __init__(self, twin: Twin) -> None:
        self._twin = twin
        self._at_start = twin.fork()

    def traits(self, method: str, route: str) -> Traits | None:
        return self._twin.traits(method, route)

    async def deliver(self, call: Call, request: HttpRequest) -> Delivery:
        return self._twin.perform(call, request)

    def fake_success(self, call: Call, request: HttpRequest) -> Delivery:
        return self._twin.fork().perform(call, request)

    def recall(self, call: Call, request: HttpRequest) -> Result | None:
        reply = self._at_start.perform(call, request).reply
        return reply if isinstance(reply, Result) else None

    def error_body(self, refusal: Refusal) -> Any:
        return self._twin.error_body(refusal)

    def snapshot(self) -> Any:
        return self._twin.records.snapshot()
