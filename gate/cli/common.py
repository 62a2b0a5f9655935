"""What every command shares: `--output`, and where text goes."""

import sys
from enum import StrEnum
from typing import Annotated, Any, TextIO

import typer

from gate.core.inert import inert, inert_json, visible


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"

    def show(self, text: str, json: Any) -> None:
        """Print a result in this format."""
        if self is Format.JSON:
            show_json(json)
        else:
            show(text)


Output = Annotated[
    Format, typer.Option("--output", case_sensitive=False, help="Print text or JSON.")
]


class VisibleStream:
    """Wraps standard error, where libraries print their own messages about what they were given."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(visible(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def show(text: str) -> None:
    """Print a result, on standard output."""
    print(inert(text), flush=True)


def show_json(value: Any) -> None:
    print(inert_json(value, indent=2), flush=True)


def note(text: str) -> None:
    """Print progress, a warning or an error, on standard error."""
    print(inert(text), file=sys.stderr, flush=True)
