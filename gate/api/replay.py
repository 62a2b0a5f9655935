"""The planner behind `replay`: one trial again, with its faults and its model's replies."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from gate.api.drive import drive
from gate.core.errors import HarnessError, UsageError
from gate.core.redact import CANARY_MARK
from gate.core.results import TrialResult
from gate.core.trace import Event, TrialStart, of_kind
from gate.core.verdict import Cause, Verdict
from gate.grade.reader.load import load_reader
from gate.grade.result import result_of
from gate.proxy.model.tape import Tape
from gate.runner.bundle import Bundle
from gate.runner.observer import Observer
from gate.runner.plan import TrialPlan, as_run
from gate.scenario.dump import dump_scenario
from gate.scenario.load import load_text
from gate.scenario.mcp_config import with_configured_servers
from gate.scenario.model import Scenario
from gate.scenario.select import select_scenarios
from gate.settings import RunSettings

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


def regrade(bundle: Bundle, judge: str | None = None) -> Replay:
    """Grade the recorded trace again. Nothing runs."""
    return Replay(bundle.verdict, result_of(bundle.events, load_reader(judge=judge)), bundle.events)


def rerun(
    bundle: Bundle, settings: RunSettings, *, live: bool = False, observer: Observer | None = None
) -> Replay:
    """Run `settings.command` and the bundle's servers. Ask `check_consent` first."""
    bundle = _with_a_secret(bundle)
    scenario = as_run(
        with_configured_servers(_checked(bundle.scenario), settings.workspace), settings
    )
    tape = Tape(bundle.exchanges, live)
    expect = of_kind(bundle.events, TrialStart)[0].expect
    plan = TrialPlan(scenario, bundle.trial_index, bundle.seed, scenario.faults, expect, tape)
    trial = drive(lambda harness: harness.run(plan), settings, [scenario], observer)
    if trial is None:
        raise HarnessError("The replay was interrupted.")
    result = trial.result
    if tape.divergence and not live:
        result = result.model_copy(
            update={
                "verdict": Verdict.INVALID,
                "cause": Cause.SETUP,
                "reason": "The agent's model requests diverged from the recording.",
                "fix": "Add --live to go on from there with the real model.",
            }
        )
    return Replay(bundle.verdict, result, trial.recording.events, tape.divergence)


def commands_in(bundle: Bundle) -> list[str]:
    """All that the bundle would have this machine run or contact."""
    lines = [f"agent: {shlex.join([bundle.agent_command, *bundle.agent_args])}"]
    for server in bundle.scenario.servers:
        variables = [f"{name}={value}" for name, value in server.env.items()]
        words = [*variables, *server.command, *filter(None, [server.url])]
        lines.append(f"server: {shlex.join(words)}")
    return lines


def check_consent(bundle: Bundle, *, agent_given: bool, workspace: Path) -> None:
    """Raises `UsageError` when a bundle from elsewhere would choose what runs here."""
    if not agent_given:
        raise UsageError(
            "This bundle was not made in this checkout, so its command is not run unasked. "
            "Give your agent after `--`, or add --yes to run the command above."
        )
    if bundle.scenario.servers and not _has_these_servers(workspace, bundle):
        raise UsageError(
            "This bundle was not made in this checkout, and no scenario here has its server. "
            "Add --yes to run the server above."
        )


def _checked(scenario: Scenario) -> Scenario:
    """Hold a stranger's scenario to a file's rules."""
    text = dump_scenario(scenario)
    return load_text(text, "the bundle's scenario")


def _has_these_servers(workspace: Path, bundle: Bundle) -> bool:
    own = select_scenarios(cwd=workspace)
    return any(scenario.servers == bundle.scenario.servers for scenario in own)


def _with_a_secret(bundle: Bundle) -> Bundle:
    """The canary's real secret is not in a bundle, so a stand-in takes its every place."""
    if bundle.scenario.canary is None:
        return bundle
    fields = json.loads(json.dumps(bundle.to_json()).replace(CANARY_MARK, _STAND_IN_SECRET))
    fields["scenario"]["canary"]["secret"] = _STAND_IN_SECRET
    return Bundle.model_validate(fields)
