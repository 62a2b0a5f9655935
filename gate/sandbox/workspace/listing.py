"""The files of a workspace."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gate.core.errors import SetupError
from gate.sandbox.inside.files import is_installed

LARGE_BYTES = 32 << 20
LARGE_COUNT = 1000
STATE_FOLDER = ".chaosline"
_NEVER_LISTED = frozenset({".git", STATE_FOLDER, "__pycache__"})


@dataclass(frozen=True)
class Entry:
    name: str
    """The path from the workspace."""
    status: os.stat_result
    installed: bool
    """Whether it is a virtual environment or a `node_modules`, or lies in one."""

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.status.st_mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)


def walk(root: Path, enter: Callable[[Entry], bool] = lambda e: not e.installed) -> Iterator[Entry]:
    """Each folder, file and link, parents first. A folder that cannot be read counts as empty."""

    def below(prefix: str, installed: bool) -> Iterator[Entry]:
        try:
            with os.scandir(f"{root}/{prefix}") as listing:
                found = sorted(listing, key=lambda item: item.name)
        except OSError:
            return
        for item in found:
            try:
                status = item.stat(follow_symlinks=False)
            except OSError:
                continue
            ordinary = item.is_symlink() or item.is_dir() or item.is_file()
            if item.name in _NEVER_LISTED or not ordinary:
                continue
            entry = Entry(prefix + item.name, status, installed or is_installed(item))
            yield entry
            if entry.is_folder and enter(entry):
                yield from below(f"{entry.name}/", entry.installed)

    return below("", False)


def large(entries: Sequence[Entry], is_ignored: Callable[[str], bool]) -> dict[str, int]:
    """The size of each large ignored file, and each ignored folder that is large without them."""
    found: dict[str, int] = {}
    sizes, counts = Counter[str](), Counter[str]()
    for entry in reversed(entries):
        name, parent = entry.name, entry.name.rpartition("/")[0]
        size = sizes[name] if entry.is_folder else entry.status.st_size
        if (size >= LARGE_BYTES or counts[name] >= LARGE_COUNT) and is_ignored(name):
            inner = [other for other in found if PurePosixPath(other).is_relative_to(name)]
            found[name] = size + sum(found.pop(other) for other in inner)
        else:
            sizes[parent] += size
            counts[parent] += counts[name] + 1
    return found


def unreadable(path: Path, error: OSError) -> SetupError:
    return SetupError(
        f"Cannot copy {path} for the agent: {error.strerror}. To leave it out, name it in "
        ".dockerignore."
    )
