"""Cells as Docker containers, each of which reaches nothing but its own ports of the gate."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from gate.core.errors import HarnessError, SetupError
from gate.sandbox.base import (
    Address,
    Cell,
    Hosts,
    Isolation,
    Neighbour,
    Process,
    Sandbox,
    SandboxSettings,
    Watch,
)
from gate.sandbox.docker.attached import Attached, confined, container_config
from gate.sandbox.docker.engine import open_engine
from gate.sandbox.docker.image import CellImage, prepare_image
from gate.sandbox.docker.lease import Lease
from gate.sandbox.docker.neighbour import run_neighbour
from gate.sandbox.docker.registry import obtain
from gate.sandbox.docker.relays import Relay, RelayPool
from gate.sandbox.docker.runtime import SCRATCH, SHARED_WORKSPACE, program
from gate.sandbox.inside import tunnel
from gate.sandbox.ports import CELL_PORTS
from gate.sandbox.process import KeptProcess
from gate.sandbox.tasks import finish
from gate.sandbox.workspace.left_out import advice_for
from gate.sandbox.workspace.paths import relocate, spellings, within
from gate.settings import spell


class ContainerCell:
    scratch = SCRATCH

    def __init__(
        self, container: Attached, relay: Relay, image: CellImage, source: Path, top: str
    ) -> None:
        self.workspace = image.workspace(top)
        self._top = top
        self._container = container
        self._relay = relay
        self._image = image
        self._source = source
        self._ports = (port for port in CELL_PORTS if port not in relay.ports)
        self._processes: list[KeptProcess] = []
        # An agent cut off from its tools would fail, and be blamed for it.
        relay.container.on_loss = container.disconnect

    def bridge_command(self, port: int) -> list[str]:
        return [*self._image.bridge, str(port)]

    def locate(self, text: str) -> str:
        text = relocate(text, spellings(self._source), self.workspace, keep=SCRATCH)
        return relocate(text, {str(self._image.source), self._image.top}, self._top, keep=SCRATCH)

    async def write_files(self, contents: Mapping[str, bytes]) -> None:
        paths = {within(name, SCRATCH, self.workspace): data for name, data in contents.items()}
        payload = tunnel.pack_files(paths)
        await self._container.request(tunnel.WRITE_FILES, payload, "write a trial's files")

    async def read_files(self, folder: str) -> dict[str, bytes]:
        return await self._ask(tunnel.READ_FILES, [within(folder, SCRATCH, self.workspace)])

    async def read_file(self, path: str) -> bytes | None:
        return (await self._ask(tunnel.READ_FILE, [path])).get(path)

    async def scan(self, folders: Sequence[str]) -> dict[str, str]:
        marks = await self._ask(tunnel.SCAN, folders)
        return {path: mark.decode(errors="replace") for path, mark in marks.items()}

    async def fill_workspace(self) -> None:
        """Copy the image's workspace to the shared one, with links to what is large."""
        image = self._image
        await self._ask(tunnel.COPY_WORKSPACE, [image.top, self._top, *image.large])

    async def start(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        watch: Watch | None = None,
        cwd: str | None = None,
    ) -> Process:
        """A program in a `bin` folder that only the user's machine has is looked for on PATH."""
        try:
            return await self._start(command, env, watch, cwd)
        except SetupError:
            folder, _, name = "".join(command[:1]).rpartition("/bin/")
            if not folder:
                raise
            with suppress(SetupError):
                return await self._start([name, *command[1:]], env, watch, cwd)
            raise

    async def _start(
        self, command: Sequence[str], env: Mapping[str, str], watch: Watch | None, cwd: str | None
    ) -> Process:
        process = KeptProcess(self._container.lost, self._look)
        self._processes.append(process)
        whole_env = {**self._image.env, **env, **self._image.trust}
        images = f"{spell('image')} or {spell('dockerfile')}"
        missing = f"The container's image lacks it; name one that has it with {images}."
        if command and command[0] in ("docker", "podman"):
            missing = "A trial has no Docker engine. Start it with npx, uvx or its own command."
        return await process.start(self._hand_over, self, command, whole_env, missing, watch, cwd)

    async def _look(self, pid: int) -> bytes:
        return (await self._ask(tunnel.LOOK, [str(pid)]))[str(pid)]

    def free_port(self) -> int:
        return next(self._ports)

    async def listens(self, port: int) -> bool:
        return port in await self._relay.listening()

    async def expose(self, port: int) -> int:
        return self._relay.expose(port)

    async def close(self) -> None:
        try:
            await self._container.remove()
        except HarnessError:
            # Something may still run in this network, so no other cell may have it.
            self._relay.container.disconnect()
            raise
        finally:
            self._relay.container.on_loss = None
            for process in self._processes:
                process.close()

    async def _ask(self, kind: int, paths: Sequence[str]) -> dict[str, bytes]:
        payload = os.fsencode("\0".join(paths))
        reply = await self._container.request(kind, payload, "read a trial's files")
        return tunnel.unpack_files(reply)

    async def _hand_over(self, request: bytes, ends: list[int]) -> None:
        if not self._container.alive:
            for end in ends:
                os.close(end)
            raise self._container.lost()
        link, number = self._container.tunnel, self._container.next_number()
        control, stdin, stdout, stderr = ends
        link.send(tunnel.START, number, request)
        tunnel.Channel(link, number, control)
        tunnel.Channel(link, number + 1, stdin, writes=False)
        tunnel.Channel(link, number + 2, stdout, reads=False)
        tunnel.Channel(link, number + 3, stderr, reads=False)


@dataclass
class _Volume:
    """A workspace that several containers mount. The first one to start fills it."""

    name: str
    filled: bool = False
    filling: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def fill_through(self, cell: ContainerCell) -> None:
        async with self.filling:
            if not self.filled:
                await cell.fill_workspace()
                self.filled = True


@dataclass(frozen=True)
class DockerSandbox:
    isolation: ClassVar[Isolation] = "docker"

    settings: SandboxSettings
    lease: Lease
    image: CellImage
    relays: RelayPool
    _volume: _Volume | None = None

    @property
    def run_id(self) -> str:
        return self.lease.run_id

    @property
    def named_image(self) -> str:
        return self.image.named

    def advice(self, stderr: str) -> str | None:
        return advice_for(stderr, self.image.left_out)

    @asynccontextmanager
    async def sharing_workspace(self) -> AsyncIterator[Sandbox]:
        async with self.lease.volume() as name:
            yield replace(self, _volume=_Volume(name))

    def preparing_for(self, cells: int) -> AbstractContextManager[None]:
        return self.relays.growing_to(cells)

    @asynccontextmanager
    async def neighbour(self, neighbour: Neighbour) -> AsyncIterator[Address]:
        async with (
            self.relays.borrow((), None) as relay,
            run_neighbour(neighbour, self.lease, relay, self.image, self.settings.workspace) as at,
        ):
            yield at

    @asynccontextmanager
    async def cell(
        self, ports: Sequence[int] = (), hosts: Hosts | None = None
    ) -> AsyncIterator[Cell]:
        settings, lease, image, volume = self.settings, self.lease, self.image, self._volume
        top, mounts = image.top, image.mounts
        if volume:
            top = SHARED_WORKSPACE
            mounts = [*mounts, {"Type": "volume", "Source": volume.name, "Target": top}]
        async with self.relays.borrow(ports, hosts) as relay:
            config = container_config(
                lease.run_id,
                image.id,
                program("cell_keeper"),
                NetworkMode=f"container:{relay.container.name}",
                Mounts=mounts,
            )
            config = confined(config, image.user, settings.memory_mb, settings.max_processes)
            container = Attached(lease.engine, lease.container_name("cell"))
            cell = ContainerCell(container, relay, image, settings.workspace, top)
            try:
                await container.start(config)
                if volume:
                    await volume.fill_through(cell)
                yield cell
            finally:
                # The trial's evidence is whole by now, and the lease tries the removal again.
                with suppress(HarnessError):
                    await finish(cell.close())


@asynccontextmanager
async def open_docker(
    settings: SandboxSettings, note: Callable[[str], None]
) -> AsyncIterator[Sandbox]:
    instead = ""
    if not (settings.image or settings.dockerfile or settings.neighbours):
        local = spell("isolation", "local")
        instead = f" With {local} the agent runs on this machine, and its requests are real."
    async with (
        open_engine(instead) as engine,
        prepare_image(engine, settings, note) as (lease, image),
    ):
        if not (engine.info.get("MemoryLimit") and engine.info.get("PidsLimit")):
            note("This Docker engine cannot limit memory or processes, so trials run without caps.")
        for each in settings.neighbours:
            if each.image:
                await obtain(engine, each.image, f"check the `image` of {each.host}", note)
        relays = RelayPool(lease, image)
        try:
            yield DockerSandbox(settings, lease, image, relays)
        finally:
            await finish(relays.close())
