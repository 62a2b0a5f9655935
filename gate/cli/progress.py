"""Progress on standard error: a live bar on a terminal, and plain lines anywhere else."""

import os
import sys
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from gate.api.progress import Progress
from gate.api.watchdog import Watchdog
from gate.cli.common import note
from gate.core.results import TrialResult
from gate.runner.observer import Observer, Observers
from gate.runner.plan import TrialPlan
from gate.runner.scheduler import Scheduler


def progress(watchdog: Watchdog | None = None) -> Observer:
    """Progress with a watchdog: `watchdog`, or else one of its own."""
    on_terminal = sys.stderr.isatty() and not os.environ.get("CI")
    return Observers(_Bar() if on_terminal else Progress(note), watchdog or Watchdog(note))


class _Bar(Progress):
    """Trials that pass only move the bar. The others get a line above it."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__(note)
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}"),
            console=Console(file=sys.__stderr__),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("starting", total=None)
        self._total = 0
        self._outcomes: Counter[bool] = Counter()

    @asynccontextmanager
    async def watching(self, scheduler: Scheduler) -> AsyncIterator[None]:
        with self._bar:
            yield

    def planned(self, plans: Sequence[TrialPlan]) -> None:
        self._total += len(plans)
        self._bar.update(self._task, total=self._total)

    def trial_finished(self, plan: TrialPlan, result: TrialResult) -> None:
        self._outcomes[result.verdict.passes] += 1
        counts = f"[green]{self._outcomes[True]} passed[/], [red]{self._outcomes[False]} did not[/]"
        self._bar.update(self._task, advance=1, description=counts)
        if not result.verdict.passes:
            super().trial_finished(plan, result)


class Notes(Observer):
    """Only what happens around the trials, such as an image's build."""

    def note(self, text: str) -> None:
        note(text)
