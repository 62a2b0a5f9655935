"""A trace, summed up for a report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gate.core.results import TrialResult, total_cost
from gate.core.trace import AgentExit, Event, FaultFired, ModelResponse, TrialStart, of_kind
from gate.core.verdict import Judgement
from gate.runner.fixes import with_fitting_fix
from gate.runner.timeline import timeline

if TYPE_CHECKING:
    from gate.grade.verdict import Quoted


def judged(events: Sequence[Event], quoted: "Quoted | None" = None) -> Judgement:
    # The grader loads with the first trial to end, so that no agent waits for it to start.
    from gate.grade.verdict import grade

    return with_fitting_fix(grade(events, quoted), events)


def summed_up(events: Sequence[Event], judgement: Judgement) -> TrialResult:
    start = of_kind(events, TrialStart)[0]
    end = next(reversed(of_kind(events, AgentExit)), None)
    return TrialResult(
        **dict(judgement),
        trial_index=start.trial_index,
        seed=start.seed,
        cost_usd=total_cost(reply.cost_usd for reply in of_kind(events, ModelResponse)),
        latency_ms=(end or events[-1]).t - start.t,
        faults_fired=tuple(event.fault.kind for event in of_kind(events, FaultFired)),
        exit_code=end.code if end else None,
        error_line=end.error_line if end else "",
        timeline=timeline(events, judgement.evidence),
    )
