"""Running a planner to its end from ordinary code, and ending it cleanly on a signal."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from gate.core.errors import HarnessError
from gate.runner.harness import Harness, open_harness
from gate.runner.observer import Observer
from gate.runner.scheduler import Scheduler
from gate.scenario.model import Scenario
from gate.settings import RunSettings

INTERRUPTED = "The run was interrupted"
"""How the reason begins when a signal has stopped a run."""

_T = TypeVar("_T")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def drive(
    planner: Callable[[Harness], Awaitable[_T]],
    settings: RunSettings,
    scenarios: Sequence[Scenario],
    observer: Observer | None = None,
) -> _T:
    """Call `planner` with a harness that is fit for `scenarios`.

    A signal stops the scheduler, so the planner's trials give None and it can return what it has.
    One that comes before the planner has begun raises `HarnessError`.
    """
    coroutine = _drive(planner, settings, scenarios, observer or Observer())
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # The caller has a loop of its own, as an async test or a notebook does.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, asyncio.run, coroutine).result()
    return asyncio.run(coroutine)


async def _drive(
    planner: Callable[[Harness], Awaitable[_T]],
    settings: RunSettings,
    scenarios: Sequence[Scenario],
    observer: Observer,
) -> _T:
    scheduler = Scheduler(settings.jobs)
    preparing = asyncio.current_task()

    def interrupt(number: signal.Signals) -> None:
        nonlocal preparing
        scheduler.stop(f"{INTERRUPTED} by {number.name}.", at_once=True)
        if preparing:
            preparing.cancel()
            preparing = None

    with _on_signals(interrupt):
        try:
            async with open_harness(settings, scenarios, scheduler, observer) as harness:
                preparing = None
                return await planner(harness)
        except asyncio.CancelledError as error:
            raise HarnessError(scheduler.stopped or "The run was cancelled.") from error


@contextmanager
def _on_signals(handler: Callable[[signal.Signals], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in _SIGNALS if on_main_thread}
    if before.get(signal.SIGHUP) is signal.SIG_IGN:
        del before[signal.SIGHUP]
    for number in before:
        loop.add_signal_handler(number, handler, number)
    try:
        yield
    finally:
        for number, earlier in before.items():
            loop.remove_signal_handler(number)
            signal.signal(number, earlier)
