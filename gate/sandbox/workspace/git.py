"""The repository around a workspace. No git program runs, so none of its settings can act."""

import os
import shutil
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dulwich.config import ConfigFile
from dulwich.ignore import IgnoreFilter, IgnoreFilterManager, default_user_ignore_filter_path

_SHARED_FILES = ("packed-refs", "shallow", "info/exclude")
_KEPT_SETTINGS = {
    b"core": (b"repositoryformatversion", b"filemode", b"ignorecase", b"autocrlf"),
    b"extensions": (b"objectformat", b"refstorage"),
    b"user": (b"name", b"email"),
}


class Repository:
    """With no repository, `.gitignore` files still count, and nothing is tracked."""

    def __init__(self, workspace: Path) -> None:
        self.top = workspace
        self.control: Path | None = None
        """The folder that holds HEAD."""
        for folder in (workspace, *workspace.parents):
            control = _follow(folder / ".git", folder / ".git")
            if os.access(control / "HEAD", os.R_OK):
                self.top, self.control = folder, control
                break
        self.place = workspace.relative_to(self.top)
        """The workspace, from the top."""

    @property
    def objects(self) -> Path | None:
        return self._common / "objects" if self.control else None

    def is_tracked(self, name: str) -> bool:
        """Whether git tracks this path of the workspace, or a file below it."""
        return (self.place / name).as_posix() in self._tracked

    def is_ignored(self, name: str) -> bool:
        ignored = self._ignores.is_ignored((self.place / name).as_posix())
        return bool(ignored) and not self.is_tracked(name)

    def write_private(self, target: Path) -> None:
        """Make `target` a `.git` that lacks only objects, and has no remote, hook or credential."""
        if self.control is None:
            return
        for folder in ("objects/info", "info", "refs"):
            (target / folder).mkdir(parents=True)
        shared = [self._common / name for name in _SHARED_FILES]
        own = [self.control / "HEAD", self.control / "index", *self.control.glob("sharedindex.*")]
        for source, name in (
            *zip(shared, _SHARED_FILES, strict=True),
            *((path, path.name) for path in own),
        ):
            with suppress(FileNotFoundError):
                shutil.copy2(source, target / name)
        for name in ("refs", "reftable"):
            with suppress(FileNotFoundError):
                shutil.copytree(self._common / name, target / name, dirs_exist_ok=True)
        self._private_config().write_to_path(target / "config")

    def _private_config(self) -> ConfigFile:
        private = ConfigFile()
        private.set(b"user", b"name", b"Chaosline")
        private.set(b"user", b"email", b"chaosline@localhost")
        with suppress(OSError, ValueError):
            config = ConfigFile.from_path(self._common / "config")
            for section, names in _KEPT_SETTINGS.items():
                for name in names:
                    with suppress(KeyError):
                        private.set(section, name, config.get(section, name))
        return private

    @cached_property
    def _common(self) -> Path:
        """What a linked work tree shares with its repository."""
        control = self.control or self.top / ".git"
        return _follow(control / "commondir", control)

    @cached_property
    def _ignores(self) -> IgnoreFilterManager:
        filters = []
        for path in (self._common / "info/exclude", default_user_ignore_filter_path(ConfigFile())):
            with suppress(OSError):
                filters.append(IgnoreFilter.from_path(Path(path).expanduser()))
        return IgnoreFilterManager(str(self.top), filters, ignorecase=False)

    @cached_property
    def _tracked(self) -> set[str]:
        if self.control is None:
            return set()
        from dulwich.index import Index

        tracked: set[str] = set()
        with suppress(Exception):  # dulwich's errors share no base. Untracked is the safe answer.
            for name in map(os.fsdecode, Index(self.control / "index")):
                while name and name not in tracked:
                    tracked.add(name)
                    name = name.rpartition("/")[0]
        return tracked


def _follow(pointer: Path, otherwise: Path) -> Path:
    """The folder that a `.git` or `commondir` file names."""
    try:
        named = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    except OSError:
        return otherwise
    return (pointer.parent / named).resolve()
