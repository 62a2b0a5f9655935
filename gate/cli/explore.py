"""`chaosline explore`."""

from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json
from gate.cli.options import Agent, Given, takes_settings
from gate.core.errors import HarnessError, UsageError
from gate.core.setting import split_words
from gate.settings import RunSettings

if TYPE_CHECKING:
    from gate.runner.explore import Exploration
    from gate.scenario.model import Scenario


@takes_settings("explore", total_budget_usd=5)
def explore(
    *,
    agent: Agent = None,
    given: Given,
    server: Annotated[
        str | None, typer.Option(help="The command of your own MCP server, for --task.")
    ] = None,
    max_trials: Annotated[
        int, typer.Option("--max-trials", "--trials", min=3, help="The budget of trials.")
    ] = 200,
    first: Annotated[bool, typer.Option("--first", help="Stop at the first finding.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also report believing a tool's falsehood.")
    ] = False,
    output: Output = Format.TEXT,
) -> None:
    """Try each fault at each call that an agent makes, then pairs. Exits 1 on a finding."""
    from gate.api import explore as api
    from gate.cli.progress import progress
    from gate.report.exploration import exploration_json, exploration_text

    if (server or "worlds" in given) and not given.keys() & {"image", "dockerfile"}:
        given.setdefault("isolation", "local")
    settings = RunSettings.of(agent, **given)
    start, save = _start(settings, server), settings.save
    found = api.explore(
        start, settings, max_trials=max_trials, strict=strict, first=first, observer=progress()
    )
    if output is Format.TEXT:
        show(exploration_text(found))
    saved = (
        [api.save_finding(start, each, save, settings) for each in found.findings] if save else []
    )
    for scenario_id, path in saved:
        note(f"Saved {path}, as {scenario_id}")
    if output is Format.JSON:
        show_json(exploration_json(found) | {"saved": [str(path) for _, path in saved]})
    if not found.findings:
        _check_judged(found)
    raise typer.Exit(1 if found.findings else 0)


def _check_judged(found: "Exploration") -> None:
    """No finding is a pass only when the search ran its course, and its trials could be read."""
    from gate.core.verdict import Cause, Verdict

    unjudged = [
        each.result
        for each in found.attempts
        if each.result.verdict is Verdict.INVALID and each.result.cause is not Cause.FAULT_NOT_FIRED
    ]
    if found.stopped or unjudged:
        note(found.stopped or f"{len(unjudged)} trials could not be judged. {unjudged[0].reason}")
        raise typer.Exit(2)
    if not found.attempts:
        raise HarnessError("The agent made no call at which a fault could be tried.")


def _start(settings: RunSettings, server: str | None) -> "Scenario":
    from gate.scenario.select import select_one
    from gate.scenario.task import task_scenarios
    from gate.worlds.servers.spec import ServerSpec

    names, tasks = settings.scenarios, settings.tasks
    if len(names + tasks) != 1 or (names and (settings.worlds or server)):
        raise UsageError("Give one --task, with or without --world or --server, or one --scenario.")
    if names:
        return select_one(names[0], settings.scenarios_dir)
    spec = ServerSpec(command=split_words(server)) if server else None
    [task] = task_scenarios(settings, spec)
    return task.model_copy(update={"id": f"{task.world}/task"})
