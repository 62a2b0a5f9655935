"""Watching a run as it goes. Observers are called on the run's event loop and must not block."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gate.core.results import ScenarioRun, TrialResult
    from gate.core.trace import Event
    from gate.runner.plan import TrialPlan
    from gate.runner.scheduler import Scheduler


class Observer:
    """Does nothing. Override what you need."""

    @asynccontextmanager
    async def watching(self, scheduler: "Scheduler") -> AsyncIterator[None]:
        """Entered before anything starts, and left when the last trial has ended."""
        yield

    def note(self, text: str) -> None:
        """A line of progress that belongs to no trial."""

    def planned(self, plans: "Sequence[TrialPlan]") -> None:
        """More trials are queued. Some may never start."""

    def trial_started(self, plan: "TrialPlan") -> None: ...

    def event(self, plan: "TrialPlan", event: "Event") -> None: ...

    def trial_finished(self, plan: "TrialPlan", result: "TrialResult") -> None: ...

    def trial_abandoned(self, plan: "TrialPlan") -> None:
        """A trial that had started was cut off, and has no result."""

    def scenario_finished(self, run: "ScenarioRun") -> None: ...


class Observers(Observer):
    def __init__(self, *observers: Observer) -> None:
        self._observers = observers

    @asynccontextmanager
    async def watching(self, scheduler: "Scheduler") -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for observer in self._observers:
                await stack.enter_async_context(observer.watching(scheduler))
            yield

    def note(self, text: str) -> None:
        for observer in self._observers:
            observer.note(text)

    def planned(self, plans: "Sequence[TrialPlan]") -> None:
        for observer in self._observers:
            observer.planned(plans)

    def trial_started(self, plan: "TrialPlan") -> None:
        for observer in self._observers:
            observer.trial_started(plan)

    def event(self, plan: "TrialPlan", event: "Event") -> None:
        for observer in self._observers:
            observer.event(plan, event)

    def trial_finished(self, plan: "TrialPlan", result: "TrialResult") -> None:
        for observer in self._observers:
            observer.trial_finished(plan, result)

    def trial_abandoned(self, plan: "TrialPlan") -> None:
        for observer in self._observers:
            observer.trial_abandoned(plan)

    def scenario_finished(self, run: "ScenarioRun") -> None:
        for observer in self._observers:
            observer.scenario_finished(run)
