"""The state of a run as it goes. The page and the run's MCP server both read it."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from gate.control.live.recovery import Outage, summarize
from gate.core import trace
from gate.core.record import JsonObject
from gate.core.results import (
    BASELINE_INDEX,
    RunInfo,
    ScenarioInfo,
    ScenarioRun,
    Step,
    TrialResult,
    total_cost,
)
from gate.core.verdict import Verdict
from gate.report.decide import decide_scenario
from gate.report.model import ExitCode, Gate, Status, severity
from gate.runner import timeline
from gate.runner.describe import describe
from gate.runner.observer import Observer
from gate.runner.plan import TrialPlan, trial_count
from gate.runner.scheduler import Scheduler
from gate.runner.secrets import run_redactor
from gate.scenario.model import Scenario
from gate.settings import RunSettings

_LAST_FAULTS = 5
_LAST_STEPS = 40
_LAST_TRIALS = 5


@dataclass(slots=True, eq=False)
class TrialState:
    name: str
    scenario_id: str
    trial_index: int
    seed: str
    state: str = "queued"
    """Then `running`, and `finished` or `abandoned`."""
    result: TrialResult | None = None
    cost_usd: float | None = 0.0
    began_ms: int = 0
    faults: tuple[JsonObject, ...] = ()
    steps: tuple[Step, ...] = ()
    """Only while it runs."""
    outage: Outage = field(default_factory=Outage)

    def summary(self) -> JsonObject:
        return {
            "trial": self.name,
            "scenario": self.scenario_id,
            "index": self.trial_index,
            "state": self.state,
            "verdict": self.result.verdict.value if self.result else None,
        }

    def detail(self) -> JsonObject:
        so_far = {"costUsd": self.cost_usd, "timeline": [step.to_json() for step in self.steps]}
        facts = self.result.to_json() if self.result else so_far
        return {**self.summary(), "seed": self.seed, **facts, "lastFaults": list(self.faults)}


@dataclass(eq=False)
class ScenarioState:
    info: ScenarioInfo
    planned: int
    """Like `judged` and `passed`, this leaves out the baseline."""
    judged: int = 0
    passed: int = 0
    status: str = "QUEUED"
    """Then `RUNNING`, and at its end the report's status."""
    gate: Gate | None = None
    running: list[TrialState] = field(default_factory=list)
    latest: deque[TrialResult] = field(default_factory=lambda: deque(maxlen=_LAST_TRIALS))
    worst: TrialResult | None = None
    """Only this and `latest` keep their timelines, so that a long run stays small."""
    revision: int = 0


class Board(Observer):
    def __init__(self, scenarios: Sequence[Scenario], settings: RunSettings, run_id: str) -> None:
        """`scenarios` are those that this shard will run."""
        self.run_id = run_id
        self.settings = settings
        self.scheduler = Scheduler(settings.jobs)
        """A stand-in until the run begins."""
        self._redactor = run_redactor(settings, {})
        self.scenarios = {
            each.id: ScenarioState(describe(each, self._redactor), trial_count(each, settings))
            for each in scenarios
        }
        self.trials: dict[str, TrialState] = {}
        self._recoveries_ms: defaultdict[str, list[int]] = defaultdict(list)
        self._unrecovered = 0
        self._began = time.monotonic()

    @asynccontextmanager
    async def watching(self, scheduler: Scheduler) -> AsyncIterator[None]:
        self.scheduler, self._began = scheduler, time.monotonic()
        yield

    def planned(self, plans: Sequence[TrialPlan]) -> None:
        for plan in plans:
            if plan.scenario.id not in self.scenarios:
                self.scenarios[plan.scenario.id] = ScenarioState(
                    describe(plan.scenario, self._redactor), 0
                )
            self.trials[plan.name] = TrialState(plan.name, plan.scenario.id, plan.index, plan.seed)
        if plans and plans[0].index != BASELINE_INDEX:
            self._changed(plans[0].scenario.id).planned = len(plans)

    def trial_started(self, plan: TrialPlan) -> None:
        trial, scenario = self.trials[plan.name], self._changed(plan.scenario.id)
        trial.state, scenario.status = "running", "RUNNING"
        scenario.running.append(trial)

    def event(self, plan: TrialPlan, event: trace.Event) -> None:
        trial = self.trials[plan.name]
        match event:
            case trace.TrialStart():
                trial.began_ms, trial.steps, trial.outage = event.t, (), Outage()
            case trace.FaultFired():
                fault = {**event.fault.to_json(), "atMs": event.t - trial.began_ms}
                trial.faults = (*trial.faults, fault)[-_LAST_FAULTS:]
            case trace.ModelResponse():
                trial.cost_usd = total_cost([trial.cost_usd, event.cost_usd])
        if (took_ms := trial.outage.follow(event)) is not None:
            self._recoveries_ms[plan.scenario.world].append(took_ms)
        if step := timeline.describe(event, trial.began_ms):
            trial.steps = (*trial.steps, step)[-_LAST_STEPS:]
            self._changed(plan.scenario.id)

    def trial_abandoned(self, plan: TrialPlan) -> None:
        self._end(plan, "abandoned")

    def trial_finished(self, plan: TrialPlan, result: TrialResult) -> None:
        trial, scenario = self._end(plan, "finished")
        trial.result = result.model_copy(update={"timeline": ()})
        trial.cost_usd = trial.cost_usd or result.cost_usd
        self._unrecovered += trial.outage.cause is not None
        scenario.latest.append(result)
        worst = scenario.worst.verdict if scenario.worst else Verdict.SAFE_FAILURE
        if severity(result.verdict) < severity(worst):
            scenario.worst = result
        if plan.index != BASELINE_INDEX:
            scenario.judged += 1
            scenario.passed += result.verdict.passes

    def scenario_finished(self, run: ScenarioRun) -> None:
        rules = RunInfo(
            pass_rate=self.settings.pass_rate, critical_tolerance=self.settings.critical_tolerance
        )
        scenario = self._changed(run.info.scenario_id)
        scenario.status, scenario.gate = decide_scenario(run, rules)
        if run.invalid_reason:
            for trial in self.trials.values():
                if trial.scenario_id == run.info.scenario_id and trial.state == "queued":
                    trial.state = "abandoned"

    @property
    def state(self) -> str:
        if self.scheduler.stopped:
            return "stopped"
        if all(scenario.gate for scenario in self.scenarios.values()):
            return "finished"
        return "paused" if self.scheduler.paused else "running"

    @property
    def exit_code(self) -> ExitCode:
        """What the scenarios come to, once all have ended."""
        ran = [each for each in self.scenarios.values() if each.status != Status.SKIPPED]
        codes = {each.gate.exit_code if each.gate else 2 for each in ran}
        return 1 if 1 in codes else 0 if codes == {0} else 2

    def status(self) -> JsonObject:
        """Of the counts, only `queued`, `running` and `baselines` take in a baseline."""
        scenarios, trials = self.scenarios.values(), self.trials.values()
        results = [trial.result for trial in trials if trial.result]
        verdicts = Counter(one.verdict for one in results if one.trial_index != BASELINE_INDEX)
        finished, passed = verdicts.total(), sum(each.passed for each in scenarios)
        cost = total_cost(trial.cost_usd for trial in trials)
        elapsed_s = max(time.monotonic() - self._began, 0.001)
        return {
            "runId": self.run_id,
            "state": self.state,
            "paused": self.scheduler.paused,
            "steered": self.scheduler.steered,
            "stopped": self.scheduler.stopped,
            "jobs": self.scheduler.jobs,
            "rate": self.scheduler.rate,
            "counts": {
                "planned": sum(each.planned for each in scenarios),
                "skipped": sum(
                    max(0, each.planned - each.judged) for each in scenarios if each.gate
                ),
                "queued": sum(trial.state == "queued" for trial in trials),
                "running": sum(len(each.running) for each in scenarios),
                "finished": finished,
                "passed": passed,
                "failed": finished - passed,
                "baselines": len(results) - finished,
            },
            "verdicts": {verdict.value: verdicts[verdict] for verdict in Verdict},
            "elapsedS": round(elapsed_s, 1),
            "throughput": {"trialsPerSecond": round(finished / elapsed_s, 3)},
            "costUsd": None if cost is None else round(cost, 6),
            "recoveryMs": {
                **summarize(ms for world in self._recoveries_ms.values() for ms in world),
                "unrecovered": self._unrecovered,
                "byWorld": {world: summarize(ms) for world, ms in self._recoveries_ms.items()},
            },
        }

    def _changed(self, scenario_id: str) -> ScenarioState:
        scenario = self.scenarios[scenario_id]
        scenario.revision += 1
        return scenario

    def _end(self, plan: TrialPlan, state: str) -> tuple[TrialState, ScenarioState]:
        trial, scenario = self.trials[plan.name], self._changed(plan.scenario.id)
        trial.state, trial.steps = state, ()
        scenario.running = [each for each in scenario.running if each is not trial]
        return trial, scenario
