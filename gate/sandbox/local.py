"""Cells as processes of this machine. They keep trials apart, and are no wall against an agent."""

import asyncio
import itertools
import os
import shutil
import signal
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    closing,
    nullcontext,
    suppress,
)
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, NoReturn, TypeVar

from gate.core.errors import HarnessError, SetupError
from gate.sandbox import ports
from gate.sandbox.base import (
    Cell,
    Hosts,
    Isolation,
    Neighbour,
    Process,
    Sandbox,
    SandboxSettings,
    Watch,
)
from gate.sandbox.inside import files
from gate.sandbox.inside.activity import activity
from gate.sandbox.inside.launch import PERL, has_perl
from gate.sandbox.keepers import PYTHON, Keepers
from gate.sandbox.process import KeptProcess
from gate.sandbox.tasks import finish
from gate.sandbox.workspace.local import Workspace, Workspaces
from gate.sandbox.workspace.paths import relocate, spellings, within
from gate.settings import spell

T = TypeVar("T")

_PROGRAMS = Path(__file__).resolve().parent / "inside"


class LocalCell:
    _taken_ports: ClassVar[set[int]] = set()

    def __init__(self, keepers: Keepers, source: Path, workspace: Workspace, scratch: Path) -> None:
        self.scratch = str(scratch)
        self.workspace = workspace.path
        self._keepers = keepers
        self._root = str(scratch.parents[1])
        self._source = source
        self._place = workspace
        self._scanner = files.Scanner()
        self._processes: list[KeptProcess] = []
        self._ports: set[int] = set()

    def bridge_command(self, port: int) -> list[str]:
        interpreter, script = (PERL, "bridge.pl") if has_perl() else (PYTHON, "bridge.py")
        return [*interpreter, str(_PROGRAMS / script), str(port)]

    def locate(self, text: str) -> str:
        if text.startswith("../") and not os.path.lexists(f"{self.workspace}/{text}"):
            outside = self._source / text
            text = os.path.normpath(outside) if os.path.lexists(outside) else text
        text = relocate(text, spellings(self._source), self.workspace, keep=self._root)
        for real, copy in self._place.copied.items():
            text = relocate(text, [real], copy, keep=self._root)
        return text

    async def write_files(self, contents: Mapping[str, bytes]) -> None:
        paths = [self._own(name) for name in contents]
        await self._do("write", files.write_files, dict(zip(paths, contents.values(), strict=True)))

    async def read_files(self, folder: str) -> dict[str, bytes]:
        return await self._do("read", files.read_files, self._own(folder))

    async def read_file(self, path: str) -> bytes | None:
        return await self._do("read", files.read_file, self._place.view + path)

    async def scan(self, folders: Sequence[str]) -> dict[str, str]:
        view = self._place.view
        marks = await self._do("read", self._scanner.scan, [view + path for path in folders])
        return {path.removeprefix(view): mark for path, mark in marks.items()}

    async def start(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        watch: Watch | None = None,
        cwd: str | None = None,
    ) -> Process:
        process = KeptProcess(
            lambda: HarnessError("The process that watched the agent was lost."),
            lambda pid: asyncio.to_thread(activity, pid),
        )
        self._processes.append(process)
        return await process.start(
            partial(self._keepers.hand_over, self._place.holder),
            self,
            command,
            self._place.environment(env),
            "Check its spelling, and that it is on PATH.",
            watch,
            cwd,
        )

    def free_port(self) -> int:
        port = ports.free_port(self._taken_ports)
        self._ports.add(port)
        self._taken_ports.add(port)
        return port

    async def listens(self, port: int) -> bool:
        return await ports.accepts(port)

    async def expose(self, port: int) -> int:
        return port

    async def close(self) -> None:
        for process in self._processes:
            try:
                await process.kill()
            except HarnessError:
                # With its keeper gone, its process group is all that can still be found.
                if process.pid:
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
            process.close()
        self._taken_ports.difference_update(self._ports)

    def _own(self, name: str) -> str:
        """The gate's path to a file of the cell. No link may lead it to a file of the user's."""
        folder, _, leaf = within(name, self.scratch, self.workspace).rpartition("/")
        real = within(os.path.realpath(folder), self.scratch, self.workspace)
        return f"{self._place.view}{real}/{leaf}"

    @staticmethod
    async def _do(verb: str, work: Callable[..., T], argument: object) -> T:
        try:
            return await finish(asyncio.to_thread(work, argument))
        except OSError as error:
            raise HarnessError(f"Cannot {verb} a trial's files: {error.strerror}.") from error


@dataclass(frozen=True)
class LocalSandbox:
    isolation: ClassVar[Isolation] = "local"
    named_image: ClassVar[str] = ""

    _keepers: Keepers
    _source: Path
    _workspaces: Workspaces
    _root: Path
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)
    _shared: Workspace | None = None

    def advice(self, stderr: str) -> str | None:
        return None

    @asynccontextmanager
    async def sharing_workspace(self) -> AsyncIterator[Sandbox]:
        async with self._furnished(None) as (workspace, _):
            yield replace(self, _shared=workspace)

    def preparing_for(self, cells: int) -> AbstractContextManager[None]:
        return nullcontext()

    def neighbour(self, neighbour: Neighbour) -> NoReturn:
        docker = spell("isolation", "docker")
        raise SetupError(f"The service {neighbour.host} runs in a container. Add {docker}.")

    @asynccontextmanager
    async def cell(
        self, ports: Sequence[int] = (), hosts: Hosts | None = None
    ) -> AsyncIterator[Cell]:
        async with self._furnished(self._shared) as (workspace, scratch):
            cell = LocalCell(self._keepers, self._source, workspace, scratch)
            try:
                yield cell
            finally:
                await finish(cell.close())

    @asynccontextmanager
    async def _furnished(self, shared: Workspace | None) -> AsyncIterator[tuple[Workspace, Path]]:
        """A workspace, which is new unless one is shared, and a scratch folder."""
        home = self._root / str(next(self._numbers))
        async with AsyncExitStack() as stack:
            stack.push_async_callback(lambda: finish(asyncio.to_thread(_remove, home)))
            try:
                (home / "scratch").mkdir(parents=True)
                workspace = shared or await stack.enter_async_context(
                    self._workspaces.open(home / "workspace")
                )
            except OSError as error:
                raise _no_folder(error) from error
            yield workspace, home / "scratch"


def _no_folder(error: OSError) -> HarnessError:
    return HarnessError(f"Cannot prepare a trial's folder: {error.strerror} ({error.filename}).")


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # Some folder is one that its owner may not enter or change.
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


@asynccontextmanager
async def open_local(
    settings: SandboxSettings, note: Callable[[str], None]
) -> AsyncIterator[Sandbox]:
    if os.name != "posix":
        raise SetupError("Chaosline runs on Linux and macOS. On Windows, run it under WSL.")
    folder = settings.workspace
    try:
        root = Path(tempfile.mkdtemp(prefix="chaosline-")).resolve()
    except OSError as error:
        raise SetupError(f"Cannot make a temporary folder: {error.strerror}.") from error
    try:
        with closing(Keepers(root)) as keepers:
            workspaces = Workspaces(keepers, folder.resolve(), root / "shared", note)
            try:
                await workspaces.prepare(settings.commands)
            except OSError as error:
                raise _no_folder(error) from error
            yield LocalSandbox(keepers, folder.absolute(), workspaces, root)
    finally:
        _remove(root)
