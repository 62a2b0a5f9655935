"""Deciding which trial runs next, and how many run at once."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

_T = TypeVar("_T")
_BACK_OFF_EVERY_S = 2.0
_CALM_FOR_S = 10.0


class Scheduler:
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.limit = jobs
        """Below `jobs` while the provider is pushing back."""
        self.stopped: str | None = None
        """Why no more trials start."""
        self.steered = False
        self._running: set[asyncio.Future[Any]] = set()
        self._admitted = 0
        self._waiting: list[tuple[int, int, asyncio.Future[bool]]] = []
        self._order = itertools.count()
        self._throttled_at = -_CALM_FOR_S

    async def run(self, work: Callable[[], Awaitable[_T]], *, urgent: bool = False) -> _T | None:
        """Do `work` when its turn comes. None when the run is stopped before it has ended."""
        turn: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (not urgent, next(self._order), turn))
        self._admit()
        try:
            return await self._supervise(work) if await turn else None
        finally:
            if turn.done() and not turn.cancelled() and turn.result():
                self._release()

    def stop(self, reason: str, *, at_once: bool = False) -> None:
        """Start no more trials. With `at_once`, end those that are running too."""
        self.stopped = self.stopped or reason
        self._admit()
        if at_once:
            # Each is cancelled only once, so that a second signal cannot cut its clean-up short.
            while self._running:
                self._running.pop().cancel()

    def throttle(self) -> None:
        """The real provider answered 429: halve the trials in flight, and regrow slowly."""
        if time.monotonic() - self._throttled_at >= _BACK_OFF_EVERY_S:
            self._throttled_at = time.monotonic()
            self.limit = max(1, self.limit // 2)

    async def _supervise(self, work: Callable[[], Awaitable[_T]]) -> _T | None:
        if self.stopped:
            return None
        task: asyncio.Future[_T] = asyncio.ensure_future(work())
        self._running.add(task)
        try:
            return await task
        except asyncio.CancelledError:
            caller = asyncio.current_task()
            if caller and caller.cancelling():
                raise
            return None
        finally:
            self._running.discard(task)

    def _release(self) -> None:
        self._admitted -= 1
        if time.monotonic() - self._throttled_at >= _CALM_FOR_S:
            self.limit = min(self.jobs, self.limit + 1)
        # After the finished trial's owner has had its say, which may be to stop or queue more.
        asyncio.get_running_loop().call_soon(self._admit)

    def _admit(self) -> None:
        while self._waiting and (self.stopped or self._admitted < self.limit):
            _, _, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                self._admitted += not self.stopped
                turn.set_result(not self.stopped)
