"""Where a server runs and how it is reached: its cell, its variables and its port."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from yarl import URL

from gate.core.errors import SetupError
from gate.sandbox.base import Cell, Hosts, Sandbox
from gate.sandbox.ports import is_free
from gate.worlds.servers.process import ServerProcess
from gate.worlds.servers.spec import ServerSpec
from gate.worlds.servers.variables import edited, expanded

PORT = "{port}"
SNAPSHOT_VARIABLE = "CHAOSLINE_CUSTOM_SNAPSHOT_PATH"

_SNAPSHOT_FOLDER = "snapshot"
_claimed: set[int] = set()


@dataclass(frozen=True)
class Launch:
    spec: ServerSpec
    """With every variable and the port filled in."""
    cell: Cell | None = None
    url: URL | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    async def start(self) -> ServerProcess | None:
        if self.cell is None:
            return None
        spec = self.spec
        try:
            return ServerProcess(await self.cell.start(spec.command, spec.env, cwd=spec.cwd))
        except SetupError as error:
            raise SetupError(f"The server {spec.name!r} did not start. {error}") from error


def snapshot_path(cell: Cell) -> str:
    return f"{cell.scratch}/{_SNAPSHOT_FOLDER}/world-snapshot.json"


def fixed_port(spec: ServerSpec) -> int | None:
    """The port that the server's command opens, when the scenario names it outright."""
    if spec.command and spec.url and PORT not in spec.url:
        return _url(expanded(spec, "")).port
    return None


async def prepare(
    spec: ServerSpec,
    sandbox: Sandbox,
    env: Mapping[str, str],
    hosts: Hosts | None,
    stack: AsyncExitStack,
) -> Launch:
    """A fixed port is claimed outside the cell, so that it is free again when it is given back."""
    if not spec.command:
        spec = expanded(spec, "")
        return Launch(spec, url=_url(spec) if spec.url else None, headers=spec.headers)
    is_local, port = sandbox.isolation == "local", fixed_port(spec)
    if port and is_local:
        await stack.enter_async_context(_turn_at(port, spec.name))
    cell = await stack.enter_async_context(sandbox.cell(hosts=hosts))
    await cell.write_files({f"{_SNAPSHOT_FOLDER}/": b""})
    spec = expanded(spec, cell.workspace)
    if spec.url:
        port = port or cell.free_port()
        spec = edited(spec, lambda text: text.replace(PORT, str(port)))
    spec = spec.model_copy(
        update={"env": {**env, **spec.env, SNAPSHOT_VARIABLE: snapshot_path(cell)}}
    )
    if not port:
        return Launch(spec, cell)
    url = _url(spec)
    headers = {"Host": url.host_port_subcomponent or "", **spec.headers}
    if not is_local or url.host not in ("localhost", "::1"):
        url = url.with_host("127.0.0.1")
    return Launch(spec, cell, url.with_port(await cell.expose(port)), headers)


def _url(spec: ServerSpec) -> URL:
    try:
        url = URL(spec.url or "")
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    raise SetupError(
        f"The url of the server {spec.name!r} is not an HTTP address. "
        f"Write it like http://127.0.0.1:{PORT}/mcp."
    )


@asynccontextmanager
async def _turn_at(port: int, name: str) -> AsyncIterator[None]:
    """Local trials share one network, so one of them would otherwise reach another's server."""
    while port in _claimed:
        await asyncio.sleep(0.05)
    if not is_free(port):
        raise SetupError(
            f"The server {name!r} cannot start: port {port} is in use. "
            f"Write {PORT} for the port, in its command and its url."
        )
    _claimed.add(port)
    try:
        yield
    finally:
        _claimed.discard(port)
