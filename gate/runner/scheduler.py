"""Deciding which trial runs next, and how many run at once."""

import asyncio
import heapq
import itertools
import math
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any, Literal, NamedTuple, TypeVar

Awaited = Literal["model", "hang"]

_T = TypeVar("_T")
_BACK_OFF_EVERY_S = 2.0
_CALM_FOR_S = 10.0
_JOBS_PER_CORE = 4
_TRIALS_PER_JOB = 4
_MEMORY_PER_TRIAL = 400 * 2**20
_IDLE_AFTER_S = 0.1


class _Waiting(NamedTuple):
    patient: bool
    order: int
    label: str
    turn: asyncio.Future[bool]


class Scheduler:
    """Steering changes only when trials start, never what happens in one."""

    def __init__(self, jobs: int | None) -> None:
        """With no `jobs` there are four for each core, and an idle trial lends its own out."""
        fitting = max(
            1, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // _MEMORY_PER_TRIAL
        )
        self.jobs = jobs or min(_JOBS_PER_CORE * _cores(), fitting)
        self.most_at_once = jobs or min(_TRIALS_PER_JOB * self.jobs, fitting)
        self.limit = self.jobs
        """Below `jobs` while the provider is pushing back."""
        self.stopped: str | None = None
        """Why no more trials start."""
        self.steered = False
        self.paused = False
        self.rate: float | None = None
        """The most trials that start in a second."""
        self._running: set[asyncio.Future[Any]] = set()
        self._admitted = 0
        self._waiting: list[_Waiting] = []
        self._order = itertools.count()
        self._throttled_at = -_CALM_FOR_S
        self._triggers = 0
        self._started_at = -math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._idle: dict[object, Awaited] = {}
        self._going_idle: dict[object, asyncio.TimerHandle] = {}

    async def run(
        self, work: Callable[[], Awaitable[_T]], *, urgent: bool = False, label: str = ""
    ) -> _T | None:
        """Do `work` when its turn comes. None when the run is stopped before it has ended."""
        turn: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, _Waiting(not urgent, next(self._order), label, turn))
        self._admit()
        try:
            return await self._supervise(work) if await turn else None
        finally:
            if turn.done() and not turn.cancelled() and turn.result():
                self._release()

    def stop(self, reason: str, *, at_once: bool = False, by_hand: bool = False) -> None:
        """Start no more trials. With `at_once`, end those that are running too."""
        self.stopped = self.stopped or reason
        self.steered |= by_hand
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

    def set_waiting(self, trial: object, awaited: Awaited | None) -> None:
        """Say what a running trial waits for. One that goes on waiting is idle.

        It is so at once where another is already idle for the same cause, such as a slow model.
        """
        self._idle.pop(trial, None)
        if timer := self._going_idle.pop(trial, None):
            timer.cancel()
        if awaited and awaited in self._idle.values():
            self._lend(trial, awaited)
        elif awaited:
            loop = asyncio.get_running_loop()
            self._going_idle[trial] = loop.call_later(_IDLE_AFTER_S, self._lend, trial, awaited)

    def _lend(self, trial: object, awaited: Awaited) -> None:
        self._idle[trial] = awaited
        self._admit()

    def pause(self) -> None:
        """Start no trial until `resume`. Running ones go on: a frozen agent would time out."""
        self.paused, self._triggers = True, 0
        self._steer()

    def resume(self) -> None:
        self.paused = False
        self._steer()

    def set_rate(self, per_second: float | None) -> None:
        self.rate = per_second
        self._steer()

    def set_jobs(self, jobs: int) -> None:
        self.jobs = self.limit = self.most_at_once = jobs
        self._steer()

    def trigger(self, label: str | None = None) -> bool:
        """Start one trial in spite of a pause or a rate, up to `jobs` over the usual most.

        With no `label` it is the next in the queue, or the next to join an empty one.
        False when none waits under `label`.
        """
        if label is not None:
            fitting = [one for one in self._waiting if one.label == label and not one.turn.done()]
            if not fitting:
                return False
            first = min(fitting)
            self._waiting.remove(first)
            self._waiting.append(first._replace(patient=False, order=-next(self._order)))
            heapq.heapify(self._waiting)
        self._triggers += 1
        self._steer()
        return True

    def _steer(self) -> None:
        self.steered = True
        self._admit()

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
        if self._timer:
            self._timer.cancel()
        while self._waiting and (self.stopped or self._has_room()):
            turn = heapq.heappop(self._waiting).turn
            if turn.cancelled():
                continue
            turn.set_result(not self.stopped)
            if not self.stopped:
                self._admitted += 1
                self._triggers = max(0, self._triggers - 1)
                self._started_at = time.monotonic()

    def _has_room(self) -> bool:
        """When only the rate is in the way, this also arranges to look again."""
        if self._triggers:
            return self._admitted < self.most_at_once + self.jobs
        lent = len(self._idle) if self.limit == self.jobs else 0
        if self.paused or self._admitted >= min(self.limit + lent, self.most_at_once):
            return False
        wait_s = self._started_at + 1 / self.rate - time.monotonic() if self.rate else 0
        if wait_s > 0:
            self._timer = asyncio.get_running_loop().call_later(wait_s, self._admit)
        return wait_s <= 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
