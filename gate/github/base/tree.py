"""The files of the base commit, from the local clone or else from the API's tarball."""

import os
import shutil
import stat
import tarfile
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from gate.core.errors import SetupError
from gate.github import clone
from gate.github.api.client import Client
from gate.github.api.retry import GitHubError

_LIMIT_BYTES = 2 * 2**30
_LIMIT_FILES = 500_000

_Entry = tuple[bytes, int, bytes]
"""A path, its mode, and the file's content or the link's target."""


def fetch_tree(client: Client, workspace: Path, sha: str, target: Path) -> None:
    """Fill the new folder `target`, and write nowhere else. Raises `SetupError`."""
    try:
        try:
            _write(clone.files(workspace, sha), target)
        except clone.MissingFromCloneError:
            shutil.rmtree(target)
            with tempfile.TemporaryFile() as archive:
                client.download(f"tarball/{sha}", archive, _LIMIT_BYTES)
                _write(_tarball_entries(archive), target)
    except GitHubError as error:
        hint = " Grant `contents: read`." if error.denied else ""
        raise SetupError(f"Its files could not be fetched ({error}).{hint}") from error
    except (OSError, EOFError, ValueError, tarfile.TarError, zlib.error) as error:
        raise SetupError(f"Its files could not be unpacked ({error}).") from error


def _tarball_entries(archive: IO[bytes]) -> Iterator[_Entry]:
    with tarfile.open(fileobj=archive) as tar:
        for member in tar:
            # GitHub puts everything in one folder, named for the repository and the commit.
            path = os.fsencode(member.name.partition("/")[2])
            if member.issym():
                yield path, stat.S_IFLNK, os.fsencode(member.linkname)
            elif member.isfile() and (content := tar.extractfile(member)):
                _check_size(member.size, 0)
                yield path, stat.S_IFREG | member.mode, content.read()


def _write(entries: Iterable[_Entry], target: Path) -> None:
    target.mkdir(parents=True)
    root, size = target.resolve(), 0
    for count, (name, mode, content) in enumerate(entries):
        size += len(content)
        _check_size(size, count)
        relative = PurePosixPath(os.fsdecode(name))
        path = root / relative
        # An earlier entry may have left a link where this one wants a folder or a file.
        if relative.is_absolute() or path == root or os.path.realpath(path) != str(path):
            raise ValueError(f"the path {str(relative)!r} leaves its folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(mode):
            path.symlink_to(os.fsdecode(content))
        else:
            path.write_bytes(content)
            path.chmod(0o755 if mode & stat.S_IXUSR else 0o644)


def _check_size(size: int, count: int) -> None:
    if size > _LIMIT_BYTES or count > _LIMIT_FILES:
        raise ValueError(f"the limit is {_LIMIT_BYTES // 2**30} GB and {_LIMIT_FILES:,} files")
