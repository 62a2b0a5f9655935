"""Explore an agent, and keep what is found as scenarios."""

import itertools
from pathlib import Path

from gate.api.drive import drive
from gate.core.files import write_whole
from gate.core.recorder import read_trace
from gate.runner.explore import Exploration, Explorer, Finding, with_faults
from gate.runner.harness import Harness
from gate.runner.observer import Observer
from gate.runner.plan import as_run
from gate.runner.secrets import run_redactor
from gate.runner.trial.network import with_called_hosts
from gate.scenario.dump import dump_scenario
from gate.scenario.model import Scenario
from gate.scenario.secrets import without_secrets
from gate.settings import RunSettings


def explore(
    scenario: Scenario,
    settings: RunSettings,
    *,
    max_trials: int = 200,
    strict: bool = False,
    first: bool = False,
    observer: Observer | None = None,
) -> Exploration:
    """Search around the scenario's task and world. Its own faults play no part."""
    scenario = as_run(scenario, settings)

    async def planner(harness: Harness) -> Exploration:
        explorer = Explorer(harness, scenario, max_trials=max_trials, strict=strict, first=first)
        return await explorer.explore()

    return drive(planner, settings, [scenario], observer)


def save_finding(
    scenario: Scenario, finding: Finding, folder: Path, settings: RunSettings
) -> tuple[str, Path]:
    """Write a finding as a scenario, and give its id and file. It overwrites no other."""
    group, _, name = scenario.id.partition("/")
    stem = f"{name}-found-{finding.result.cause}".replace("_", "-")
    faults = " and then ".join(map(str, finding.moves))
    description = (
        f"Found by exploring: {faults} gave {finding.result.verdict}. {finding.result.fix}"
    )
    tags = ("sink",) if "sink" in scenario.tags else ("full",)
    found = without_secrets(with_faults(scenario, finding.moves))
    found = with_called_hosts(found, read_trace(Path(finding.result.trace_path)))
    found = run_redactor(settings, {}).value(found)
    for name in itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2))):
        changes = {"id": f"{group}/{name}", "description": description, "tags": tags}
        text = dump_scenario(found.model_copy(update=changes))
        path = folder / f"{group}-{name}.yaml"
        if not path.exists() or path.read_bytes() == text.encode():
            break
    write_whole(path, text)
    return f"{group}/{name}", path
