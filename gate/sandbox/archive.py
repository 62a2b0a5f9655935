"""Tar archives, the only way in which files reach an engine that may be on another machine."""

import io
import tarfile
import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import IO

from gate.core.errors import SetupError
from gate.sandbox import workspace
from gate.sandbox.inside.adopt import AGENT_ID


def of_files(files: Mapping[str, bytes]) -> IO[bytes]:
    """Files by absolute path, to be unpacked at the root."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, content in files.items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    archive.seek(0)
    return archive


def of_workspace(
    root: Path,
    target: str,
    skip: Collection[str] = (),
    wanted: Callable[[str], bool] = lambda _: True,
) -> IO[bytes]:
    """The workspace as the folder `target`, to be unpacked at the root. Follows no link."""
    path = root
    try:
        archive = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
        try:
            with tarfile.open(fileobj=archive, mode="w") as tar:
                for path, copied in workspace.walk(root, skip):
                    name = path.relative_to(root).as_posix()
                    if copied and wanted(name):
                        _add(tar, path, f"{target.lstrip('/')}/{name}")
        except BaseException:
            archive.close()
            raise
    except OSError as error:
        raise workspace.unreadable(path, error) from error
    except tarfile.TarError as error:
        raise SetupError(f"Cannot copy {path} for the agent: {error}.") from error
    archive.seek(0)
    return archive


def _add(tar: tarfile.TarFile, path: Path, name: str) -> None:
    def give_to_agent(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = AGENT_ID
        entry.uname = entry.gname = ""
        return entry

    try:
        tar.add(path, name, recursive=False, filter=give_to_agent)
    except FileNotFoundError:
        return  # Another program's temporary file, gone since it was listed.
