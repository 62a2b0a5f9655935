"""Reading and writing a cell's scratch folder, whose content the agent controls."""

from __future__ import annotations

import os
import stat

_NO_LINK = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
LIMIT_BYTES = 256 << 20


def write_files(root: str, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        folder, _, leaf = name.rpartition("/")
        os.makedirs(f"{root}/{folder}", exist_ok=True)
        if leaf:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(f"{root}/{name}", flags, 0o644), "wb") as file:
                file.write(content)


def read_files(root: str, folder: str) -> dict[str, bytes]:
    """The regular files under `folder`, through no link. Raises `OSError` past `LIMIT_BYTES`."""
    path = root
    for part in filter(None, folder.split("/")):
        path = f"{path}/{part}"
        if os.path.islink(path) or not os.path.isdir(path):
            return {}
    files = {}
    room = LIMIT_BYTES
    for parent, _, names in os.walk(path):
        for name in names:
            content = _read_regular(f"{parent}/{name}", room)
            if content is not None:
                files[f"{parent}/{name}"[len(path) + 1 :]] = content
                room -= len(content)
    return files


def _read_regular(path: str, room: int) -> bytes | None:
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        descriptor = os.open(path, _NO_LINK)
    except FileNotFoundError:
        return None
    with open(descriptor, "rb") as file:
        size = os.fstat(descriptor).st_size
        if size > room:
            raise OSError(0, f"they are over the limit of {LIMIT_BYTES >> 20} MB")
        return file.read(size)
