"""`chaosline validate`."""

from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json


def validate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE_OR_DIR]...", help="By default ./scenarios."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Count a warning as an error.")] = False,
    output: Output = Format.TEXT,
) -> None:
    """Check scenario files, and show the commands that they would run. It runs none."""
    from gate.scenario.review import review

    result = review(paths or [], strict=strict)
    for problem in result.errors:
        note(str(problem))
    for problem in result.warnings:
        note(f"{problem.file}:{problem.line}: warning: {problem.message}")
    if output is Format.JSON:
        show_json(result.to_json())
    else:
        for file in result.files:
            show(f"{'ok' if file.valid else 'invalid'}  {file.file}  {file.id or ''}".rstrip())
            for command in file.commands:
                show(f"    runs: {command}")
            for url in file.urls:
                show(f"    connects to: {url}")
    raise typer.Exit(0 if result.valid else 2)
