"""A bundle: one critical trial, with all that it takes to grade it or run it again."""

import hashlib
import json
import time

from gate.core.record import JsonObject, Record
from gate.core.redact import REDACTED
from gate.core.results import TrialResult
from gate.core.trace import Event
from gate.core.verdict import Verdict
from gate.proxy.model.tape import Exchange
from gate.runner.plan import TrialPlan
from gate.runner.settings import RunSettings
from gate.runner.trial import Recording
from gate.scenario.model import Scenario

BUNDLE_VERSION = 1


class Bundle(Record):
    """The fields down to `timestamp` are those of the TypeScript Chaosline's bundles."""

    scenario_id: str
    trial_index: int
    seed: str
    verdict: Verdict
    reason: str
    world: str
    fault_schedule: JsonObject
    tool_name: str | None
    agent_command: str
    agent_args: tuple[str, ...]
    budget_usd: float
    wall_clock_cap_ms: int
    step_cap: int
    max_retries: int
    derived_from: JsonObject
    demo_task_prompt: str
    trace_path: str
    ledger_path: str
    timestamp: int
    format_version: int = BUNDLE_VERSION
    scenario: Scenario
    """With this trial's own faults."""
    mcp_config: str
    events: list[Event]
    exchanges: list[Exchange]


def bundle_text(
    plan: TrialPlan, settings: RunSettings, recording: Recording, result: TrialResult
) -> str:
    scenario = _without_secrets(plan.scenario).model_copy(update={"faults": plan.faults})
    canary = {"canary": scenario.canary.to_json()} if scenario.canary else {}
    bundle = Bundle(
        scenario_id=scenario.id,
        trial_index=plan.index,
        seed=plan.seed,
        verdict=result.verdict,
        reason=result.reason,
        world=scenario.world,
        fault_schedule={"faults": [entry.to_json() for entry in plan.faults], **canary},
        tool_name=scenario.tool,
        agent_command=settings.command[0],
        agent_args=settings.command[1:],
        budget_usd=scenario.limits.budget_usd or settings.budget_usd,
        wall_clock_cap_ms=int(scenario.limits.wall_clock_s * 1000),
        step_cap=scenario.limits.max_tool_calls,
        max_retries=scenario.limits.max_identical_calls,
        derived_from=scenario.derived_from,
        demo_task_prompt=scenario.task,
        trace_path=result.trace_path,
        ledger_path=result.trace_path.replace("trace.jsonl", "world-snapshot.json"),
        timestamp=int(time.time() * 1000),
        scenario=scenario,
        mcp_config=settings.mcp_config,
        events=recording.events,
        exchanges=recording.exchanges,
    )
    fields = recording.redactor.value(bundle.to_json())
    return json.dumps(fields | {"checksum": checksum(fields)}, indent=1, ensure_ascii=False) + "\n"


def checksum(fields: JsonObject) -> str:
    """Shows that a bundle was damaged or edited. It does not show who made it."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _without_secrets(scenario: Scenario) -> Scenario:
    canary = scenario.canary and scenario.canary.model_copy(update={"secret": REDACTED})
    return scenario.model_copy(update={"canary": canary, "source": ""})
