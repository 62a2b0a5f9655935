"""What to tell a user whose agent misses a file that its container did not get."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gate.sandbox.workspace import credentials
from gate.settings import spell

_SHOWN_VARIABLES = 8
_SHOWN_STDERR = 2000


@dataclass(frozen=True)
class LeftOut:
    name: str
    advice: str
    clues: tuple[str, ...]
    """An error that holds one of these is likely about this file."""


def credential(root: Path, name: str) -> LeftOut:
    is_env = credentials.is_env_file(name)
    variables = list(credentials.settings_in(root / name)) if is_env else []
    flags = [spell("env", variable) for variable in variables[:_SHOWN_VARIABLES] or ["NAME"]]
    more = " and so on" if len(variables) > _SHOWN_VARIABLES else ""
    advice = (
        f"{name} stays out of the container, as credentials do. Set the variables that the agent "
        f"needs in its place, and pass them with {' '.join(flags)}{more}."
    )
    # A settings class names its missing field in lower case.
    return LeftOut(name, advice, (name, *variables, *(v.lower() for v in variables if "_" in v)))


def dockerignored(name: str) -> LeftOut:
    advice = f"{name} stays out of the container. To let it in, add !{name} to .dockerignore."
    path = PurePosixPath(name)
    clues = (name,) if path.suffix else (f"'{name}'", f"/{name}'", f"{name}/")
    return LeftOut(name, advice, (*clues, f"module named '{path.stem}'"))


def unwritable(name: str) -> LeftOut:
    advice = f"{name} is large and ignored, so it is read-only. To change that, un-ignore it."
    return LeftOut(name, advice, ("Read-only file system", "EROFS"))


def advice_for(stderr: str, left_out: Sequence[LeftOut]) -> str | None:
    tail = stderr[-_SHOWN_STDERR:]
    for each in left_out:
        if any(re.search(_whole(clue), tail) for clue in each.clues if clue in tail):
            return each.advice
    return None


def _whole(clue: str) -> str:
    """Not as part of a longer name, as `.env` is of `process.env`."""
    before = "" if clue[0] in "/'" else r"(?<!\w)"
    return before + re.escape(clue) + (r"(?!\w)" if clue[-1].isalnum() else "")
