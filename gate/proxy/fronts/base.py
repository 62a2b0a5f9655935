"""A front is one way in for an agent: MCP, its model, HTTP, SMTP or the disk.

It turns its protocol's requests into calls to a gateway, which applies the faults and records them.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from gate.proxy.listen import Listeners
from gate.sandbox.base import Cell, Hosts, Watch
from gate.sandbox.tasks import finish


class Front:
    """A trial calls these in the order given. Only `listen` has no default."""

    watch: Watch | None = None
    """Folders at each change to which the agent is to be frozen."""

    hosts: Hosts | None = None
    """Where the host names that the agent dials are to lead."""

    async def listen(self, listeners: Listeners) -> None:
        raise NotImplementedError

    async def install(self, cell: Cell) -> dict[str, str]:
        """Write the files that the agent needs, and give the variables that lead it here."""
        return {}

    async def after_life(self) -> None:
        """The agent has exited or been killed, and may be started again."""

    async def close(self) -> None:
        """The listeners have closed. End whatever work is left."""


@asynccontextmanager
async def open_fronts(fronts: Sequence[Front]) -> AsyncIterator[list[int]]:
    """Give the ports that the fronts listen on. Raises `HarnessError` when one cannot be opened.

    Leaving the context drops every connection and cancels every call.
    """
    listeners = Listeners()

    async def close() -> None:
        await listeners.close()
        for front in fronts:
            await front.close()

    try:
        for front in fronts:
            await front.listen(listeners)
        yield listeners.ports
    finally:
        await finish(close())
