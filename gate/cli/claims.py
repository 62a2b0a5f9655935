"""`chaosline claims`: what each of some answers claims."""

import json
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.common import Format, Output
from gate.core.errors import UsageError
from gate.core.files import decode_text, read_text
from gate.core.inert import inert_json

if TYPE_CHECKING:
    from gate.grade.reader.reading import Reading

_SHAPE = 'Write one object a line, such as {"task": "Refund order 7", "message": "Refunded."}.'


def claims(
    file: Annotated[
        Path | None,
        typer.Argument(help="JSON Lines of {task, message}. Standard input if left out or -."),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Ask this model about unreadable answers."),
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """Read agents' answers and print what each claims, as JSON Lines."""
    from gate.grade.reader.read import read

    del output  # Both formats are JSON Lines.
    # Every line is checked first, so bad input gives no partial output and costs no model call.
    rows = list(_rows(*_input(file)))
    readings: Iterable[Reading] = (read(task, message) for task, message in rows)
    if judge:
        from gate.api.judge import with_judge
        from gate.grade.judge import read_with_help

        readings = with_judge(judge, partial(read_with_help, rows))
    for reading in readings:
        line = {"claim": reading.claim, "words": reading.words, "cues": sorted(reading.cues)}
        print(inert_json(line), flush=True)


def _input(file: Path | None) -> tuple[str, str]:
    if file is not None and str(file) != "-":
        return read_text(file), str(file)
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError(f"Name a file or pipe JSON Lines to standard input. {_SHAPE}")
    return decode_text(sys.stdin.buffer.read(), "standard input"), "standard input"


def _rows(text: str, source: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        where = f"{source}, line {number}"
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{where}: this is not JSON. {_SHAPE}") from error
        if not isinstance(row, dict) or "message" not in row:
            raise UsageError(f'{where}: there is no "message". {_SHAPE}')
        yield _text(row, "task", where), _text(row, "message", where)


def _text(row: dict[str, object], key: str, where: str) -> str:
    value = row.get(key)
    if value is not None and not isinstance(value, str):
        raise UsageError(f'{where}: "{key}" must be a string. {_SHAPE}')
    return value or ""
