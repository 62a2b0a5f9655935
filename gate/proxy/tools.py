"""Every tool call of a trial passes through here, on its way between a front and the world."""

from typing import Protocol

from gate.core.calls import Answer, Call, Reply
from gate.core.record import JsonObject


class Tools(Protocol):
    """What a front needs. None of these raises: a broken world is recorded, and gives an error."""

    async def listing(self) -> JsonObject:
        """The `tools/list` result: `tools`, and whatever a fault adds."""

    async def call(self, call: Call) -> Answer:
        """Cancel this when the agent cancels or leaves: the call still lands, but goes unseen."""

    async def forward(self, method: str, params: JsonObject) -> Reply | None:
        """Any other MCP request; None when the world does not know the method."""

    def complain(self, message: str) -> None:
        """Record that the agent broke the protocol."""
