"""The progress of `crash-test`. Its trials are judged by their counts, so it shows no verdict."""

from collections.abc import Sequence
from pathlib import Path

from gate.cli.common import note
from gate.cli.progress import Notes
from gate.core.results import BASELINE_INDEX, TrialResult
from gate.core.trace import AgentOutput, Event
from gate.report.text import count
from gate.runner.plan import TrialPlan


class CrashProgress(Notes):
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose

    def planned(self, plans: Sequence[TrialPlan]) -> None:
        if plans[0].index == BASELINE_INDEX:
            note(f"Making {count(len(plans), 'clean run')}.")
        else:
            note(f"Killing the agent at {count(len(plans), 'point')}.")

    def event(self, plan: TrialPlan, event: Event) -> None:
        if self._verbose and isinstance(event, AgentOutput):
            _quote(plan, event.text)

    def trial_finished(self, plan: TrialPlan, result: TrialResult) -> None:
        if self._verbose and result.trace_path:
            log = Path(result.trace_path).with_name("agent.stderr.log")
            _quote(plan, log.read_text(encoding="utf-8"))


def _quote(plan: TrialPlan, text: str) -> None:
    name = "clean" if plan.index == BASELINE_INDEX else f"trial {plan.index + 1}"
    for line in text.splitlines():
        note(f"[{name}] {line}")
