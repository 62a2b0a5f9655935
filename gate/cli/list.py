"""`chaosline list`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output, note, show, show_json


def list_(
    tag: Annotated[
        list[str] | None, typer.Option(help="smoke, full, critical or sink. Repeatable.")
    ] = None,
    world: Annotated[list[str] | None, typer.Option(help="Only this world. Repeatable.")] = None,
    scenarios_dir: Annotated[
        Path | None, typer.Option(help="This folder, in place of the built-ins and ./scenarios.")
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """List the scenarios: the built-in ones, and your own in ./scenarios."""
    from gate.scenario.summary import list_scenarios

    found = list_scenarios(tags=tag or (), worlds=world or (), scenarios_dir=scenarios_dir)
    if output is Format.JSON:
        show_json([asdict(one) for one in found])
        return
    rows = [(one.id, ",".join(one.tags), ",".join(one.faults), one.source) for one in found]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    show("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    note(f"{len(found)} in all. `--output json` adds each one's task and what it tests.")
