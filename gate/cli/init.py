"""`chaosline init`."""

import os
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note
from gate.cli.hub import show_created
from gate.core.errors import ChaoslineError, UsageError


class Language(StrEnum):
    PYTHON = "python"
    NODE = "node"


def init(
    agent: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- AGENT...]", help="The agent's command, for the workflow and assistants."
        ),
    ] = None,
    language: Annotated[
        Language | None,
        typer.Option(case_sensitive=False, help="Of the tool server. By default the project's."),
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(help="A task for the agent. Only the workflow is then written. Repeatable."),
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For the assistants' MCP server. Repeatable."),
    ] = None,
    add_server: Annotated[
        bool,
        typer.Option("--register", help="Add our MCP server to `.mcp.json`, even if it exists."),
    ] = False,
    output: Output = Format.TEXT,
) -> None:
    """Write a workflow that tests a task, or else one with a starter scenario."""
    from gate.control.assistant import register
    from gate.scenario import starter
    from gate.scenario.authoring import create

    variables = register.parse_env(env or ())
    tasks = [" ".join(text.split()) for text in task or ()]
    if not all(tasks):
        raise UsageError("--task is empty. Say what the agent should do.")
    for_assistants = add_server or not tasks
    if variables and not for_assistants:
        raise UsageError(
            "--env is for the assistants' MCP server, so with --task it needs --register. "
            "For a variable of the agent's, add `env:` under the workflow's `with:` instead."
        )
    project = Path()
    detected = starter.language_of(project)
    command, known = (
        (shlex.join(agent), True) if agent else starter.likely_command(project, detected)
    )
    files = {starter.WORKFLOW: starter.workflow(project, command, tasks)}
    trusted = []
    if not tasks:
        files = starter.starter_files(language or detected) | files
        trusted = ["--trust", shlex.join(starter.server_command(language or detected))]
    files |= register.rule_files() if for_assistants else {}
    created = {str(path): create(project / path, text) for path, text in files.items()}
    # Only a command that the owner typed is trusted, never one that was guessed.
    serve_arguments = [*trusted, "--", *agent] if agent else []
    mistakes = _register(created, serve_arguments, variables, add_server) if for_assistants else []
    show_created(created, output)

    if not created[str(starter.WORKFLOW)] and tasks:
        note(f"Add the task to {starter.WORKFLOW} yourself, as `task:` under `command:`.")
    if not known and created[str(starter.WORKFLOW)]:
        note(f"No agent was found. Put its command in place of `{command}` in {starter.WORKFLOW}.")
    if for_assistants and not agent:
        note(f"To let a coding assistant run the agent: chaosline init -- {command}")
    flags = [word for text in tasks for word in ("--task", text)]
    flags = flags or ["--scenario", starter.STARTER_ID]
    note(f"Next: chaosline run {shlex.join(flags)} -- {command}")
    if mistakes:
        note("\n".join(mistakes))
        raise typer.Exit(2)


def _register(
    created: dict[str, bool], serve_arguments: list[str], variables: dict[str, str], asked: bool
) -> list[str]:
    """Enter each assistant's configuration in `created`, and give the errors."""
    from gate.control.assistant import register

    mistakes = []
    for config in register.CONFIGS:
        created[str(config)] = False
        # A file that is there may be the agent's own, which would then get our tools.
        if os.path.lexists(config) and not (asked or register.is_registered(config)):
            note(f"To add Chaosline's server to {config}, unless the agent reads it: --register")
            continue
        try:
            created[str(config)] = register.register(config, serve_arguments, variables)
        except ChaoslineError as error:
            mistakes.append(f"Error: {error}")
        for name in register.literal_secrets(variables) if created[str(config)] else ():
            note(f"The value of {name} is now in {config}. Keep it out of your commits.")
    return mistakes
