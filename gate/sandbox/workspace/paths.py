"""Paths that mean something else inside a cell."""

import os
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path, PurePosixPath

from gate.core.errors import UsageError

_START = r"(?:(?<![\w./~}-])|(?<=://)|(?<=:///))"
_END = r"""(?=$|[/\s:;,"')])"""


@cache
def spellings(workspace: Path) -> frozenset[str]:
    """The workspace's path as it was given, with no links, and as the shell has it."""
    real = workspace.resolve()
    given = (os.path.normpath(workspace.absolute()), os.environ.get("PWD", ""))
    return frozenset([str(real), *(p for p in given if p[:1] == "/" and Path(p).resolve() == real)])


def relocate(text: str, sources: Collection[str], target: str, keep: str) -> str:
    """Make each absolute path into one of the folders `sources` lead into `target`.

    A path may follow an option's `=`, a scheme, or a separator of a list or a shell line.
    Paths into `keep`, where the cell's own folders are, stay as they are.
    """
    folders = sorted((each for each in sources if each != "/" and each in text), key=len)[::-1]
    if not folders:
        return text
    named = "|".join(map(re.escape, folders))
    return re.sub(f"{_START}(?!{re.escape(keep)})(?:{named}){_END}", lambda _: target, text)


def within(name: str, scratch: str, workspace: str) -> str:
    """The absolute path for a name in the scratch folder, or for a path in either folder."""
    path = PurePosixPath(name)
    outside = path.is_absolute() and not any(map(path.is_relative_to, (scratch, workspace)))
    if outside or ".." in path.parts or "\0" in name:
        raise UsageError(f"The path {name!r} leaves its folder. Use a relative one with no '..'.")
    return name if path.is_absolute() else f"{scratch}/{name}"
