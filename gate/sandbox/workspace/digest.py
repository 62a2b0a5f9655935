"""Telling whether any file of a workspace has changed."""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gate.sandbox.workspace.listing import walk

_READ_BYTES = 64 << 20


def workspace_digest(root: Path, outputs: Collection[Path]) -> str:
    """Leaves out `outputs`, and any file that takes this process's own output.

    A file counts by its content. Past the first 64 MB it counts by size and time of last change
    instead, which can only err towards "changed". Installed packages are for `packages_changed`.
    """
    ours = set()
    written: list[Path | int] = [*outputs, 1, 2]
    for output in written:
        with suppress(OSError):
            status = os.stat(output)  # noqa: PTH116 - a descriptor is no path
            ours.add(_identity(status))
    ours.discard(_identity(root.stat()))
    digest, room = hashlib.sha256(), _READ_BYTES
    for entry in walk(root, lambda e: not (e.installed or _identity(e.status) in ours)):
        status = entry.status
        if entry.is_folder or _identity(status) in ours:
            continue
        mark = b"%d %d %d" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if entry.is_file and status.st_size <= room:
            room -= status.st_size
            with suppress(OSError):
                mark = hashlib.sha256((root / entry.name).read_bytes()).digest()
        digest.update(b"%s\0%o\0%s\0" % (os.fsencode(entry.name), status.st_mode, mark))
    return digest.hexdigest()


def packages_changed(root: Path, since_ns: int) -> bool:
    """They are too many to look at in every run, so this asks only when the answer is needed."""
    installed = (entry for entry in walk(root, lambda _: True) if entry.installed)
    return any(not each.is_folder and each.status.st_ctime_ns > since_ns for each in installed)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
