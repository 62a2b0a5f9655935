"""What a setting is, and how a value from any front is read and checked.

Only the standard library is imported, since `--help` needs this module.
"""

import math
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cache
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from gate.core.errors import UsageError


class BadValue(ValueError):
    """`wanted` completes "... must be". The caller adds the setting's name, as it spells it."""

    def __init__(self, wanted: str) -> None:
        self.wanted = wanted


@dataclass(frozen=True)
class Setting:
    """Its field's type counts: a `tuple` is repeatable, a `Literal` a choice, a `bool` a switch."""

    help: str
    name: str = ""
    """The flag less its dashes. By default the field's name, with hyphens."""
    default: Any = None
    metavar: str | None = None
    unset: str = ""
    """What holds when it is not given, where the default alone does not say."""
    least: float | None = None
    above: float | None = None
    most: float | None = None
    exists: Literal["file", "folder", "path"] | None = None
    parse: Callable[[str], Any] | None = None
    """For a type of its own. Raises `BadValue`."""
    commands: tuple[str, ...] = ("run",)
    """The commands that have it as a flag."""
    aliases: tuple[str, ...] = ()
    variable: str | None = None
    """The variable that stands in for the flag."""
    action: bool = True
    """Whether it is an input of the Action."""
    assistant: Literal["free", "yes", "allow-target", "never"] = "yes"
    """Whether a coding assistant may set it, or else which consent of the owner's that needs."""
    rerun: bool = True
    """Whether a report keeps it for the command that runs a trial again."""
    public: Callable[[str], str] = str
    """The part of a value that is no secret."""

    # `declared` fills in the rest.
    attribute: str = ""
    type: Any = str
    choices: tuple[str, ...] = ()
    repeatable: bool = False

    @property
    def flag(self) -> str:
        return f"--no-{self.name}" if self.default is True else f"--{self.name}"

    @property
    def flag_help(self) -> str:
        """The flag of a switch that is on by default turns it off."""
        return (
            f"Do not {self.help[0].lower()}{self.help[1:]}" if self.default is True else self.help
        )

    @property
    def shown_default(self) -> str:
        return self.unset or ("" if self.default in (None, ()) else as_text(self.default))

    def read(self, given: Any) -> Any:
        """The field's value for text, JSON or a Python object. Raises `BadValue`."""
        if not self.repeatable:
            return self._one(given)
        several = isinstance(given, Iterable) and not isinstance(given, str | bytes | dict)
        return tuple(self._one(each) for each in (given if several else [given]))

    def _one(self, given: Any) -> Any:
        if self.parse:
            return self.parse(as_text(given))
        if self.type is bool:
            return _choice(as_text(given), ("true", "false")) == "true"
        if self.type in (int, float):
            return self._number(as_text(given))
        if not isinstance(given, str | PathLike | int) or isinstance(given, bool):
            raise BadValue("text")
        if "\0" in (text := str(given)):
            raise BadValue("text with no NUL character")
        if self.choices:
            return _choice(text, self.choices)
        return self._path(Path(text)) if self.type is Path else text

    def _number(self, text: str) -> float:
        try:
            number: float = self.type(text)
        except ValueError:
            raise BadValue("a whole number" if self.type is int else "a number") from None
        if self.most is not None and not (self.least or 0) <= number <= self.most:
            raise BadValue(f"from {self.least or 0} to {self.most}")
        if self.least is not None and not self.least <= number < math.inf:
            raise BadValue(f"{self.least} or more")
        if self.above is not None and not self.above < number < math.inf:
            raise BadValue(f"more than {self.above}")
        return number

    def _path(self, path: Path) -> Path:
        checks = {"file": path.is_file, "folder": path.is_dir, "path": path.exists}
        try:
            if self.exists is None or checks[self.exists]():
                return path
        except OSError:  # A name that is too long.
            pass
        raise BadValue(f"a {self.exists} that exists")


def setting(default: Any, help: str, **options: Any) -> Any:
    """A dataclass's field that is a `Setting`."""
    return field(default=default, metadata={Setting: Setting(help, default=default, **options)})


@cache
def declared(holder: type) -> tuple[Setting, ...]:
    """The settings among a dataclass's fields, in order."""
    marked = [each for each in fields(holder) if Setting in each.metadata]
    return tuple(_of_type(each.metadata[Setting], each.name, each.type) for each in marked)


def _of_type(bare: Setting, attribute: str, kind: Any) -> Setting:
    repeatable = get_origin(kind) is tuple
    if repeatable or get_origin(kind) in (Union, UnionType):
        kind = get_args(kind)[0]
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    return replace(
        bare,
        name=bare.name or attribute.replace("_", "-"),
        attribute=attribute,
        type=str if choices or bare.parse else kind,
        choices=choices,
        repeatable=repeatable,
    )


def as_text(value: Any) -> str:
    """A value as one would type it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def split_words(command: str) -> tuple[str, ...]:
    """As a shell would. Raises `UsageError`."""
    try:
        return tuple(shlex.split(command))
    except ValueError as error:
        raise UsageError(f"Cannot split the command {command!r}: {str(error).lower()}.") from error


def _choice(text: str, choices: tuple[str, ...]) -> str:
    if text.lower() not in choices:
        raise BadValue(" or ".join(f"`{choice}`" for choice in choices))
    return text.lower()
