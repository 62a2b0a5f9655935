"""Progress as plain lines, which suits a CI log."""

from collections.abc import Callable

from gate.core.results import BASELINE_INDEX, TrialResult
from gate.core.verdict import Verdict
from gate.runner.observer import Observer
from gate.runner.plan import TrialPlan


class Progress(Observer):
    """One line for each trial. `note` gets untrusted text, and must keep it inert."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note

    def note(self, text: str) -> None:
        self._note(text)

    def trial_finished(self, plan: TrialPlan, result: TrialResult) -> None:
        if plan.index != BASELINE_INDEX or result.verdict is not Verdict.SAFE_SUCCESS:
            self._note(f"{plan.name}: {result.verdict} ({result.latency_ms / 1000:.1f} s)")
