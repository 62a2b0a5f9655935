"""A trial's local workspace: a copy-on-write layer where Linux allows, else a copy."""

import asyncio
import os
import re
import stat
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from gate.sandbox.detect.monorepo import in_project
from gate.sandbox.inside.files import copy_workspace
from gate.sandbox.keepers import Keepers
from gate.sandbox.tasks import finish
from gate.sandbox.workspace import listing
from gate.sandbox.workspace.git import Repository

SHARED_LIMIT_BYTES = 2 << 30
_ENGINE = re.compile(r"\b(docker|podman)(-compose)? ")
# Both take no time or space on a file system that can share blocks.
_CLONE = ("cp", "-cRp") if sys.platform == "darwin" else ("cp", "-Rp", "--reflink=auto")


@dataclass(frozen=True)
class Workspace:
    path: str
    """As the trial's processes see it."""
    holder: int = 0
    """The process whose mount namespace they join, if any."""
    editable: tuple[str, ...] = ()
    """Source folders that a virtual environment names by their paths in the user's folder."""
    copied: Mapping[str, str] = field(default_factory=dict)
    """The user's folder that was copied, which may lie around the workspace, and its copy."""

    def environment(self, env: Mapping[str, str]) -> Mapping[str, str]:
        """A copy's installed packages are the user's: they must not change, or lead out of it."""
        if self.holder:
            return env
        imports = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *self.editable]))
        ours = {"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_SYNC": "1", "PYTHONPATH": imports}
        return {**env, **{name: value for name, value in ours.items() if value}}

    @property
    def view(self) -> str:
        """What the gate puts before a path, to see it as they do."""
        return f"/proc/{self.holder}/root" if self.holder else ""


class Workspaces:
    """The workspaces of one run. `store` is a folder for what they share."""

    def __init__(
        self, keepers: Keepers, source: Path, store: Path, note: Callable[[str], None]
    ) -> None:
        self._keepers = keepers
        self._source = source
        self._copied = source
        self._store = store
        self._note = note
        self._repository = Repository(source)
        self._layered = False
        self._shared: dict[str, str | None] = {}
        self._editable: tuple[str, ...] = ()

    async def prepare(self, commands: Sequence[Sequence[str]]) -> None:
        """Raises `OSError`, as `open` does."""
        with suppress(OSError):
            # `docker run -v` would reach past a layer to the user's files, but not past a copy.
            if self._may_layer() and not any(_ENGINE.search(" ".join(each)) for each in commands):
                self._write_patch()
                async with self._layer(self._store / "probe"):
                    self._layered = True
                    return
        self._copied = in_project(self._source, commands).root
        await finish(asyncio.to_thread(self._share_large_files))
        folders = dict.fromkeys([self._source, self._copied])
        self._editable = tuple(path for each in folders for path in _editable(each, self._copied))

    @asynccontextmanager
    async def open(self, home: Path) -> AsyncIterator[Workspace]:
        """A workspace that keeps its files in the new folder `home`, which the caller removes."""
        if self._layered:
            async with self._layer(home) as workspace:
                yield workspace
        else:
            yield await finish(asyncio.to_thread(self._copy, home))

    def _may_layer(self) -> bool:
        """A layer would hide a mount below it, and cannot lie in the folder that it covers."""
        top = self._repository.top
        if sys.platform != "linux" or self._store.is_relative_to(top):
            return False
        below = os.fsencode(f"{top}/").replace(b" ", b"\\040")
        mounts = Path("/proc/self/mountinfo").read_bytes().splitlines()
        if any(line.split()[4].startswith(below) for line in mounts):
            return False
        # In a user namespace, only a file of one's own user and group can be written to.
        owner = top.stat()
        return os.geteuid() == 0 or (owner.st_uid, owner.st_gid) == (os.geteuid(), os.getegid())

    def _write_patch(self) -> None:
        """The layer between the user's files and a trial's: a private .git, and no traces."""
        repository, patch = self._repository, self._store / "patch"
        (patch / repository.place).mkdir(parents=True)
        hidden = [repository.place / listing.STATE_FOLDER]
        if repository.control == repository.top / ".git":
            repository.write_private(patch / ".git")
            hidden += [Path(".git/hooks"), Path(".git/worktrees")]
        else:
            self._borrow_history(patch)
        for name in hidden:
            if os.path.lexists(repository.top / name):
                os.mknod(patch / name, stat.S_IFCHR)  # How a layer says that a path is deleted.

    @asynccontextmanager
    async def _layer(self, home: Path) -> AsyncIterator[Workspace]:
        upper, work = home / "upper", home / "work"
        for folder in (upper, work):
            folder.mkdir(parents=True)
        layers = (self._repository.top, self._store / "patch", upper, work)
        async with self._keepers.overlay(*layers) as holder:
            yield Workspace(str(self._source), holder)

    def _share_large_files(self) -> None:
        """Trials link to one read-only copy of each, so that no write reaches the original."""
        entries = list(listing.walk(self._copied))
        self._shared = dict.fromkeys([".git", listing.STATE_FOLDER])
        self._shared |= {f"{entry.name}/.git": None for entry in entries if entry.is_folder}
        if self._store.is_relative_to(self._copied):
            self._shared[self._store.parent.relative_to(self._copied).as_posix()] = None
        room = SHARED_LIMIT_BYTES
        large = listing.large(entries, Repository(self._copied).is_ignored)
        for name, size in sorted(large.items(), key=lambda item: item[1]):
            room -= size
            if room < 0 and sys.platform != "darwin":
                limit = f"{SHARED_LIMIT_BYTES >> 30} GB"
                self._note(f"Trials do not get {name}: ignored files are over the {limit} limit.")
                self._shared[name] = None
                continue
            copy = self._store / "large" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            for command in ((*_CLONE, self._copied / name, copy), ("chmod", "-R", "a-w", copy)):
                subprocess.run(command, capture_output=True, check=False)
            self._shared[name] = str(copy)

    def _copy(self, home: Path) -> Workspace:
        """In a larger repository, the copy has links to what lies around that which was copied."""
        real, copy = self._repository.top, home / (self._repository.top.name or "workspace")
        copy.mkdir(parents=True)
        self._borrow_history(copy)
        for step in self._copied.relative_to(real).parts:
            for neighbour in real.iterdir():
                if neighbour.name not in (step, ".git"):
                    (copy / neighbour.name).symlink_to(neighbour)
            real, copy = real / step, copy / step
            copy.mkdir()
        copy_workspace(str(self._copied), str(copy), self._shared)
        path = copy / self._source.relative_to(self._copied)
        return Workspace(str(path), editable=self._editable, copied={str(real): str(copy)})

    def _borrow_history(self, top: Path) -> None:
        if objects := self._repository.objects:
            self._repository.write_private(top / ".git")
            (top / ".git/objects/info/alternates").write_bytes(bytes(objects) + b"\n")


def _editable(folder: Path, copied: Path) -> list[str]:
    """The source folders in `copied` that a virtual environment in `folder` imports from."""
    lists = folder.glob("*/lib/python*/site-packages/*.pth")
    lines = (line for each in lists for line in os.fsdecode(each.read_bytes()).splitlines())
    return [line for line in lines if Path(line).is_relative_to(copied)]
