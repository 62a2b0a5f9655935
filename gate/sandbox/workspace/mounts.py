"""Large ignored files, which containers read where they are so that no image has to hold them."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from gate.sandbox.docker.host import HostFiles, path_on_host
from gate.sandbox.docker.lease import Lease
from gate.sandbox.workspace.selection import Selection

_SQLITE = b"SQLite format 3\0"


async def mountable(lease: Lease, image: str, selection: Selection) -> dict[str, str]:
    """The engine's own path for each large ignored file that it can see and an agent can read."""
    found, host = {}, HostFiles(lease.engine, image, lease.run_id)
    for name in selection.large:
        path = selection.root / name
        if _suits_a_mount(path):
            source = await path_on_host(lease.engine, path)
            if await host.size(source) == path.stat().st_size:
                found[name] = source
    return found


def _suits_a_mount(path: Path) -> bool:
    """A database is there to be written to, so it goes into the image."""
    with suppress(OSError), path.open("rb") as file:
        readable = os.fstat(file.fileno()).st_mode & stat.S_IROTH
        return bool(readable) and file.read(len(_SQLITE)) != _SQLITE
    return False
