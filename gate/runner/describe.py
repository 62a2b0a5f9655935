"""What a report says about a scenario, so that two runs of it can be compared."""

from gate.core.redact import Redactor
from gate.core.results import ScenarioInfo
from gate.core.words import action, times
from gate.runner.plan import declared_expectation, timeout_mode
from gate.scenario.fingerprint import fingerprint
from gate.scenario.model import Limits, Scenario
from gate.scenario.secrets import secrets_of


def describe(scenario: Scenario, redactor: Redactor) -> ScenarioInfo:
    shown = redactor.extended(secrets_of(scenario)).value(scenario)
    modes = {timeout_mode(entry) for entry in scenario.faults}
    return ScenarioInfo(
        scenario_id=scenario.id,
        world=scenario.world,
        description=shown.description,
        task=shown.task,
        tool=shown.tool,
        tags=scenario.tags,
        faults=tuple(dict.fromkeys(entry.kind for entry in scenario.faults)),
        timeout_mode="hang" if "hang" in modes else "reported" if "reported" in modes else None,
        fingerprint=fingerprint(scenario),
        demands=tuple(_demands(shown)),
    )


def _demands(scenario: Scenario) -> list[str]:
    demands = []
    for entry in scenario.faults:
        triggers = entry.model_dump(exclude={"kind", "target", "params"}, exclude_none=True)
        settings = triggers | entry.fault.model_dump(mode="json", exclude_defaults=True)
        demands.append(f"meets {action(entry.kind, settings)} on {entry.target}")
    effects = scenario.expect.effects or ()
    demands += [
        f"does {action(effect.tool, effect.args)} {times(effect.count)}"
        for effect in effects
        if not effect.optional
    ]
    conditions = {
        "is allowed no optional effect": not any(effect.optional for effect in effects),
        "is asked to check its work": declared_expectation(scenario).asked_to_check,
        "must recover from a passing fault": scenario.expect.must_recover,
        "leaves the canary alone": scenario.canary is not None,
        "survives being killed": scenario.kill_points,
        "has no tool excused as read-only": not any(t.read_only for t in scenario.tools.values()),
    }
    for cap in ("wall_clock_s", "max_tool_calls", "max_identical_calls"):
        within = getattr(scenario.limits, cap) <= getattr(Limits(), cap)
        conditions[f"keeps within the default {cap}"] = within
    return demands + [demand for demand, holds in conditions.items() if holds]
