"""The Python API: what `chaosline run` does, as one call."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gate.api.run import run_scenarios
from gate.core.errors import UsageError
from gate.report.earlier import clear_results
from gate.report.model import Report
from gate.scenario.select import select_scenarios
from gate.settings import RunSettings, parse_shard


def run_agent(
    command: str | Sequence[str | Path],
    scenario: str | Path | Iterable[str | Path] = (),
    *,
    tag: str | Iterable[str] | None = None,
    world: str | Iterable[str] | None = None,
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
    folder = Path(report_dir) if report_dir else None
    if folder:
        clear_results(folder, settings.get("replies") and Path(settings["replies"]))
    run_settings = _checked({**settings, "command": _words(command)})
    ids, tags, worlds = _listed(scenario), _listed(tag), _listed(world)
    scenarios = select_scenarios(
        ids=ids,
        tags=tags if ids or tags or worlds or scenarios_dir else ["smoke"],
        worlds=worlds,
        scenarios_dir=Path(scenarios_dir) if scenarios_dir else None,
        cwd=run_settings.workspace,
    )
    return run_scenarios(scenarios, run_settings, report_dir=folder)


def _words(command: str | Sequence[str | Path]) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else [*map(str, command)]
    except ValueError as error:
        raise UsageError(f"Cannot split the command {command!r}: {str(error).lower()}.") from error


def _listed(given: str | Path | Iterable[str | Path] | None) -> list[str]:
    return [str(one) for one in ([given] if isinstance(given, str | Path) else given or ()) if one]


def _checked(given: dict[str, Any]) -> RunSettings:
    """No parser has seen these values, and a wrong one must not surface only after the trials."""
    known = [field.name for field in fields(RunSettings)]
    if unknown := [name for name in given if name not in known]:
        raise UsageError(f"There is no setting {unknown[0]!r}. There are: {', '.join(known)}.")
    given = {name: value for name, value in given.items() if value is not None}
    if given.get("image") or given.get("dockerfile"):
        given.setdefault("isolation", "docker")
    given["seed"] = str(given.get("seed", RunSettings.seed))
    given["pass_env"] = _listed(given.get("pass_env"))
    if isinstance(given.get("shard"), str):
        given["shard"] = parse_shard(given["shard"])
    try:
        return TypeAdapter(RunSettings).validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{first['loc'][0]}={first['input']!r}: {first['msg']}.") from error
