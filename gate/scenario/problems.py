"""What is wrong with a scenario file, and where."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from gate.core.errors import UsageError

_MOST_PER_FILE = 200
_FEW_ENOUGH_TO_LIST = 16


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None
    """None when it is about the whole file; the message then names the file."""
    message: str

    def __str__(self) -> str:
        return self.message if self.line is None else f"{self.file}:{self.line}: {self.message}"


class ScenarioError(UsageError):
    """Every error that was found, one a line."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = tuple(problems)


class Unreadable(Exception):
    """The rest of the file cannot be checked. The reason is already among its problems."""


@dataclass
class Problems:
    """One file's errors, and its warnings: things that load, but are unlikely to be meant."""

    file: str
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def error(self, line: int | None, message: str) -> None:
        if (problem := Problem(self.file, line, message)) not in self.errors:
            self.errors.append(problem)
        if len(self.errors) >= _MOST_PER_FILE:
            raise self.fatal(line, f"stopped after {_MOST_PER_FILE} errors in this file.")

    def warn(self, line: int, message: str) -> None:
        self.warnings.append(Problem(self.file, line, message))

    def fatal(self, line: int | None, message: str) -> Unreadable:
        self.errors.append(Problem(self.file, line, message))
        return Unreadable()

    def in_order(self) -> list[Problem]:
        return sorted(self.errors, key=lambda problem: problem.line or 0)


def folded(name: str) -> str:
    """A name without its letter case and separators."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).lower()


def spelled(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` spells in another letter case, if there is one."""
    wanted = folded(name)
    return next((one for one in valid if folded(one) == wanted), None)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """None when no valid name is near, and they are few enough to list."""
    names = {folded(one): one for one in valid}
    cutoff = 0.6 if len(names) <= _FEW_ENOUGH_TO_LIST else 0.0
    near = difflib.get_close_matches(folded(name[:100]), names, 1, cutoff)
    return names[near[0]] if near else None


def suggest(name: str, valid: Collection[str]) -> str:
    """A sentence that gives the nearest valid name, or all of them when none is near."""
    if near := nearest(name, valid):
        return f"Did you mean {near!r}?"
    listed = ", ".join(dict.fromkeys(valid))
    return f"Choose from: {listed}." if listed else "There are none to choose."
