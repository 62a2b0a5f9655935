"""Telling whether any file that an agent may use has changed."""

import hashlib
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from gate.sandbox.workspace.git import Repository
from gate.sandbox.workspace.listing import Entry, walk

_READ_BYTES = 64 << 20


def workspace_digest(root: Path, outputs: Collection[Path]) -> str:
    """Leaves out `outputs`, and any file that takes this process's own output.

    A file counts by its content. Past the first 64 MB it counts by size and time of last change
    instead, which can only err towards "changed". The rest is for `changed_around`.
    """
    digest, room = hashlib.sha256(), _READ_BYTES
    for entry in _files(root, outputs, installed=False):
        status = entry.status
        mark = b"%d %d %d" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if entry.is_file and status.st_size <= room:
            room -= status.st_size
            with suppress(OSError):
                mark = hashlib.sha256((root / entry.name).read_bytes()).digest()
        digest.update(b"%s\0%o\0%s\0" % (os.fsencode(entry.name), status.st_mode, mark))
    return digest.hexdigest()


def changed_around(root: Path, outputs: Collection[Path], since_ns: int) -> bool:
    """Looks at installed packages, the rest of the repository, and where the workspace's links go.

    They are too many to look at in every run, so this asks only when the answer is needed.
    """
    root = root.resolve()
    links = (each.name for each in walk(root) if stat.S_ISLNK(each.status.st_mode))
    for place in {Repository(root).top, *(Path(os.path.realpath(root / name)) for name in links)}:
        is_outer_file = place.is_file() and not place.is_relative_to(root)
        if is_outer_file and place.stat().st_ctime_ns > since_ns:
            return True
        for entry in _files(place, outputs, installed=True):
            is_new = entry.status.st_ctime_ns > since_ns
            if is_new and (entry.installed or not (place / entry.name).is_relative_to(root)):
                return True
    return False


def _files(root: Path, outputs: Collection[Path], *, installed: bool) -> Iterator[Entry]:
    ours = set()
    written: list[Path | int] = [*outputs, 1, 2]
    for output in written:
        with suppress(OSError):
            ours.add(_identity(os.stat(output)))  # noqa: PTH116 - a descriptor is no path

    def counts(entry: Entry) -> bool:
        return (installed or not entry.installed) and _identity(entry.status) not in ours

    return (entry for entry in walk(root, counts) if counts(entry) and not entry.is_folder)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
