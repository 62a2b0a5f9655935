"""`chaosline hub`."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from gate.cli.common import Format, Output, note, show, show_json

app = typer.Typer(help="Browse the faults, and copy a built-in scenario.", no_args_is_help=True)

Beside = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE_OR_DIR",
        help="Write in this folder, or next to this file. By default under ./scenarios.",
    ),
]


@app.command("list")
def list_(output: Output = Format.TEXT) -> None:
    """Show every fault: what the agent sees, whether the call lands, and its params."""
    from gate.scenario.hub import describe_faults

    faults = describe_faults()
    output.show("\n\n".join(map(_paragraph, faults)), json=faults)


@app.command("import")
def import_(
    source: Annotated[
        str, typer.Argument(metavar="ID", help="A built-in scenario's id, or a fault's kind.")
    ],
    beside: Beside = None,
    name: Annotated[
        str | None, typer.Option(help="A new name. With none, the copy overrides the built-in.")
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """Copy a built-in scenario into your project, to change it."""
    from gate.scenario.authoring import copy_built_in, named_id
    from gate.scenario.hub import find_built_in

    built_in = find_built_in(source)
    scenario_id = built_in if name is None else named_id(name, built_in.partition("/")[0])
    show_written(scenario_id, copy_built_in(built_in, scenario_id, beside), output)


def show_written(scenario_id: str, path: Path, output: Format) -> None:
    if output is Format.JSON:
        show_json({"id": scenario_id, "file": str(path)})
    else:
        show(f"Wrote {path}, as {scenario_id}")
        note(f"Run it: chaosline run --scenario {shlex.quote(str(path))} -- YOUR_AGENT")


def _paragraph(fault: dict[str, Any]) -> str:
    params = [
        f"{param['name']}={'|'.join(param['choices']) or json.dumps(param['default'])}"
        if param["default"] is not None
        else param["name"]
        for param in fault["params"]
    ]
    lines = {
        "sees": fault["sees"],
        "lands": fault["lands"],
        "params": ", ".join(params),
        "used in": ", ".join(fault["scenarios"]),
    }
    return "\n".join([fault["kind"], *(f"  {key:8} {text}" for key, text in lines.items() if text)])


def show_created(created: dict[str, bool], output: Format) -> None:
    """`created` says of each file whether it was written, or was there already."""
    written = [path for path, is_new in created.items() if is_new]
    kept = [path for path in created if path not in written]
    lines = (f"{'Wrote' if path in written else 'Kept'} {path}" for path in created)
    output.show("\n".join(lines), json={"files": written, "kept": kept})
