"""The Python API: what `chaosline run` does, as one call."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gate.api.run import run_scenarios
from gate.report.model import Report
from gate.runner.settings import RunSettings
from gate.scenario.select import select_scenarios


def run_agent(
    command: str | Sequence[str | Path],
    scenario: str | Path | Iterable[str | Path] = (),
    *,
    tag: str | None = None,
    world: str | None = None,
    scenarios_dir: str | Path | None = None,
    report_dir: str | Path | None = None,
    **settings: Any,
) -> Report:
    """Run an agent through the scenarios named by id or file, or else through those tagged `smoke`.

    A command given as text is split as a shell would split it, but runs with no shell.
    `settings` are the fields of `RunSettings`, such as `trials=3` or `isolation="docker"`.
    An agent that fails gives a report like any other: see `report.gate.passed`.
    Raises `ChaoslineError` when the run cannot begin.
    """
    words = shlex.split(command) if isinstance(command, str) else map(str, command)
    if settings.get("image") or settings.get("dockerfile"):
        settings.setdefault("isolation", "docker")
    for name in ("workspace", "state_dir", "dockerfile", "prices"):
        if settings.get(name):
            settings[name] = Path(settings[name])
    run_settings = RunSettings(command=tuple(words), **settings)
    ids = [str(one) for one in ([scenario] if isinstance(scenario, str | Path) else scenario)]
    tag = tag or (None if ids or world or scenarios_dir else "smoke")
    scenarios = select_scenarios(
        ids=ids,
        tags=[tag] if tag else [],
        worlds=[world] if world else [],
        scenarios_dir=Path(scenarios_dir) if scenarios_dir else None,
        cwd=run_settings.workspace,
    )
    folder = Path(report_dir) if report_dir else None
    return run_scenarios(scenarios, run_settings, report_dir=folder)
