"""Cells as processes of this machine. They keep trials apart, and are no wall against an agent."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from gate.core.errors import HarnessError, SetupError
from gate.sandbox import workspace
from gate.sandbox.base import Cell, Isolation, Process, Sandbox
from gate.sandbox.inside import scratch
from gate.sandbox.inside.launch import PERL, has_perl
from gate.sandbox.process import KeptProcess
from gate.sandbox.tasks import finish
from gate.sandbox.watch import Watch

_HERE = Path(__file__).resolve().parent
_PYTHON = (sys.executable, "-I", "-S")
_ANSWER_TIMEOUT_S = 60
_KEEPER = "import sys; sys.path.append(sys.argv[1]); from inside.local_keeper import main; main()"


class _Keepers:
    """The process that forks a keeper for each command, so that the event loop never forks."""

    def __init__(self, root: Path) -> None:
        self._socket, far = socket.socketpair()
        with far:
            self._process = subprocess.Popen(
                [*_PYTHON, "-c", _KEEPER, str(_HERE), str(root)],
                stdin=far.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.environ.get("PATH", os.defpath)},
                start_new_session=True,
            )

    async def hand_over(self, request: bytes, ends: list[int]) -> None:
        # The request travels on a socket of its own, since it may be too large for one message.
        sender, receiver = socket.socketpair()
        with sender:
            try:
                await finish(asyncio.to_thread(self._send, sender, receiver, request, ends))
            finally:
                for end in ends:
                    os.close(end)

    def _send(
        self, sender: socket.socket, receiver: socket.socket, request: bytes, ends: list[int]
    ) -> None:
        with receiver:
            socket.send_fds(self._socket, [b"."], [receiver.fileno(), *ends])
            # macOS may drop a descriptor that is closed while it is still on its way.
            sender.settimeout(_ANSWER_TIMEOUT_S)
            sender.recv(1)
        sender.sendall(request)

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()


class LocalCell:
    def __init__(self, keepers: _Keepers, scratch_folder: Path, working_folder: Path) -> None:
        self.scratch = str(scratch_folder)
        self._keepers = keepers
        self._folder = working_folder
        self._processes: list[KeptProcess] = []

    def bridge_command(self, port: int) -> list[str]:
        interpreter, script = (PERL, "bridge.pl") if has_perl() else (_PYTHON, "bridge.py")
        return [*interpreter, str(_HERE / "inside" / script), str(port)]

    async def write_files(self, files: Mapping[str, bytes]) -> None:
        workspace.check_scratch_names(files)
        try:
            await finish(asyncio.to_thread(scratch.write_files, self.scratch, dict(files)))
        except OSError as error:
            raise HarnessError(f"Cannot write a trial's files: {error.strerror}.") from error

    async def read_files(self, folder: str) -> dict[str, bytes]:
        workspace.check_scratch_names([folder])
        try:
            return await asyncio.to_thread(scratch.read_files, self.scratch, folder)
        except OSError as error:
            raise HarnessError(f"Cannot read a trial's files: {error.strerror}.") from error

    async def start(
        self, command: Sequence[str], env: Mapping[str, str], watch: Watch | None = None
    ) -> Process:
        process = KeptProcess(lambda: HarnessError("The process that watched the agent was lost."))
        self._processes.append(process)
        hint = "Check its spelling, and that it is on PATH."
        return await process.start(
            self._keepers.hand_over, str(self._folder), command, env, hint, watch
        )

    async def expose(self, port: int) -> int:
        return port

    async def end_processes(self) -> None:
        for process in self._processes:
            try:
                await process.kill()
            except HarnessError:
                # With its keeper gone, its process group is all that can still be found.
                if process.pid:
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
            process.close()


class LocalSandbox:
    isolation: Isolation = "local"

    def __init__(self, keepers: _Keepers, folder: Path, root: Path) -> None:
        self._keepers = keepers
        self._workspace = folder
        self._root = root
        self._count = 0

    @asynccontextmanager
    async def cell(
        self, ports: Sequence[int] = (), *, copy_workspace: bool = False
    ) -> AsyncIterator[Cell]:
        self._count += 1
        home = self._root / str(self._count)
        folder = home / "workspace" if copy_workspace else self._workspace
        cell = LocalCell(self._keepers, home / "scratch", folder)
        try:
            await finish(asyncio.to_thread(self._prepare, home, copy_workspace))
            yield cell
        finally:
            await finish(self._clear(cell, home))

    def _prepare(self, home: Path, copy_workspace: bool) -> None:
        try:
            (home / "scratch").mkdir(parents=True)
            if copy_workspace:
                self._copy_workspace(home / "workspace")
        except OSError as error:
            raise HarnessError(
                f"Cannot prepare a trial's folder: {error.strerror} ({error.filename})."
            ) from error

    def _copy_workspace(self, copy: Path) -> None:
        """Installed dependencies are linked: they are large, and a trial does not change them."""
        copy.mkdir()
        for path, copied in workspace.walk(self._workspace, {"node_modules", self._root.name}):
            target = copy / path.relative_to(self._workspace)
            if path == self._root:
                continue
            if not copied:
                target.symlink_to(path)
            elif path.is_symlink():
                real = Path(os.path.realpath(path))
                inside = real.is_relative_to(self._workspace)
                target.symlink_to(copy / real.relative_to(self._workspace) if inside else real)
            elif path.is_dir():
                target.mkdir()
            else:
                with suppress(FileNotFoundError):
                    shutil.copy2(path, target)

    async def _clear(self, cell: LocalCell, home: Path) -> None:
        await cell.end_processes()
        await asyncio.to_thread(_remove, home)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # The agent left a folder that its owner may not enter or change.
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


@asynccontextmanager
async def open_local(folder: Path) -> AsyncIterator[Sandbox]:
    if os.name != "posix":
        raise SetupError("Chaosline runs on Linux and macOS. On Windows, run it under WSL.")
    try:
        root = Path(tempfile.mkdtemp(prefix="chaosline-")).resolve()
    except OSError as error:
        raise SetupError(f"Cannot make a temporary folder: {error.strerror}.") from error
    try:
        keepers = _Keepers(root)
        try:
            yield LocalSandbox(keepers, folder.resolve(), root)
        finally:
            keepers.close()
    finally:
        _remove(root)
