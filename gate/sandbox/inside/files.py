"""Reading, writing and copying a cell's files, whose content the agent controls."""

from __future__ import annotations

import os
import stat
import time
from _blake2 import blake2b

LIMIT_BYTES = 256 << 20
_NO_LINK = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_HASHED_FILES = 2000
_HASHED_BYTES = 64 << 20
_HASHED_FILE_BYTES = 4 << 20
_CLOCK_TICK_NS = 50_000_000


def is_installed(item: os.DirEntry[str]) -> bool:
    """Whether this is a folder of packages: `node_modules`, or a virtual environment."""
    if item.name == "node_modules":
        return True
    return item.is_dir() and os.path.isfile(f"{item.path}/pyvenv.cfg")


def write_files(files: dict[str, bytes]) -> None:
    """A path that ends in `/` makes a folder. A link is replaced, and never written through."""
    for path, content in files.items():
        folder, _, leaf = path.rpartition("/")
        os.makedirs(folder, exist_ok=True)
        if leaf:
            if os.path.islink(path):
                os.unlink(path)
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(path, flags, 0o644), "wb") as file:
                file.write(content)


def read_files(folder: str) -> dict[str, bytes]:
    """The regular files under `folder`, through no link. Raises `OSError` past `LIMIT_BYTES`."""
    folder = folder.rstrip("/")
    files: dict[str, bytes] = {}
    if os.path.islink(folder):
        return files
    room = LIMIT_BYTES
    for parent, _, names in os.walk(folder):
        for name in names:
            content = read_file(f"{parent}/{name}", room)
            if content is not None:
                files[f"{parent}/{name}"[len(folder) + 1 :]] = content
                room -= len(content)
    return files


def read_file(path: str, room: int = LIMIT_BYTES) -> bytes | None:
    """None for what is not a regular file."""
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        descriptor = os.open(path, _NO_LINK)
    except (FileNotFoundError, NotADirectoryError):
        return None
    with open(descriptor, "rb") as file:
        size = os.fstat(descriptor).st_size
        if size > room:
            raise OSError(0, f"they are over the limit of {LIMIT_BYTES >> 20} MB")
        return file.read(size)


class Scanner:
    """Gives each file a mark that changes when the file does.

    It is a digest of the content, so a file that was saved unchanged keeps it. To bound the time
    of a scan, large files and those past the nearest are marked by size and time instead.
    """

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, str]] = {}

    def scan(self, folders: list[str]) -> dict[str, str]:
        marks: dict[str, str] = {}
        settled_ns = time.time_ns() - _CLOCK_TICK_NS
        files_left, bytes_left = _HASHED_FILES, _HASHED_BYTES
        for path, status in _nearest_first(folders):
            stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            known, mark = self._known.get(path, ("", ""))
            if known != stamp:
                mark = stamp
                if files_left and status.st_size <= min(bytes_left, _HASHED_FILE_BYTES):
                    files_left, bytes_left = files_left - 1, bytes_left - status.st_size
                    mark = _digest(path) or stamp
                # A second write within one tick of the clock would leave the stamp as it is.
                if status.st_ctime_ns < settled_ns:
                    self._known[path] = stamp, mark
            marks[path] = mark
        return marks


def _nearest_first(folders: list[str]) -> list[tuple[str, os.stat_result]]:
    files, queue = [], list(folders)
    for folder in queue:
        try:
            with os.scandir(folder) as listing:
                for item in listing:
                    if item.is_file(follow_symlinks=False):
                        files.append((item.path, item.stat()))
                    elif item.is_dir(follow_symlinks=False) and not (
                        item.name == "__pycache__" or is_installed(item)
                    ):
                        queue.append(item.path)
        except OSError:
            continue
    return files


def _digest(path: str) -> str | None:
    try:
        content = read_file(path)
    except OSError:
        return None
    return None if content is None else blake2b(content, digest_size=16).hexdigest()


def copy_workspace(source: str, target: str, shared: dict[str, str | None]) -> None:
    """Copy a folder into another, with links for its installed packages.

    `shared` names more paths that are not copied: each becomes a link to the given path, or is
    left out. So is a file that cannot be read.
    """
    queue = [""]
    for prefix in queue:
        for item in _listing(f"{source}/{prefix}"):
            name = prefix + item.name
            copy = f"{target}/{name}"
            if name in shared:
                if place := shared[name]:
                    os.symlink(place, copy)
            elif item.is_symlink():
                os.symlink(_link_target(item.path, source, target), copy)
            elif item.name == "node_modules" and item.is_dir():
                _link_packages(item.path, copy, source, target)
            elif is_installed(item):
                os.symlink(item.path, copy)
            elif item.is_dir() and item.name != "__pycache__":
                os.mkdir(copy)
                queue.append(f"{name}/")
            elif item.is_file():
                _copy_file(item.path, copy)


def _listing(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except (PermissionError, FileNotFoundError):
        return []


def _link_target(link: str, source: str, target: str) -> str:
    real = os.path.realpath(link)
    return target + real[len(source) :] if f"{real}/".startswith(f"{source}/") else real


def _link_packages(modules: str, copy: str, source: str, target: str) -> None:
    """Tools keep their caches beside the packages, so the folder itself is the copy's own."""
    os.mkdir(copy)
    for item in _listing(modules):
        if item.name != ".cache":
            place = _link_target(item.path, source, target) if item.is_symlink() else item.path
            os.symlink(place, f"{copy}/{item.name}")


def _copy_file(path: str, copy: str) -> None:
    try:
        descriptor = os.open(path, _NO_LINK)
    except (PermissionError, FileNotFoundError):
        return
    with open(descriptor, "rb") as original, open(copy, "wb") as file:
        while chunk := original.read(1 << 20):
            file.write(chunk)
        status = os.fstat(descriptor)
    os.chmod(copy, stat.S_IMODE(status.st_mode))
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
