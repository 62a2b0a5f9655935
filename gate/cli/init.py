"""`chaosline init`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json


class Language(StrEnum):
    PYTHON = "python"
    NODE = "node"


def init(
    agent: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- AGENT...]", help="The agent's command, for the workflow."),
    ] = None,
    language: Annotated[
        Language | None,
        typer.Option(case_sensitive=False, help="Of the tool server. By default the project's."),
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """Write a starter scenario, its tool server and a workflow. It overwrites nothing."""
    from gate.scenario import starter
    from gate.scenario.authoring import create

    project = Path()
    detected = starter.language_of(project)
    command, known = (
        (shlex.join(agent), True) if agent else starter.likely_command(project, detected)
    )
    files = starter.starter_files(project, language or detected, command)
    created = {str(path): create(project / path, text) for path, text in files.items()}
    _report(created, output)
    if not known and created[str(starter.WORKFLOW)]:
        note(f"No agent was found. Put its command in place of `{command}` in {starter.WORKFLOW}.")
    note(f"Next: chaosline run --scenario {starter.STARTER_ID} -- {command}")


def _report(created: dict[str, bool], output: Format) -> None:
    """`created` says of each file whether it was written, or was there already."""
    if output is Format.JSON:
        written = [path for path, is_new in created.items() if is_new]
        show_json({"files": written, "kept": [path for path in created if path not in written]})
    else:
        show("\n".join(f"{'Wrote' if new else 'Kept'} {path}" for path, new in created.items()))
