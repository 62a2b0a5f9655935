"""Keeping a large run's report small enough to open. The traces hold what is cut."""

from collections.abc import Sequence

from gate.core.results import Step, TrialResult
from gate.runner.timeline import gap

_RUN_BYTES = 8_000_000
_STEP_BYTES = 400
"""About what a step takes in the page, beside its text."""


def trimmed(trials: Sequence[TrialResult], scenarios: int) -> tuple[TrialResult, ...]:
    """`trials`, whose timelines take one of `scenarios` equal shares of a report.

    The first trial with each verdict and cause keeps its steps, then come the other failures.
    Every trial keeps its answer, so that a search finds it.
    """
    firsts = {(each.verdict, each.cause): each.trial_index for each in reversed(trials)}.values()
    room, kept = _RUN_BYTES // scenarios, {}
    for trial in sorted(trials, key=lambda t: (t.trial_index not in firsts, t.verdict.passes)):
        steps = trial.timeline
        if _size(steps) > room:
            steps = tuple(
                step.model_copy(update={"full": ""}) if step.full else step for step in steps
            )
        if _size(steps) > room and trial.trial_index not in firsts:
            steps = (gap(), *[step for step in steps if step.kind == "said"][-1:])
        room -= _size(steps)
        kept[trial.trial_index] = trial.model_copy(update={"timeline": steps})
    return tuple(kept[trial.trial_index] for trial in trials)


def _size(steps: Sequence[Step]) -> int:
    return sum(_STEP_BYTES + len(step.text) + len(step.full) for step in steps)
