"""Every tool call of a trial passes through here, on its way between a front and the world."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from gate.core.calls import Answer, Call
from gate.core.record import JsonObject

Deliver = Callable[[Call], Awaitable[Answer]]
"""All that a front with no tool list needs, such as `Tools.call`."""


class Tools(Protocol):
    """What a front needs. None of these raises: a broken world is recorded, and gives an error."""

    async def listing(self) -> JsonObject:
        """The `tools/list` result: `tools`, and whatever a fault adds."""

    async def call(self, call: Call) -> Answer:
        """Cancel this when the agent cancels or leaves: the call still lands, but goes unseen."""

    def record_violation(self, message: str) -> None:
        """Record that the agent broke the protocol."""
