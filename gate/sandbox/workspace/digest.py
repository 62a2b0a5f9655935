"""One value that changes when any file of a workspace does."""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gate.sandbox.workspace.listing import walk

_READ_BYTES = 64 << 20


def workspace_digest(root: Path, outputs: Collection[Path]) -> str:
    """Leaves out `outputs`, and any file that takes this process's own output.

    A file counts by its content. Installed packages, and all past the first 64 MB, count by size
    and time of last change instead, which can only err towards "changed".
    """
    ours = set()
    written: list[Path | int] = [*outputs, 1, 2]
    for output in written:
        with suppress(OSError):
            status = os.stat(output)  # noqa: PTH116 - a descriptor is no path
            ours.add((status.st_dev, status.st_ino))
    ours.discard((root.stat().st_dev, root.stat().st_ino))
    digest, room = hashlib.sha256(), _READ_BYTES
    for entry in walk(root, lambda e: (e.status.st_dev, e.status.st_ino) not in ours):
        status = entry.status
        if entry.is_folder or (status.st_dev, status.st_ino) in ours:
            continue
        mark = b"%d %d %d" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if entry.is_file and not entry.installed and status.st_size <= room:
            room -= status.st_size
            with suppress(OSError):
                mark = hashlib.sha256((root / entry.name).read_bytes()).digest()
        digest.update(b"%s\0%o\0%s\0" % (os.fsencode(entry.name), status.st_mode, mark))
    return digest.hexdigest()
