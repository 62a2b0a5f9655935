"""Letting a scenario's trials run beside its baseline, while that waits for its model."""

import asyncio

from gate.core.effects import Expectation
from gate.core.results import BASELINE_INDEX
from gate.core.trace import Event, ModelRequest, TrialStart


class HeadStart:
    """Shared by a baseline and its trials. They are graded as if they had run after it."""

    def __init__(self) -> None:
        self.may_start = asyncio.Event()
        """Set once the agent has shown that it starts and asks a model, or the baseline is over."""
        self._settled = asyncio.Event()
        self._expect: Expectation | None = None

    def notice(self, event: Event) -> None:
        if isinstance(event, ModelRequest):
            self.may_start.set()

    def settle(self, expect: Expectation) -> None:
        self._expect = expect
        self._settled.set()
        self.may_start.set()

    async def complete(self, events: list[Event]) -> None:
        """Wait for the baseline, and write what it taught into a trial's trace."""
        start = events[0]
        if isinstance(start, TrialStart) and start.trial_index != BASELINE_INDEX:
            await self._settled.wait()
            events[0] = start.model_copy(update={"expect": self._expect})
