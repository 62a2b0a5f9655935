"""Lets one write run at a time, so that a change has one cause."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

WAIT_S = 5.0
"""A write that runs longer may be waiting for the next, as a job waits for its `cancel_job`."""


@dataclass(eq=False)
class Turn:
    alone: bool
    """False once another write has run beside it."""


class Turns:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._running: set[Turn] = set()
        self._moved_at = 0.0

    @property
    def is_free(self) -> bool:
        return not self._running

    @asynccontextmanager
    async def take(self, *, wanted: bool = True) -> AsyncIterator[Turn]:
        """Without `wanted` the write goes ahead at once, and is never looked at."""
        if not wanted:
            yield Turn(alone=False)
            return
        held = await self._acquire()
        turn = Turn(alone=held and not self._running)
        for other in self._running:
            other.alone = False
        self._running.add(turn)
        try:
            yield turn
        finally:
            self._running.remove(turn)
            if held:
                self._lock.release()

    async def _acquire(self) -> bool:
        """A long queue that keeps moving is waited out."""
        loop = asyncio.get_running_loop()
        arrived_at = loop.time()
        while (deadline := max(arrived_at, self._moved_at) + WAIT_S) > loop.time():
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self._lock.acquire()
                self._moved_at = loop.time()
                return True
        return False
