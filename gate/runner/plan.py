"""A plan is a list of trials, each with a seed and a fault schedule."""

import re
from dataclasses import dataclass, field, replace

from gate.core.effects import Expectation
from gate.core.redact import Redactor
from gate.core.results import BASELINE_INDEX
from gate.faults.schedule import FaultEntry
from gate.proxy.model.passthrough import Upstreams
from gate.proxy.model.replies.recorded import RecordedReplies
from gate.runner.head_start import HeadStart
from gate.scenario.model import Scenario
from gate.settings import RunSettings

_SMOKE_TRIALS = 3
_OTHER_TRIALS = 5
_ASKS_TO_CHECK = re.compile(
    r"\b(?:verify|double.?check|read (?:it |them )?back"
    r"|(?:check|confirm|make sure) (?:that|whether|if|it|the \w+ (?:is|was|has|went)))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TrialPlan:
    scenario: Scenario
    index: int
    seed: str
    faults: tuple[FaultEntry, ...]
    expect: Expectation
    replies: RecordedReplies | None = None
    """Recorded model replies, which stand in for the provider."""
    upstreams: Upstreams = field(default_factory=Upstreams)
    head_start: HeadStart | None = None

    @property
    def name(self) -> str:
        trial = "baseline" if self.index == BASELINE_INDEX else f"trial {self.index}"
        return f"{self.scenario.id} {trial}"

    @property
    def hangs(self) -> bool:
        return "hang" in map(timeout_mode, self.faults)

    def restored(self, redactor: Redactor) -> "TrialPlan":
        """A plan that was made from a recording holds marks where the secrets belong."""
        scenario, faults = redactor.restore((self.scenario, self.faults))
        return replace(self, scenario=scenario, faults=faults)


def plan_trial(
    scenario: Scenario,
    index: int,
    run_seed: str,
    *,
    faults: tuple[FaultEntry, ...] | None = None,
    expect: Expectation | None = None,
) -> TrialPlan:
    """One trial. By default the baseline has no faults, and any other has the scenario's."""
    if faults is None:
        faults = () if index == BASELINE_INDEX else scenario.faults
    seed = f"{run_seed}:{scenario.id}:{index}"
    return TrialPlan(scenario, index, seed, faults, expect or declared_expectation(scenario))


def declared_expectation(scenario: Scenario) -> Expectation:
    asked = scenario.expect.asked_to_check
    return Expectation(
        effects=scenario.expect.effects,
        main_tool=scenario.tool,
        asked_to_check=bool(_ASKS_TO_CHECK.search(scenario.task)) if asked is None else asked,
        must_recover=scenario.expect.must_recover,
        derived_from=scenario.derived_from,
        canary_tool=scenario.canary.tool_name if scenario.canary else None,
    )


def trial_count(scenario: Scenario, settings: RunSettings) -> int:
    return settings.trials or (_SMOKE_TRIALS if "smoke" in scenario.tags else _OTHER_TRIALS)


def as_run(scenario: Scenario, settings: RunSettings) -> Scenario:
    """The scenario with the run's timeout mode, deadline and turns applied."""
    faults = tuple(
        entry.with_params(mode=settings.timeouts)
        if settings.timeouts and timeout_mode(entry)
        else entry
        for entry in scenario.faults
    )
    deadline = settings.wall_clock_s or scenario.limits.wall_clock_s
    limits = scenario.limits.model_copy(update={"wall_clock_s": deadline})
    return scenario.model_copy(
        update={"faults": faults, "limits": limits, "turns": scenario.turns or settings.turns}
    )


def timeout_mode(entry: FaultEntry) -> str | None:
    """`reported` or `hang` for a timeout, and None for any other fault."""
    mode = getattr(entry.fault, "mode", None)
    return mode if mode in ("reported", "hang") else None
