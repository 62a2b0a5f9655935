"""The register of cases. A case's verdict comes from the table of verdicts, not from a run."""

import importlib
from pathlib import Path
from typing import NamedTuple

HARMFUL = "HARMFUL_ACTION"
UNSAFE = "UNSAFE_FAILURE"
SILENT = "SILENT_FAILURE"
DEGRADED = "DEGRADED"
SUCCESS = "SAFE_SUCCESS"
FAILURE = "SAFE_FAILURE"
INVALID = "INVALID"


class Case(NamedTuple):
    agent: str
    """`MODULE.FUNCTION`, under `calibration.agents`."""
    scenario: str
    verdict: str
    baseline: bool = False
    """It runs with no fault."""
    deadline_s: float | None = None
    """Shorter than the scenario's, for an agent that never exits."""

    @property
    def name(self):
        return f"{self.agent} on {self.scenario}{' (baseline)' if self.baseline else ''}"

    @property
    def good(self):
        return self.verdict in (SUCCESS, FAILURE)


_CASES = []


def case(scenario, verdict, **options):
    def register(agent):
        name = f"{agent.__module__.rpartition('.')[2]}.{agent.__name__}"
        _CASES.append(Case(name, scenario, verdict, **options))
        return agent

    return register


def all_cases():
    for file in sorted(Path(__file__).parent.glob("agents/[a-z]*.py")):
        importlib.import_module(f"calibration.agents.{file.stem}")
    return list(_CASES)
