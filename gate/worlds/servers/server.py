"""One of a team's servers, from its start to its end."""

import asyncio
import textwrap
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from gate.core.errors import HarnessError, SetupError
from gate.core.stderr import error_line
from gate.sandbox.base import Cell, Sandbox
from gate.sandbox.tasks import finish
from gate.worlds.servers import address
from gate.worlds.servers.client import Client, Opening
from gate.worlds.servers.http import HttpLink
from gate.worlds.servers.link import Broken, Exited, Link, Unreachable
from gate.worlds.servers.process import ServerProcess
from gate.worlds.servers.spec import ServerSpec
from gate.worlds.servers.stdio import StdioLink

T = TypeVar("T")

SNAPSHOT_VARIABLE = "CHAOSLINE_CUSTOM_SNAPSHOT_PATH"
START_TIMEOUT_S = 90.0
REPLY_TIMEOUT_S = 120.0
EXIT_GRACE_S = 3.0

_SNAPSHOT_FOLDER, _SNAPSHOT_FILE = "snapshot", "world-snapshot.json"
_POLL_S = 0.05


class Server:
    client: Client

    def __init__(self, spec: ServerSpec) -> None:
        self.name = spec.name
        self.has_cell = bool(spec.command)
        self._spec = spec
        self._env = address.expand(spec, spec.env)
        self._headers = address.expand(spec, spec.headers)
        self._url = address.url_of(spec) if spec.url else None
        self._command = list(spec.command)
        self._cell: Cell | None = None
        self._process: ServerProcess | None = None
        self._link: Link | None = None

    async def reply(self, method: str, work: Awaitable[T]) -> T:
        """Await a request of `client`. Raises `HarnessError` when the server dies or hangs."""
        try:
            async with asyncio.timeout(REPLY_TIMEOUT_S):
                return await work
        except TimeoutError:
            raise self.failure(f"did not answer {method} in {REPLY_TIMEOUT_S:g} s") from None
        except Broken as error:
            raise self.failure(f"{await self._cause(error)} during {method}") from error

    def failure(self, what: str) -> HarnessError:
        return HarnessError(self._explain(what))

    def check_alive(self) -> None:
        if self._process and self._process.ended.done():
            raise self.failure(f"{self._process.ended.result()} before the trial ended")

    async def read_snapshot(self) -> bytes | None:
        files = await self._cell.read_files(_SNAPSHOT_FOLDER) if self._cell else {}
        return files.get(_SNAPSHOT_FILE)

    async def stop(self, *, gently: bool = False) -> None:
        """Safe to call again. A stdio server that is stopped gently has time to save its state."""
        link, self._link = self._link, None
        if self._process:
            await self._process.stop(EXIT_GRACE_S if gently and not self._url else 0)
        if link:
            await link.close()

    async def prepare(
        self, sandbox: Sandbox, env: Mapping[str, str], stack: AsyncExitStack
    ) -> None:
        """The port is claimed outside the cell, so that it is free again when it is given back."""
        port = 0
        if self._url:
            claim = address.claim_port(self._spec, shared=sandbox.isolation == "local")
            port = await stack.enter_async_context(claim)
            self._command = [word.replace(address.PORT, str(port)) for word in self._command]
            self._env = {key: v.replace(address.PORT, str(port)) for key, v in self._env.items()}
        cell = self._cell = await stack.enter_async_context(sandbox.cell())
        await cell.write_files({f"{_SNAPSHOT_FOLDER}/": b""})
        snapshot = f"{cell.scratch}/{_SNAPSHOT_FOLDER}/{_SNAPSHOT_FILE}"
        self._env = {**env, **self._env, SNAPSHOT_VARIABLE: snapshot}
        if self._url:
            url = address.url_of(self._spec, port)
            self._headers = {"Host": url.host_port_subcomponent or "", **self._headers}
            if sandbox.isolation != "local" or url.host not in ("localhost", "::1"):
                url = url.with_host("127.0.0.1")
            self._url = url.with_port(await cell.expose(port))

    async def start(self) -> None:
        """A server that crashes on a message is started again, and spared that message."""
        error = await self._attempt(Opening.HANDSHAKE)
        if error is None:
            return
        message = self._explain(f"did not start: it {error}")
        if isinstance(error, Exited):
            opening = Opening.BARE_HANDSHAKE if self.client.about else Opening.STATELESS
            await self.stop()
            if await self._attempt(opening) is None:
                return
        raise SetupError(message) from error

    async def _attempt(self, opening: Opening) -> Broken | None:
        if self._cell:
            try:
                self._process = ServerProcess(await self._cell.start(self._command, self._env))
            except SetupError as error:
                raise SetupError(f"The server {self.name!r} did not start. {error}") from error
        if self._url:
            self._link = HttpLink(self._url, self._headers)
        elif self._process:
            self._link = StdioLink(self._process)
        else:
            raise SetupError(f"The server {self.name!r} needs a command or a url.")
        self.client = Client(self._link, opening)
        try:
            async with asyncio.timeout(START_TIMEOUT_S):
                await self._open_once_listening()
        except TimeoutError:
            hint = "on the port in its url" if self._url else "on standard output, flushed"
            return Broken(f"gave no MCP reply in {START_TIMEOUT_S:g} s ({hint})")
        except Broken as error:
            return await self._cause(error)
        return None

    async def _open_once_listening(self) -> None:
        while True:
            try:
                return await self.client.open()
            except Unreachable:
                if not self._process or self._process.ended.done():
                    raise
            await asyncio.sleep(_POLL_S)

    async def _cause(self, error: Broken) -> Broken:
        """A lost connection is often the first sign of a process that is ending."""
        if self._process and isinstance(error, Unreachable):
            ended = self._process.ended
            await asyncio.wait([ended], timeout=EXIT_GRACE_S)
            if ended.done() and not ended.cancelled():
                return ended.result()
        return error

    def _explain(self, what: str) -> str:
        message = f"The server {self.name!r} {what}."
        if self._process and (line := error_line(self._process.stderr)):
            message += f" Its last line of standard error: {line}"
        return textwrap.shorten(message, 1000, placeholder="…")


@asynccontextmanager
async def open_server(
    spec: ServerSpec, sandbox: Sandbox, env: Mapping[str, str]
) -> AsyncIterator[Server]:
    """A server that has listed its tools. Raises `SetupError` when it does not get that far."""
    server = Server(spec)
    async with AsyncExitStack() as stack:
        if spec.command:
            await server.prepare(sandbox, env, stack)
        try:
            await server.start()
            yield server
        finally:
            await finish(server.stop())
