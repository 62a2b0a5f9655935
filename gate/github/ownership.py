"""The Action runs as root. What root leaves behind breaks a self-hosted runner's next checkout."""

import os
from contextlib import suppress
from pathlib import Path


def give_to_workspace_owner(folder: Path, workspace: Path) -> None:
    """Hand over `folder` and all under it. Follows no link, and does nothing unless root."""
    if os.geteuid() != 0 or folder.is_symlink() or not folder.is_dir():
        return
    owner = workspace.stat()
    for parent, folders, files in os.walk(folder):
        for name in (".", *folders, *files):
            with suppress(OSError):
                os.lchown(Path(parent, name), owner.st_uid, owner.st_gid)
