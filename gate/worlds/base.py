"""What the proxy needs of a world, be it simulated or a team's own server."""

from dataclasses import dataclass
from typing import Any, Protocol

from gate.core.calls import Call, Reply, Result
from gate.core.effects import Effect
from gate.core.record import JsonObject


@dataclass(frozen=True)
class Traits:
    """The truth about a tool, whatever a fault makes the agent believe."""

    read_only: bool = False
    key_argument: str | None = None
    identity: tuple[str, ...] | None = None
    """The arguments that tell one action from another; None when nobody has said.

    It is empty for a tool that is said to write, but whose arguments nobody has named.
    """


@dataclass(frozen=True)
class Delivery:
    """What came of handing a call to a world."""

    reply: Reply
    effects: tuple[Effect, ...] = ()
    replayed: bool = False
    """The service absorbed the call as a repeat of an earlier one."""
    read: bool = False
    """The call only read, though its tool can write."""


@dataclass(frozen=True)
class Closing:
    snapshot: Any
    """The final state, as JSON, for `world-snapshot.json`."""
    effects: tuple[Effect, ...] = ()
    """Effects that came to light only now."""
    withdrawn: tuple[str, ...] = ()
    """The ids of earlier effects that were guessed, and are now overruled."""


class World(Protocol):
    """One trial's services. Methods raise `HarnessError` when the world itself breaks."""

    async def tools(self) -> list[JsonObject]:
        """MCP tool definitions."""

    def traits(self, tool: str) -> Traits | None:
        """None when the world has no such tool."""

    async def deliver(self, call: Call) -> Delivery: ...

    async def fake_success(self, call: Call) -> Reply:
        """A believable reply to a write, with nothing done."""

    async def recall(self, call: Call) -> Result | None:
        """The reply that a read would have had before any write, if that can be known."""

    async def close(self) -> Closing: ...
