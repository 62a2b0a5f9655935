"""What a run hands to a report. These types are stored in `report.json`."""

from collections.abc import Iterable
from typing import Literal

from gate.core.record import Record
from gate.core.verdict import Judgement, Verdict

BASELINE_INDEX = -1
REPLIES_FOLDER = "replies"


class Step(Record):
    """One event of a trial's timeline. Its texts are untrusted."""

    seq: int
    at_ms: int
    """Since the trial began."""
    lane: Literal["agent", "fault", "world"]
    kind: Literal[
        "user", "call", "saw", "model", "said", "exit", "fault", "error", "gap", "effect", "reply"
    ]
    text: str
    """One line, of a few hundred characters at most."""
    full: str = ""
    """The whole text, when that line is not all of it."""
    note: str = ""
    """For an effect, how it is known. For a reply, `error` when it is one."""


class TrialResult(Judgement):
    trial_index: int
    seed: str
    trace_path: str = ""
    repro_bundle_path: str | None = None
    cost_usd: float | None = 0.0
    """None when a model's price is unknown."""
    latency_ms: int = 0
    faults_fired: tuple[str, ...] = ()
    exit_code: int | None = None
    error_line: str = ""
    replayed: bool = False
    """Every reply of its model came from an earlier run's recording."""
    timeline: tuple[Step, ...] = ()


class ScenarioInfo(Record):
    scenario_id: str
    world: str
    description: str = ""
    task: str = ""
    planned_from: str | None = None
    """The id of the task's scenario, when this one was planned from its baseline."""
    tool: str | None = None
    """The tool that its faults aim at."""
    tags: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    """The kinds in its schedule."""
    timeout_mode: Literal["reported", "hang"] | None = None
    """How its timeouts behaved, if it has any."""
    fingerprint: str = ""
    """A digest of all that bears on a verdict: task, faults, expectations and caps."""
    demands: tuple[str, ...] = ()
    """One readable line for each thing that makes it hard. To lose one is to be weakened."""


class ScenarioTrials(Record):
    """The facts that a scenario is judged from."""

    planned_trials: int
    """As first planned. Trials added to settle a comparison do not count."""
    baseline: TrialResult | None = None
    trials: tuple[TrialResult, ...] = ()
    """In index order. Fewer than planned when the scenario or the run was stopped."""
    invalid_reason: str | None = None
    """Why it cannot be judged: its baseline, a set-up problem, or a run that ended early."""
    skipped: str | None = None
    """Why it does not apply to this agent. It then has no trials, and neither passes nor fails."""
    note: str | None = None
    """Something that its reader should know, whatever its result."""

    @property
    def all_trials(self) -> tuple[TrialResult, ...]:
        """Its baseline, if it had one, and then its trials."""
        return (self.baseline, *self.trials) if self.baseline else self.trials


class ScenarioRun(ScenarioTrials):
    info: ScenarioInfo

    @property
    def baseline_verdict(self) -> Verdict | None:
        return self.baseline.verdict if self.baseline else None


class Shard(Record):
    index: int
    """From 1."""
    count: int


class RunInfo(Record):
    """The settings that a verdict or a comparison depends on, and how the run went."""

    agent_command: tuple[str, ...] = ()
    isolation: Literal["local", "docker"] = "local"
    seed: str = "0"
    trials: int | None = None
    """None when each scenario ran its default number."""
    pass_rate: float = 0.8
    critical_tolerance: int = 0
    timeouts: Literal["reported", "hang"] | None = None
    """None when each scenario's own mode ran."""
    shard: Shard | None = None
    selected: tuple[str, ...] = ()
    """The id of every selected scenario, those of other shards too."""
    planned: tuple[str, ...] = ()
    """The id of every scenario that was planned from a task, those of other shards too."""
    commit: str | None = None
    chaosline_version: str = ""
    duration_ms: int = 0
    steered: bool = False
    """Someone paused or changed the run as it went, so it cannot serve as a base."""
    stopped: str | None = None
    """Why the run ended before its plan did. Such a run never passes."""


class RunResult(Record):
    info: RunInfo
    scenarios: tuple[ScenarioRun, ...]
    """In id order."""


def total_cost(costs: Iterable[float | None]) -> float | None:
    """None when any cost is unknown, which must never read as $0."""
    amounts = list(costs)
    return None if None in amounts else sum(amount or 0.0 for amount in amounts)


def bundle_name(scenario_id: str, trial_index: int) -> str:
    """Where a trial's bundle lies, under a report folder and under `.chaosline`."""
    return f"repro/{scenario_id.replace('/', '_')}/trial_{trial_index}.json"


def replies_name(scenario_id: str, trial_index: int) -> str:
    """Where a trial's model replies lie, under a report folder."""
    return REPLIES_FOLDER + bundle_name(scenario_id, trial_index).removeprefix("repro")
