"""Running the demo's two agents through the same runner, proxy and grader as anyone's."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from gate.api.demo.policy import refund_model
from gate.api.run import run_scenarios
from gate.core.effects import Effect
from gate.core.errors import HarnessError, UsageError
from gate.core.files import shipped
from gate.core.recorder import read_trace
from gate.core.results import TrialResult
from gate.core.trace import WorldMutation, of_kind
from gate.core.verdict import Verdict
from gate.proxy.model.price_list import SCRIPTED_MODEL
from gate.proxy.model.scripted.server import scripted_model
from gate.scenario.load import load_file
from gate.scenario.model import Scenario
from gate.settings import RunSettings

DEMO_DIR = Path(".chaosline/demo")

_SCENARIO_FILE = "payments/timeout-after-commit.yaml"
_AGENT = (sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py")))
_AGENTS = (("naive", (), Verdict.HARMFUL_ACTION), ("fixed", ("--keyed",), Verdict.SAFE_SUCCESS))


@dataclass(frozen=True)
class AgentRun:
    """How one agent fared."""

    agent: str
    expected: Verdict
    trial: TrialResult
    ledger: tuple[Effect, ...]
    report_dir: Path


@dataclass(frozen=True)
class Demo:
    scenario: Scenario
    runs: tuple[AgentRun, ...]

    @property
    def passed(self) -> bool:
        return all(run.trial.verdict is run.expected for run in self.runs)


def run_demo(directory: Path = DEMO_DIR) -> Demo:
    """Replaces what an earlier demo left in `directory`. Raises `HarnessError` if it is stopped."""
    # By file, since a scenario in the user's folder could have taken the id.
    scenario = load_file(shipped("scenarios") / _SCENARIO_FILE)
    runs = []
    with scripted_model(refund_model, name=SCRIPTED_MODEL) as model:
        for agent, flags, expected in _AGENTS:
            folder = _emptied(directory / agent)
            settings = RunSettings(
                command=(*_AGENT, *flags), state_dir=folder, trials=1, model_upstream=model.url
            )
            trial = _only_trial(scenario, settings, folder)
            mutations = of_kind(read_trace(Path(trial.trace_path)), WorldMutation)
            runs.append(
                AgentRun(agent, expected, trial, tuple(m.effect for m in mutations), folder)
            )
    return Demo(scenario, tuple(runs))


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot make {folder}: {error.strerror}. Run the demo in a writable folder."
        ) from error
    return folder


def _only_trial(scenario: Scenario, settings: RunSettings, folder: Path) -> TrialResult:
    report = run_scenarios([scenario], settings, report_dir=folder)
    if report.run.stopped or not report.scenarios[0].trials:
        raise HarnessError(f"The demo did not finish: {report.run.stopped or report.gate.reason}")
    return report.scenarios[0].trials[0]
