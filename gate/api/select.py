"""From settings to the scenarios that they select. Every front comes this way."""

from pathlib import Path

from gate.core.errors import UsageError
from gate.scenario.model import Scenario
from gate.scenario.module import select_from_module
from gate.scenario.review import review
from gate.scenario.select import select_scenarios
from gate.scenario.task import task_scenarios
from gate.settings import RunSettings, spell


def selects_any(settings: RunSettings) -> bool:
    return bool(settings.tasks or settings.worlds) or _names_scenarios(settings)


def selected(settings: RunSettings) -> list[Scenario]:
    """Those tagged `smoke`, when nothing is selected. Raises `UsageError`."""
    tasks = {scenario.id: scenario for scenario in task_scenarios(settings)}
    written = _written(settings) if _names_scenarios(settings) or not tasks else []
    if settings.save and not tasks and not any(each.plan for each in written):
        raise UsageError(f"{spell('save')} writes the plan for a task. Give {spell('task')} too.")
    return [*tasks.values(), *(each for each in written if each.id not in tasks)]


def _names_scenarios(settings: RunSettings) -> bool:
    named = settings.scenarios or settings.tags
    return bool(named or settings.scenarios_dir or settings.scenarios_module)


def _written(settings: RunSettings) -> list[Scenario]:
    tags = settings.tags if selects_any(settings) else ("smoke",)
    wanted = {"ids": settings.scenarios, "tags": tags, "worlds": settings.worlds}
    if settings.scenarios_module:
        scenarios = select_from_module(settings.scenarios_module, **wanted)
    else:
        cwd = None if settings.workspace == Path.cwd() else settings.workspace
        scenarios = select_scenarios(**wanted, scenarios_dir=settings.scenarios_dir, cwd=cwd)
    paths = [Path(scenario.source) for scenario in scenarios if scenario.source]
    if settings.strict and paths and (warnings := review(paths, strict=True).warnings):
        heading = f"With {spell('strict')}, a warning is an error."
        raise UsageError("\n".join([heading, *map(str, warnings)]))
    return scenarios
