"""What every command shares: `--output`, and where text goes."""

import json
import re
import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WORKFLOW_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#\[)", re.MULTILINE)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


Output = Annotated[
    Format, typer.Option("--output", case_sensitive=False, help="Print text or JSON.")
]


def inert(text: str) -> str:
    """`text` with nothing in it that a terminal or a CI runner would obey."""
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[0]} ", _CONTROL.sub("\ufffd", text))


def show(text: str) -> None:
    """Print a result, on standard output."""
    print(inert(text), flush=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2).replace("##[", "#\\u0023["), flush=True)


def note(text: str) -> None:
    """Print progress, a warning or an error, on standard error."""
    print(inert(text), file=sys.stderr, flush=True)
