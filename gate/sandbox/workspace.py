"""Which files of a workspace a cell gets, and which names a cell's scratch folder accepts."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from gate.core.errors import SetupError, UsageError

_NEVER_COPIED = frozenset({".git", ".chaosline", "__pycache__"})


def is_virtualenv(path: Path) -> bool:
    return os.path.isfile(path / "pyvenv.cfg")  # noqa: PTH113 - `Path.is_file` can raise


def walk(root: Path, skip: Collection[str] = ()) -> Iterator[tuple[Path, bool]]:
    """Each folder, file and link under `root`, parents first, and whether it is to be copied.

    Virtual environments and the names in `skip` are not, and are not entered.
    """
    try:
        with os.scandir(root) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        raise unreadable(root, error) from error
    for entry in entries:
        path = Path(entry.path)
        if entry.name in _NEVER_COPIED:
            continue
        if entry.name in skip or (entry.is_dir() and is_virtualenv(path)):
            yield path, False
        elif entry.is_dir(follow_symlinks=False):
            yield path, True
            yield from walk(path, skip)
        elif entry.is_symlink() or entry.is_file():
            yield path, True


def unreadable(path: Path, error: OSError) -> SetupError:
    return SetupError(f"Cannot copy {path} for the agent: {error.strerror}.")


def check_scratch_names(names: Iterable[str]) -> None:
    for name in names:
        if name.startswith("/") or ".." in PurePosixPath(name).parts or "\0" in name:
            raise UsageError(
                f"The path {name!r} leaves its folder. Use a relative one with no '..'."
            )
