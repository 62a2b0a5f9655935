"""Tar archives, the only way in which files reach an engine that may be on another machine."""

import io
import tarfile
import tempfile
from collections.abc import Collection, Mapping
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
    archive = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    try:
        with tarfile.open(fileobj=archive, mode="w") as tar:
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
    except BaseException:
        archive.close()
        raise
    archive.seek(0)
    return archive


def _add_bytes(tar: tarfile.TarFile, name: str, content: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    tar.addfile(entry, io.BytesIO(content))


def _add(tar: tarfile.TarFile, path: Path, name: str, *, recursive: bool = False) -> None:
    def give_to_agent(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = AGENT_ID
        entry.uname = entry.gname = ""
        return entry

    try:
        tar.add(path, name, recursive=recursive, filter=give_to_agent)
    except FileNotFoundError:
        return  # Another program's temporary file, gone since it was listed.
    except OSError as error:
        raise unreadable(path, error) from error
    except tarfile.TarError as error:
        raise SetupError(f"Cannot copy {path} for the agent: {error}.") from error
