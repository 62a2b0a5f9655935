"""Cells as Docker containers, each of which reaches nothing but its own ports of the gate."""

import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from gate.core.errors import HarnessError
from gate.sandbox.attached import Attached, confined, container_config
from gate.sandbox.base import Cell, Isolation, Process, Sandbox, SandboxSettings
from gate.sandbox.engine import open_engine
from gate.sandbox.image import CellImage, prepare_image
from gate.sandbox.inside import tunnel
from gate.sandbox.lease import Lease
from gate.sandbox.process import KeptProcess
from gate.sandbox.relays import Relay, RelayPool
from gate.sandbox.runtime import SCRATCH, program
from gate.sandbox.tasks import finish
from gate.sandbox.watch import Watch
from gate.sandbox.workspace import check_scratch_names

_MISSING_HINT = "The container's image lacks it; name one that has it with --image or --dockerfile."


class ContainerCell:
    scratch = SCRATCH

    def __init__(self, container: Attached, relay: Relay, image: CellImage, source: Path) -> None:
        self._container = container
        self._relay = relay
        self._image = image
        self._source = source
        self._processes: list[KeptProcess] = []
        # An agent cut off from its tools would fail, and be blamed for it.
        relay.container.on_loss = container.disconnect

    def bridge_command(self, port: int) -> list[str]:
        return [*self._image.bridge, str(port)]

    async def write_files(self, files: Mapping[str, bytes]) -> None:
        check_scratch_names(files)
        packed = tunnel.pack_files(dict(files))
        await self._container.request(tunnel.WRITE_FILES, packed, "write a trial's files")

    async def read_files(self, folder: str) -> dict[str, bytes]:
        check_scratch_names([folder])
        name = os.fsencode(folder)
        packed = await self._container.request(tunnel.READ_FILES, name, "read a trial's files")
        return tunnel.unpack_files(packed)

    async def start(
        self, command: Sequence[str], env: Mapping[str, str], watch: Watch | None = None
    ) -> Process:
        process = KeptProcess(self._container.lost)
        self._processes.append(process)
        words = [self._relocate(word) for word in command]
        whole_env = {**self._image.env, **env}
        folder = self._image.workspace
        return await process.start(self._hand_over, folder, words, whole_env, _MISSING_HINT, watch)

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

    def _relocate(self, word: str) -> str:
        """A path into the workspace means the cell's copy of it."""
        prefix = f"{self._source}/"
        return f"{self._image.workspace}/{word[len(prefix) :]}" if word.startswith(prefix) else word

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


class DockerSandbox:
    isolation: Isolation = "docker"

    def __init__(
        self, settings: SandboxSettings, lease: Lease, image: CellImage, relays: RelayPool
    ) -> None:
        self.run_id = lease.run_id
        self._settings = settings
        self._source = settings.workspace.resolve()
        self._lease = lease
        self._image = image
        self._relays = relays

    @asynccontextmanager
    async def cell(
        self, ports: Sequence[int] = (), *, copy_workspace: bool = False
    ) -> AsyncIterator[Cell]:
        settings, lease = self._settings, self._lease
        async with self._relays.borrow(ports) as relay:
            config = container_config(
                lease.run_id,
                self._image.id,
                [*program("cell_keeper"), SCRATCH],
                NetworkMode=f"container:{relay.container.name}",
            )
            config = confined(config, self._image.user, settings.memory_mb, settings.max_processes)
            container = Attached(lease.engine, lease.container_name("cell"))
            cell = ContainerCell(container, relay, self._image, self._source)
            try:
                await container.start(config)
                yield cell
            finally:
                # The trial's evidence is whole by now, and the lease tries the removal again.
                with suppress(HarnessError):
                    await finish(cell.close())


@asynccontextmanager
async def open_docker(
    settings: SandboxSettings, note: Callable[[str], None]
) -> AsyncIterator[Sandbox]:
    async with open_engine() as engine, prepare_image(engine, settings, note) as (lease, image):
        if not (engine.info.get("MemoryLimit") and engine.info.get("PidsLimit")):
            note("This Docker engine cannot limit memory or processes, so trials run without caps.")
        relays = RelayPool(lease, image)
        try:
            yield DockerSandbox(settings, lease, image, relays)
        finally:
            relays.disconnect()
