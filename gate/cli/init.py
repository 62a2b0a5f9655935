"""`chaosline init`."""

import os
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json
from gate.core.errors import ChaoslineError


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
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For the assistants' MCP server. Repeatable."),
    ] = None,
    add_server: Annotated[
        bool,
        typer.Option("--register", help="Add the MCP server to an existing `.mcp.json` too."),
    ] = False,
    output: Output = Format.TEXT,
) -> None:
    """Write a starter scenario and a workflow, and register the MCP server. It loses nothing."""
    from gate.control.assistant import register
    from gate.scenario import starter
    from gate.scenario.authoring import create

    variables = register.parse_env(env or ())
    project = Path()
    detected = starter.language_of(project)
    command, known = (
        (shlex.join(agent), True) if agent else starter.likely_command(project, detected)
    )
    files = starter.starter_files(project, language or detected, command) | register.rule_files()
    created = {str(path): create(project / path, text) for path, text in files.items()}
    tool_server = shlex.join(starter.server_command(language or detected))
    # Only a command that the owner typed is trusted, never one that was guessed.
    serve_arguments = ["--trust", tool_server, "--", *agent] if agent else []
    mistakes = []
    for config in register.CONFIGS:
        # A file that is there may be the agent's own, which would then get our tools.
        if os.path.lexists(config) and not (add_server or register.is_registered(config)):
            created[str(config)] = False
            note(f"To add Chaosline's server to {config}, unless the agent reads it: --register")
            continue
        try:
            created[str(config)] = register.register(config, serve_arguments, variables)
        except ChaoslineError as error:
            created[str(config)] = False
            mistakes.append(f"Error: {error}")
    _report(created, output)
    if not known and created[str(starter.WORKFLOW)]:
        note(f"No agent was found. Put its command in place of `{command}` in {starter.WORKFLOW}.")
    if changed := [str(config) for config in register.CONFIGS if created[str(config)]]:
        for name in register.literal_secrets(variables):
            note(f"The value of {name} is now in {changed[0]}. Keep it out of your commits.")
    if not agent:
        note(f"To let a coding assistant run the agent: chaosline init -- {command}")
    note(f"Next: chaosline run --scenario {starter.STARTER_ID} -- {command}")
    if mistakes:
        note("\n".join(mistakes))
        raise typer.Exit(2)


def _report(created: dict[str, bool], output: Format) -> None:
    """`created` says of each file whether it was written, or was there already."""
    if output is Format.JSON:
        written = [path for path, is_new in created.items() if is_new]
        show_json({"files": written, "kept": [path for path in created if path not in written]})
    else:
        show("\n".join(f"{'Wrote' if new else 'Kept'} {path}" for path, new in created.items()))
