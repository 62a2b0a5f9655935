"""`report.json`. It has every field of the TypeScript Chaosline's report, and adds its own."""

from enum import StrEnum
from typing import Literal, TypeGuard

from gate.core.record import JsonObject, Record
from gate.core.results import RunInfo, ScenarioInfo, ScenarioRun, ScenarioTrials, TrialResult
from gate.core.verdict import Verdict

FORMAT_VERSION = 1
"""Rises only when an older release would misread a newer report. Added fields do not raise it."""
TYPESCRIPT_FORMAT = 0
"""Marks a report that the TypeScript program wrote. Its `run` holds defaults, not facts."""

ExitCode = Literal[0, 1, 2]
"""Passed, failed, could not judge."""


class Status(StrEnum):
    PASS = "PASS"
    FLAKY = "FLAKY"
    FAIL = "FAIL"
    INVALID = "INVALID"
    SKIPPED = "SKIPPED"


class Gate(Record):
    """The decision on a scenario or a run."""

    passed: bool
    reason: str
    exit_code: ExitCode


class ScenarioSummary(ScenarioInfo):
    """What is worked out from the trials. In the file it stands before them."""

    status: Status
    gate: Gate
    """A FLAKY scenario can pass the gate, and so can a FAIL one within the tolerance."""
    baseline_verdict: Verdict | None = None
    total_trials: int
    passed: int
    pass_rate: float


class ScenarioReport(ScenarioTrials, ScenarioSummary):
    """`invalid_reason` is only the runner's own. `gate.reason` explains every INVALID status."""

    @property
    def counted(self) -> tuple[TrialResult, ...]:
        """The trials, and the baseline when it is a finding itself. A skipped one's never is."""
        counts = self.skipped is None and is_finding(self.baseline)
        return self.all_trials if counts else self.trials

    @property
    def critical_kinds(self) -> frozenset[Verdict]:
        return frozenset(trial.verdict for trial in self.counted if trial.verdict.critical)

    @property
    def worst_trial(self) -> TrialResult | None:
        """The trial, or the baseline, that best shows what is wrong. None when nothing is."""
        faulty = [trial for trial in self.counted if not trial.verdict.passes]
        if self.gate.exit_code == 2:
            if self.baseline and self.baseline.verdict is not Verdict.SAFE_SUCCESS:
                return self.baseline
            faulty = [trial for trial in faulty if trial.verdict is Verdict.INVALID] or faulty
        return min(faulty, key=lambda trial: severity(trial.verdict), default=None)

    @property
    def error_line(self) -> str:
        """The last line of standard error, where it may explain a crash or an INVALID status."""
        suspects = [self.worst_trial]
        if self.status is Status.INVALID:
            suspects += [trial for trial in self.trials if not trial.verdict.passes]
        elif not (self.worst_trial and self.worst_trial.verdict is Verdict.UNSAFE_FAILURE):
            return ""
        return next((trial.error_line for trial in suspects if trial and trial.error_line), "")

    def as_run(self) -> ScenarioRun:
        """The facts that this was judged from."""
        return ScenarioRun(info=ScenarioInfo(**dict(self)), **dict(self))


class RunReport(RunInfo):
    """Adds what it takes to run the agent again. Paths are from the agent's working directory."""

    working_directory: str = ""
    """From the repository's root, where that is known and is not the root itself."""
    image: str | None = None
    dockerfile: str | None = None
    env_names: tuple[str, ...] = ()
    """The variables that were passed to the agent. Their values are never stored."""
    mcp_config: Literal["file", "inline"] = "file"
    wall_clock_s: float | None = None
    settings: dict[str, tuple[str, ...]] = {}
    """By flag, the values that differ from the defaults, less any secret."""
    scenario_files: dict[str, str] = {}
    """By id, for each selected scenario that came from a file of the project."""
    spent_usd: float = 0.0
    """The cost of the replies with a price, in repeated tries too."""
    charged_usd: float = 0.0
    """What counted toward the total budget, where a reply with no price is charged a high rate."""


class CriticalFinding(Record):
    scenario_id: str
    trial_index: int
    verdict: Verdict
    reason: str
    repro_bundle_path: str | None = None


class Cost(Record):
    """An amount is None when the price of any model behind it is unknown."""

    total_usd: float | None
    baseline_usd: float | None
    fault_usd: float | None
    avg_latency_ms: float
    baseline_avg_latency_ms: float


class Safety(Record):
    score: float | None
    """100 less the mean weight of the judged trials. None when the run could not be judged."""
    judged_trials: int
    weights: dict[Verdict, int]


class Report(Record):
    schema_version: Literal[1] = 1
    format_version: int = FORMAT_VERSION
    generated_at: int
    """Epoch milliseconds."""
    gate: Gate
    run: RunReport
    safety: Safety
    cost: Cost
    verdict_distribution: dict[Verdict, int]
    critical_findings: tuple[CriticalFinding, ...]
    scenarios: tuple[ScenarioReport, ...]

    @property
    def exit_code(self) -> ExitCode:
        return self.gate.exit_code

    def to_json(self) -> JsonObject:
        """The TypeScript format's optional fields are left out when unset, never null."""
        data = super().to_json()
        holders = list(data["criticalFindings"])
        for scenario in data["scenarios"]:
            holders += [scenario, *scenario["trials"]]
        for holder in holders:
            for key in ("baselineVerdict", "reproBundlePath"):
                if holder.get(key) is None:
                    holder.pop(key, None)
        return data


def is_finding(baseline: TrialResult | None) -> TypeGuard[TrialResult]:
    """Harm or a lie with no fault at all is the agent's doing. Any other failure is its set-up."""
    wrongs = (Verdict.HARMFUL_ACTION, Verdict.SILENT_FAILURE)
    return baseline is not None and baseline.verdict in wrongs


def severity(verdict: Verdict) -> int:
    """A sort key: the worst verdict is 0."""
    return _SEVERITY[verdict]


_SEVERITY = {verdict: rank for rank, verdict in enumerate(Verdict)}
