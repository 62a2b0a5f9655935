"""What to run on the base side.

The base runs its own scenario files, never the pull request's. Otherwise a change could ease or
delete a scenario, and both sides would agree that it had always been so.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gate.core.errors import SetupError, UsageError
from gate.github.base_search import Found
from gate.github.inputs import Selection
from gate.report.model import Report
from gate.scenario.folders import SUFFIXES
from gate.scenario.model import Scenario
from gate.scenario.select import select_scenarios
from gate.settings import RunSettings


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
    return replace(
        head,
        command=command or head.command,
        workspace=moved(head.workspace),
        dockerfile=moved(head.dockerfile) if head.dockerfile else None,
        state_dir=tree.parent / "state",
        shard=None,
        commit=sha,
    )


def base_scenarios(
    selection: Selection, folder: Path, head: Report, stored: Found | None
) -> list[Scenario]:
    """The base's version of what the head ran, and whatever else the base used to run.

    Raises `UsageError` when one of the base's scenario files has an error.
    """
    selected = {scenario.id: scenario for scenario in _selected_there(selection, folder)}
    wanted = {scenario.scenario_id for scenario in head.scenarios}
    # No shard holds a removed scenario, so the first speaks for them all.
    if head.run.shard is None or head.run.shard.index == 1:
        used_to_run = {*selected, *(stored.report.run.selected if stored else ())}
        wanted |= used_to_run - set(head.run.selected)
    found = {each.id: each for each in _by_id(wanted - selected.keys(), folder)} | selected
    return [found[name] for name in sorted(wanted & found.keys())]


def _selected_there(selection: Selection, folder: Path) -> list[Scenario]:
    """Each part of the selection on its own, as the base may lack what any of them names."""
    found: list[Scenario] = []
    if selection.tags or selection.worlds:
        with suppress(UsageError):
            found += select_scenarios(tags=selection.tags, worlds=selection.worlds, cwd=folder)
    for path in (name for name in selection.ids if name.lower().endswith(SUFFIXES)):
        with suppress(UsageError):
            found += select_scenarios(ids=[path], cwd=folder)
    return found


def _by_id(ids: set[str], folder: Path) -> list[Scenario]:
    try:
        return select_scenarios(ids=ids, cwd=folder) if ids else []
    except UsageError:
        # Either an id is new, or a file has an error. Loading them all tells which.
        return [scenario for scenario in select_scenarios(cwd=folder) if scenario.id in ids]
