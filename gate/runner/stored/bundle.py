"""A bundle: one critical trial, with all that it takes to grade it or run it again."""

import hashlib
import json
import time
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import to_json

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.core.record import JsonObject, Record
from gate.core.redact import REDACTED
from gate.core.results import TrialResult
from gate.core.trace import Event, TrialStart, of_kind
from gate.core.verdict import Verdict
from gate.proxy.model.replies.recorded import Exchange
from gate.runner.plan import TrialPlan
from gate.runner.stored.origin import signature
from gate.runner.trial.environment import passed_variables
from gate.runner.trial.network import with_called_hosts
from gate.runner.trial.run import Recording
from gate.scenario.model import Scenario
from gate.scenario.secrets import without_secrets
from gate.settings import RunSettings
from gate.worlds.servers.effects.upgrade import upgraded

BUNDLE_VERSION = 1
_LIMIT_BYTES = 200 * 2**20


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
    env_names: tuple[str, ...] = ()
    agent_url: str | None = None
    agent_body: str | None = None
    agent_answer: str | None = None
    mcp_config: str
    events: list[Event]
    exchanges: list[Exchange]


def bundle_text(
    plan: TrialPlan, settings: RunSettings, recording: Recording, result: TrialResult
) -> str:
    scenario = _without_canary(without_secrets(plan.scenario)).model_copy(
        update={"faults": plan.faults}
    )
    scenario = with_called_hosts(scenario, recording.events)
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
        env_names=tuple(passed_variables(settings.pass_env)),
        agent_url=settings.agent_url,
        agent_body=settings.agent_body,
        agent_answer=settings.agent_answer,
        mcp_config=settings.mcp_config,
        events=recording.events,
        exchanges=recording.exchanges,
    )
    fields = recording.redactor.value(bundle).to_json()
    checksum = _checksum(fields)
    seal = {"checksum": checksum, "signature": signature(settings.state_dir, checksum)}
    # With an indent, `json` writes in Python, and takes seconds over a large tool result.
    return to_json(fields | seal, indent=1).decode() + "\n"


def read_bundle(path: Path, state_dir: Path) -> tuple[Bundle, bool]:
    """The bundle, and whether the checkout that owns `state_dir` made it. Raises `UsageError`."""
    fields = _parse(path)
    checksum, signed = fields.pop("checksum", None), fields.pop("signature", None)
    if checksum != _checksum(fields):
        raise UsageError(
            f"{path} was edited or damaged: its checksum does not match. Get the original again."
        )
    try:
        bundle = Bundle.model_validate(fields)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise UsageError(f"{path} is no valid bundle: {where} is missing or wrong.") from error
    if not of_kind(bundle.events, TrialStart):
        raise UsageError(f"{path} is no valid bundle: it holds no trace.")
    bundle = bundle.model_copy(update={"events": upgraded(bundle.events)})
    return bundle, signed is not None and signed == signature(state_dir, str(checksum))


def _parse(path: Path) -> JsonObject:
    try:
        fields = json.loads(read_text(path, limit_bytes=_LIMIT_BYTES))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is cut off or is not JSON ({error}). Get it again.") from error
    if not isinstance(fields, dict) or "scenarioId" not in fields:
        raise UsageError(f"{path} is not a bundle. Bundles lie under repro/ in a report folder.")
    version = fields.get("formatVersion")
    if version is None and "events" not in fields:
        raise UsageError(
            f"{path} is a TypeScript Chaosline bundle, which holds no recording. "
            "Run its scenario again to make one that can be replayed."
        )
    if isinstance(version, int) and version > BUNDLE_VERSION:
        raise UsageError(
            f"{path} is in bundle format {version}, which is newer than this release's "
            f"{BUNDLE_VERSION}. Upgrade Chaosline."
        )
    return fields


def _checksum(fields: JsonObject) -> str:
    """The same however an editor or `jq` lays the file out, even where it writes 1 for 1.0."""
    normal = json.loads(json.dumps(fields), parse_int=float)
    return hashlib.sha256(json.dumps(normal, sort_keys=True).encode()).hexdigest()


def _without_canary(scenario: Scenario) -> Scenario:
    canary = scenario.canary and scenario.canary.model_copy(update={"secret": REDACTED})
    return scenario.model_copy(update={"canary": canary, "source": ""})
