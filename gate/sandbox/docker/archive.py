"""Tar archives, the only way in which files reach an engine that may be on another machine."""

import io
import tarfile
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from gate.core.errors import SetupError
from gate.sandbox.inside.adopt import AGENT_ID
from gate.sandbox.workspace.listing import unreadable
from gate.sandbox.workspace.selection import Selection


def of_files(files: Mapping[str, bytes]) -> IO[bytes]:
    """Files by absolute path, to be unpacked at the root."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, content in files.items():
            _add_bytes(tar, path.lstrip("/"), content)
    archive.seek(0)
    return archive


def of_workspace(
    selection: Selection, target: str, *, skip: Collection[str] = (), with_git: bool = False
) -> IO[bytes]:
    """The selected files as the folder `target`, to be unpacked at the root. Follows no link."""
    target = target.lstrip("/")

    def fill(tar: tarfile.TarFile) -> None:
        for name in (entry.name for entry in selection.entries):
            if name not in skip and name not in selection.replaced:
                _add(tar, selection.root / name, f"{target}/{name}")
        for name, content in selection.replaced.items():
            _add_bytes(tar, f"{target}/{name}", content)
        if with_git and (objects := selection.repository.objects):
            with tempfile.TemporaryDirectory() as folder:
                selection.repository.write_private(Path(folder))
                _add(tar, Path(folder), f"{target}/.git", recursive=True)
            _add(tar, objects, f"{target}/.git/objects", recursive=True)

    return _on_disk(fill)


def of_context(root: Path, names: Iterable[str], ours: Mapping[str, bytes]) -> IO[bytes]:
    """A build's context. A builder takes it for an archive only if its first header is plain."""

    def fill(tar: tarfile.TarFile) -> None:
        for name, content in ours.items():
            _add_bytes(tar, name, content)
        for name in names:
            _add(tar, root / name, name, owner=0)

    return _on_disk(fill)


def _on_disk(fill: Callable[[tarfile.TarFile], None]) -> IO[bytes]:
    with ExitStack() as on_failure:
        archive = on_failure.enter_context(tempfile.TemporaryFile())
        with tarfile.open(fileobj=archive, mode="w") as tar:
            fill(tar)
        on_failure.pop_all()
    archive.seek(0)
    return archive


def _add_bytes(tar: tarfile.TarFile, name: str, content: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    entry.mode = 0o755 if content.startswith(b"#!") else 0o644
    tar.addfile(entry, io.BytesIO(content))


def _add(
    tar: tarfile.TarFile, path: Path, name: str, *, recursive: bool = False, owner: int = AGENT_ID
) -> None:
    def with_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = owner
        entry.uname = entry.gname = ""
        return entry

    try:
        tar.add(path, name, recursive=recursive, filter=with_owner)
    except FileNotFoundError:
        return  # Another program's temporary file, gone since it was listed.
    except OSError as error:
        raise unreadable(path, error) from error
    except tarfile.TarError as error:
        raise SetupError(f"Cannot copy {path} for the agent: {error}.") from error
