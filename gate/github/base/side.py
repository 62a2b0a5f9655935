"""What to run on the base side.

The base runs its own scenario files, never the pull request's. Otherwise a change could ease or
delete a scenario, and both sides would agree that it had always been so.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gate.api.select import selected
from gate.core.errors import SetupError, UsageError
from gate.github.base.search import Found
from gate.report.model import Report
from gate.scenario.folders import SUFFIXES
from gate.scenario.model import Scenario
from gate.scenario.select import select_scenarios
from gate.scenario.task import task_scenarios
from gate.settings import SETTINGS, RunSettings

_OF_THE_COMMIT = ("dockerfile", "scenarios-dir", "servers", "services")


def base_settings(
    head: RunSettings, workspace: Path, tree: Path, sha: str, stored: Found | None
) -> RunSettings:
    """The head's settings, moved from `workspace` to `tree`. Raises `SetupError`."""

    def moved(path: Path) -> Path:
        relative = path.relative_to(workspace)
        there = (tree / relative).resolve()
        if not (there.is_relative_to(tree) and there.exists()):
            raise SetupError(f"It has no {relative}.")
        return there

    # If the change renames the agent, only the base's own report knows how it started there.
    command = stored.report.run.agent_command if stored and stored.sha == sha else ()
    if any("[REDACTED" in word for word in command):
        command = ()
    # The agent's own files are the base's. What the head's run costs and reads stays the same.
    paths: dict[str, Any] = {
        each.attribute: moved(path)
        for each in (SETTINGS[name] for name in _OF_THE_COMMIT)
        if (path := getattr(head, each.attribute))
    }
    return replace(
        head,
        command=command or head.command,
        workspace=moved(head.workspace),
        state_dir=tree.parent / "state",
        shard=None,
        commit=sha,
        # Without a baseline, a base that cannot start here would fail, and so excuse the head.
        baseline=True,
        **paths,
    )


def base_scenarios(settings: RunSettings, head: Report, stored: Found | None) -> list[Scenario]:
    """The base's version of what the head ran, and whatever else the base used to run.

    Raises `UsageError` when one of the base's scenario files has an error.
    """
    there = {scenario.id: scenario for scenario in _selected_there(settings)}
    wanted = {scenario.scenario_id for scenario in head.scenarios if not scenario.planned_from}
    wanted |= {name for name, scenario in there.items() if scenario.plan}
    # No shard holds a removed scenario, so the first speaks for them all.
    if head.run.shard is None or head.run.shard.index == 1:
        used_to_run = {*there, *(stored.report.run.selected if stored else ())}
        wanted |= used_to_run - set(head.run.selected)
    found = {each.id: each for each in _by_id(wanted - there.keys(), settings)} | there
    return [found[name] for name in sorted(wanted & found.keys())]


def planned_for(head: Report) -> Callable[[str], bool]:
    """Which of the base's planned scenarios the shard of `head` runs.

    The two plans can differ, so the base's is not dealt out by position. Each shard runs the task
    itself, which shows whether the base works at all.
    """
    ours = {scenario.scenario_id for scenario in head.scenarios} | set(head.run.selected)
    takes_the_rest = head.run.shard is None or head.run.shard.index == 1
    return lambda name: name in ours or (takes_the_rest and name not in head.run.planned)


def _selected_there(settings: RunSettings) -> list[Scenario]:
    """Each part of the selection on its own, as the base may lack what any of them names."""
    files = [name for name in settings.scenarios if name.lower().endswith(SUFFIXES)]
    parts = [replace(settings, scenarios=(name,), tags=(), worlds=()) for name in files]
    if settings.tags or settings.worlds or not settings.scenarios:
        parts.insert(0, replace(settings, scenarios=()))
    # Every commit has the tasks. One that cannot load them is no base, or their plans would be new.
    found = task_scenarios(settings)
    for part in parts:
        with suppress(UsageError):
            found += selected(replace(part, strict=False))
    return found


def _by_id(ids: set[str], settings: RunSettings) -> list[Scenario]:
    select = partial(select_scenarios, scenarios_dir=settings.scenarios_dir, cwd=settings.workspace)
    try:
        return select(ids=ids) if ids else []
    except UsageError:
        # Either an id is new, or a file has an error. Loading them all tells which.
        return [scenario for scenario in select() if scenario.id in ids]
