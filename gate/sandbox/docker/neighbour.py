"""A team's own emulator or database, which runs beside one trial in a container of its own."""

import asyncio
import struct
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from gate.core.errors import HarnessError, SetupError
from gate.sandbox.base import Address, Neighbour
from gate.sandbox.detect.recipe import WORKSPACE
from gate.sandbox.docker import archive
from gate.sandbox.docker.attached import confined, container_config
from gate.sandbox.docker.engine import RefusedError
from gate.sandbox.docker.image import CellImage
from gate.sandbox.docker.layers import last_lines
from gate.sandbox.docker.lease import Lease
from gate.sandbox.docker.relays import Relay
from gate.sandbox.ports import CELL_PORTS
from gate.sandbox.tasks import finish
from gate.sandbox.workspace.paths import relocate, spellings

START_TIMEOUT_S = 120
MEMORY_MB = 2048
MAX_PROCESSES = 1024
_POLL_S = 0.05
_PORT = "{port}"
# What an official image's entry point needs to hand its data folder to a plain user.
_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "KILL"]
_POSTGRES_PORT = 5432


@asynccontextmanager
async def run_neighbour(
    neighbour: Neighbour, lease: Lease, relay: Relay, image: CellImage, workspace: Path
) -> AsyncIterator[Address]:
    container = _Container(neighbour, lease, relay, image, workspace)
    try:
        yield await container.start()
        await container.check_alive()
    finally:
        try:
            await finish(lease.engine.remove_container(container.name))
        except HarnessError:
            relay.container.disconnect()  # That ends it too, and no other trial gets its network.


class _Container:
    def __init__(
        self, neighbour: Neighbour, lease: Lease, relay: Relay, image: CellImage, workspace: Path
    ) -> None:
        self.name = lease.container_name("neighbour")
        self._neighbour = neighbour
        self._lease, self._engine, self._api = lease, lease.engine, lease.engine.api
        self._relay = relay
        self._image = image
        self._workspace = workspace
        self._folder = WORKSPACE if neighbour.image else image.workspace()
        self._port = neighbour.port or CELL_PORTS[0]

    async def start(self) -> Address:
        engine, api, config = self._engine, self._api, self._config()
        waiting_for = "listen on " + (f"port {self._port}" if self._neighbour.port else "a port")
        try:
            await engine.create_container(self.name, config)
            await engine.call(lambda: api.start(self.name))
            async with asyncio.timeout(START_TIMEOUT_S):
                address = await self._wait_until_ready()
                waiting_for = "finish its `setup`"
                await self._set_up()
        except RefusedError as error:
            raise SetupError(self._about(f"did not start: {error.reason}.")) from error
        except TimeoutError:
            what = f"did not {waiting_for} in {START_TIMEOUT_S} s"
            raise SetupError(await self._with_log(what)) from None
        return address

    async def check_alive(self) -> None:
        """An agent that lost its database would fail, and be blamed for it."""
        if ending := await self._ending():
            raise HarnessError(await self._with_log(f"{ending} before the trial ended"))

    def _config(self) -> dict[str, Any]:
        neighbour, image, relay = self._neighbour, self._image, self._relay.container.name
        command = self._filled(neighbour.command)
        env = dict(zip(neighbour.env, self._filled(tuple(neighbour.env.values())), strict=True))
        config = container_config(self._lease.run_id, neighbour.image or image.id, command)
        host = confined(config, image.user, MEMORY_MB, MAX_PROCESSES)["HostConfig"] | {
            "AutoRemove": False,
            "LogConfig": {"Type": "json-file"},
            "NetworkMode": f"container:{relay}",
            # The relay ends with the gate, however that ends, and takes these processes with it.
            "PidMode": f"container:{relay}",
        }
        if neighbour.image:
            host["CapAdd"] = _CAPABILITIES
            config |= {"Entrypoint": None, "Cmd": command or None, "WorkingDir": ""}
        else:
            host["Mounts"] = image.mounts
            config |= {"User": image.user, "WorkingDir": image.workspace()}
            env = {**image.env, "PORT": str(self._port), "PYTHONUNBUFFERED": "1", **env}
        return config | {"Env": [f"{k}={v}" for k, v in env.items()], "HostConfig": host}

    def _filled(self, words: tuple[str, ...]) -> list[str]:
        sources = spellings(self._workspace)
        return [
            relocate(word.replace(_PORT, str(self._port)), sources, self._folder, self._folder)
            for word in words
        ]

    async def _wait_until_ready(self) -> Address:
        """With no port named, it is the lowest that listens, of those that the image exposes."""
        wanted = {self._port} if self._neighbour.port else await self._exposed_ports()
        while not (found := (ports := await self._relay.listening()) & (wanted or ports)):
            await self._wait_a_moment()
        self._port = min(found)
        address = Address(self._port, self._relay.expose(self._port))
        while self._port == _POSTGRES_PORT and await _postgres_is_starting(address.gate_port):
            await self._wait_a_moment()
        return address

    async def _wait_a_moment(self) -> None:
        if ending := await self._ending():
            raise SetupError(await self._with_log(f"{ending} before it listened"))
        await asyncio.sleep(_POLL_S)

    async def _exposed_ports(self) -> set[int]:
        """A command may well choose another."""
        if not self._neighbour.image or self._neighbour.command:
            return set()
        exposed = (await self._engine.inspect_container(self.name))["Config"].get(
            "ExposedPorts"
        ) or ()
        return {int(port.removesuffix("/tcp")) for port in exposed if port.endswith("/tcp")}

    async def _set_up(self) -> None:
        if not self._neighbour.setup:
            return
        engine, api, command = self._engine, self._api, self._filled(self._neighbour.setup)
        if self._neighbour.image:
            files = archive.of_files({f"{WORKSPACE}/.keep": b"", **self._files_named(command)})
            await engine.call(lambda: api.put_archive(self.name, "/", files))

        def run() -> tuple[bytes, int]:
            started = api.exec_create(self.name, command, workdir=self._folder)
            return api.exec_start(started), api.exec_inspect(started)["ExitCode"]

        output, code = await engine.call(run, timeout_s=None)
        if code:
            tail = last_lines(output.decode(errors="replace"))
            raise SetupError(self._about(f"failed its `setup` with code {code}:{tail}"))

    def _files_named(self, command: list[str]) -> Mapping[str, bytes]:
        """An image has no copy of the workspace, so it gets the files that its `setup` names."""
        root, files = self._workspace.resolve(), {}
        for word in " ".join(command).replace("=", " ").split():
            with suppress(OSError, ValueError):
                path = (root / word.strip("'\"<;").removeprefix(f"{WORKSPACE}/")).resolve()
                files[f"{WORKSPACE}/{path.relative_to(root)}"] = path.read_bytes()
        return files

    async def _ending(self) -> str | None:
        state = (await self._engine.inspect_container(self.name))["State"]
        if state["Running"]:
            return None
        return (
            "ran out of memory" if state["OOMKilled"] else f"exited with code {state['ExitCode']}"
        )

    async def _with_log(self, what: str) -> str:
        tail = last_lines(await self._engine.logs(self.name, lines=50))
        return self._about(f"{what}. Its last lines:{tail}" if tail else f"{what}.")

    def _about(self, what: str) -> str:
        return f"The service {self._neighbour.host} {what}"


async def _postgres_is_starting(port: int) -> bool:
    """Postgres listens before it serves, and until then refuses a login with the state 57P03."""
    login = b"user\0postgres\0\0"
    with suppress(OSError, TimeoutError):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            writer.write(struct.pack("!IHH", len(login) + 8, 3, 0) + login)
            return b"57P03" in await asyncio.wait_for(reader.read(1024), 5)
    return False
