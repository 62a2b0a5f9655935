"""What every sandbox promises. One contract suite holds both implementations to it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

Isolation = Literal["local", "docker"]
Activity = Literal["busy", "reading", "sleeping", "idle", "ended"]
"""`reading` is blocked on standard input, `sleeping` on a timer, and `idle` on anything else."""


@dataclass(frozen=True)
class Neighbour:
    """An emulator or a database. With no `image`, its command runs in the agent's image."""

    host: str
    command: tuple[str, ...] = ()
    """`{port}` stands for its port, here and in `env` and `setup`. So does the variable `PORT`."""
    image: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    port: int | None = None
    """None is the port that it turns out to listen on."""
    setup: tuple[str, ...] = ()
    """A command to run beside it once it listens."""


@dataclass(frozen=True)
class Address:
    port: int
    """The port that a neighbour listens on."""
    gate_port: int
    """The gate's loopback port that leads there."""


@dataclass(frozen=True)
class SandboxSettings:
    isolation: Isolation
    workspace: Path
    """The agent's working directory."""
    image: str | None = None
    dockerfile: Path | None = None
    commands: tuple[tuple[str, ...], ...] = ()
    """What the run will start, as a hint to the runtimes that a detected image needs."""
    neighbours: tuple[Neighbour, ...] = ()
    """Those that the run will start, so that what they need is fetched first."""
    authority: bytes | None = None
    """A certificate in PEM form, which every client in a container is made to trust."""
    memory_mb: int = 1024
    max_processes: int = 256


@dataclass(frozen=True)
class Hosts:
    """Makes every host name resolve in a container, and lead to the gate."""

    route: Callable[[str, int], int | None]
    """The gate's loopback port for a connection to this host and port. None resets it."""
    ports: tuple[int, ...] = ()
    """Ports to take besides the usual ones. `localhost` leads to `route` on these too."""


@dataclass(frozen=True)
class Watch:
    """A request to freeze a command at each of its writes. `inside/watch.py` has the protocol."""

    port: int
    """One of the cell's ports, on which the gate is told of each change."""
    folders: tuple[str, ...]
    """As the cell's processes see them."""


@dataclass(frozen=True)
class Exit:
    code: int
    """The exit status, or 128 plus the number of the signal that ended the process."""
    out_of_memory: bool = False


class Process(Protocol):
    """A running command and all that it starts. Its caller must drain both output streams."""

    @property
    def stdout(self) -> asyncio.StreamReader: ...

    @property
    def stderr(self) -> asyncio.StreamReader: ...

    async def write(self, data: bytes) -> None:
        """Send to standard input. Does nothing once the process has closed it."""

    async def close_stdin(self) -> None: ...

    async def activity(self) -> Activity:
        """What it is doing at this instant. With input still unread, it is `busy`."""

    async def wait(self) -> Exit:
        """Wait for the command itself, then end what it left running, so both streams end.

        Safe to cancel and to call again. Raises `HarnessError` when the engine is lost.
        """

    async def kill(self) -> None:
        """SIGKILL the whole process tree, and return once none of it can act."""


class Cell(Protocol):
    """The private place of one agent or one tool server, for one trial."""

    @property
    def scratch(self) -> str:
        """An empty writable folder, as the cell's processes see it. It survives a restart."""

    @property
    def workspace(self) -> str:
        """The trial's own copy of the user's folder, as the cell's processes see it."""

    def locate(self, text: str) -> str:
        """`text`, with each absolute path into the user's folder leading into `workspace`."""

    def bridge_command(self, port: int) -> list[str]:
        """A command that joins its standard streams to one of the cell's ports.

        It holds no state and needs no environment. It exits when the port's side closes, and at
        most a second after its standard input does.
        """

    async def write_files(self, contents: Mapping[str, bytes]) -> None:
        """Put files under `scratch`, or by absolute path under `workspace`.

        A name that ends in `/` makes a folder. A link is replaced, and never written through.
        """

    async def read_files(self, folder: str) -> dict[str, bytes]:
        """The regular files under a folder named as for `write_files`, by relative path."""

    async def read_file(self, path: str) -> bytes | None:
        """The regular file at any absolute path, if there is one."""

    async def scan(self, folders: Sequence[str]) -> dict[str, str]:
        """For each file under any folders, by absolute path, a mark that changes when it does.

        Installed packages and bytecode below those folders are left out. Follows no link.
        """

    async def start(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        watch: Watch | None = None,
        cwd: str | None = None,
    ) -> Process:
        """Start a command in the workspace with `env` (over the image's own, in a container).

        Its words, its variables and `cwd` go through `locate`.
        A cell runs one command at a time. The next one finds the files that the last one left.
        With `watch`, on Linux, its process group is frozen at each change to those folders.
        Raises `SetupError` when the command cannot start, `HarnessError` when the engine fails.
        """

    def free_port(self) -> int:
        """A port for the cell's process to listen on, which no other cell will take from it."""

    async def listens(self, port: int) -> bool:
        """Whether a process of the cell accepts connections on this port."""

    async def expose(self, port: int) -> int:
        """A loopback port of the gate's that leads to a port which the cell's process opens.

        Until the process listens, a connection is either refused or accepted and then reset.
        """


class Sandbox(Protocol):
    @property
    def isolation(self) -> Isolation: ...

    @property
    def named_image(self) -> str:
        """The id of the image that the settings name, or nothing."""

    def advice(self, stderr: str) -> str | None:
        """What to do, when a failed command seems to have missed a file that it did not get."""

    def sharing_workspace(self) -> AbstractAsyncContextManager["Sandbox"]:
        """A sandbox whose cells all have the same fresh workspace, for an agent and its servers."""

    def preparing_for(self, cells: int) -> AbstractContextManager[None]:
        """Within this, spare time goes to getting ready for that many cells at once."""

    def neighbour(self, neighbour: Neighbour) -> AbstractAsyncContextManager[Address]:
        """A fresh one, ready and set up. It reaches nothing, and only the gate reaches it.

        Raises `SetupError` when it does not get that far, and `HarnessError` on the way out when
        it has ended early. Both name its host.
        """

    def cell(
        self, ports: Sequence[int] = (), hosts: Hosts | None = None
    ) -> AbstractAsyncContextManager[Cell]:
        """A fresh cell, in which 127.0.0.1 at each of `ports` leads to the gate's same port.

        Nothing that it writes in its workspace reaches the user's folder. Only a container heeds
        `hosts`. Leaving the context ends every process and removes every file of the cell.
        """
