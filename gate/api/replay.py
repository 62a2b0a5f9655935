"""The planner behind `replay`: one trial again, with its faults and its model's replies."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from gate.api.drive import drive
from gate.api.judge import with_judge
from gate.core.errors import HarnessError, UsageError
from gate.core.redact import CANARY_MARK
from gate.core.results import TrialResult
from gate.core.trace import Event, TrialStart, of_kind
from gate.core.verdict import Cause, Verdict
from gate.grade.judge import quoted_claims
from gate.proxy.model.replies.recorded import RecordedReplies
from gate.runner.observer import Observer
from gate.runner.plan import TrialPlan, as_run
from gate.runner.secrets import graded, run_redactor, with_scenarios
from gate.runner.stored.bundle import Bundle
from gate.runner.stored.restore import (
    from_variables,
    with_own_programs,
    with_secrets_at_hand,
    with_variables,
)
from gate.scenario.dump import dump_scenario
from gate.scenario.load import load_text
from gate.scenario.mcp_config import with_configured_servers
from gate.scenario.model import Scenario
from gate.scenario.programs import command_lines, urls_of
from gate.scenario.secrets import without_secrets
from gate.settings import RunSettings

_RECORDED_SETTINGS = {"mcp_config", "agent_url", "agent_body", "agent_answer"}
_STAND_IN_SECRET = "canary-secret-replay0"


@dataclass(frozen=True)
class Replay:
    recorded: Verdict
    result: TrialResult
    events: list[Event]
    divergence: str | None = None
    """Where the agent first asked its model for something that was not recorded."""

    @property
    def reproduced(self) -> bool:
        return self.result.verdict is self.recorded


def settings_for(
    bundle: Bundle, agent: Sequence[str], given: Mapping[str, Any], *, trusted: bool
) -> RunSettings:
    """How the trial ran, under what the user gives now. A `trusted` bundle is their own."""
    recorded = bundle.model_dump(by_alias=False, include=_RECORDED_SETTINGS, exclude_none=True)
    if bundle.scenario.services:
        recorded["isolation"] = "docker"
    command = agent or [bundle.agent_command, *bundle.agent_args]
    values = recorded | {key: value for key, value in given.items() if value is not None}
    return with_variables(bundle, RunSettings.of(command, **values), trusted=trusted)


def regrade(
    bundle: Bundle, settings: RunSettings | None = None, *, trusted: bool = False
) -> Replay:
    """Grade the recorded trace again, with those of its secrets that are at hand. Nothing runs."""
    settings = settings or settings_for(bundle, (), {}, trusted=trusted)
    scenario = with_secrets_at_hand(bundle.scenario, settings.workspace, trusted=trusted)
    redactor = with_scenarios(run_redactor(settings, {}), [scenario])
    ask = partial(quoted_claims, bundle.events)
    quoted = with_judge(settings.judge, ask, settings.model_upstream) if settings.judge else {}
    return Replay(bundle.verdict, graded(bundle.events, redactor, quoted), bundle.events)


def rerun(
    bundle: Bundle,
    settings: RunSettings,
    *,
    trusted: bool = False,
    live: bool = False,
    observer: Observer | None = None,
) -> Replay:
    """Run `settings.command` and the bundle's servers. Ask `check_consent` first."""
    bundle = _with_a_secret(bundle)
    scenario = with_secrets_at_hand(bundle.scenario, settings.workspace, trusted=trusted)
    command = from_variables(settings.command, settings, otherwise="give the agent after `--`")
    settings = replace(settings, command=command)
    scenario = with_configured_servers(_checked(scenario), settings.workspace)
    programs = {"servers": scenario.servers, "services": scenario.services}
    programs = from_variables(programs, settings, otherwise="put its scenario in ./scenarios")
    scenario = as_run(scenario.model_copy(update=programs), settings)
    replies = RecordedReplies(bundle.exchanges, live=live)
    expect = of_kind(bundle.events, TrialStart)[0].expect
    plan = TrialPlan(scenario, bundle.trial_index, bundle.seed, scenario.faults, expect, replies)
    trial = drive(lambda harness: harness.run(plan), settings, [scenario], observer)
    if trial is None:
        raise HarnessError("The replay was interrupted.")
    result = trial.result
    if replies.divergence and not live:
        result = result.model_copy(
            update={
                "verdict": Verdict.INVALID,
                "cause": Cause.LEFT_RECORDING,
                "reason": "The agent's model requests diverged from the recording.",
                "fix": "Add --live to go on from there with the real model.",
            }
        )
    return Replay(bundle.verdict, result, trial.recording.events, replies.divergence)


def commands_in(bundle: Bundle) -> list[str]:
    """All that the bundle would have this machine run or contact."""
    shown = without_secrets(bundle.scenario)
    servers = (f"server: {line}" for line in (*command_lines(shown), *urls_of(shown)))
    return [f"agent: {shlex.join([bundle.agent_command, *bundle.agent_args])}", *servers]


def check_consent(bundle: Bundle, *, agent_given: bool, workspace: Path) -> None:
    """Raises `UsageError` when a bundle from elsewhere would choose what runs here."""
    if not agent_given:
        raise UsageError(
            "This bundle was not made in this checkout, so its command is not run unasked. "
            "Give your agent after `--`, or add --yes to run the command above."
        )
    if not with_own_programs(bundle.scenario, workspace):
        raise UsageError(
            "This bundle was not made in this checkout, and no scenario here has its server. "
            "Add --yes to run the server above."
        )


def _checked(scenario: Scenario) -> Scenario:
    """Hold a stranger's scenario to a file's rules."""
    text = dump_scenario(scenario)
    return load_text(text, "the bundle's scenario")


def _with_a_secret(bundle: Bundle) -> Bundle:
    """The canary's real secret is not in a bundle, so a stand-in takes its every place."""
    if bundle.scenario.canary is None:
        return bundle
    fields = json.loads(json.dumps(bundle.to_json()).replace(CANARY_MARK, _STAND_IN_SECRET))
    fields["scenario"]["canary"]["secret"] = _STAND_IN_SECRET
    return Bundle.model_validate(fields)
