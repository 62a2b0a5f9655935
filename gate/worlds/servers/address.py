"""A server's settings, with the variables and the port filled in."""

import asyncio
import os
import random
import re
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from yarl import URL

from gate.core.errors import HarnessError, SetupError
from gate.worlds.servers.spec import ServerSpec

PORT = "{port}"

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
_PORTS = range(20_000, 32_000)
"""Below the ports that the kernel hands out, so no listener takes one while its server starts."""
_claimed: set[int] = set()


def expand(spec: ServerSpec, values: Mapping[str, str]) -> dict[str, str]:
    """Fill in `${NAME}` and `${NAME:-default}` from the gate's environment."""

    def lookup(found: re.Match[str]) -> str:
        name, default = found.groups()
        if name not in os.environ and default is None:
            raise SetupError(
                f"The server {spec.name!r} needs the variable {name}, which is not set. "
                "Set it where Chaosline runs."
            )
        return os.environ.get(name) or default or ""

    return {key: _VARIABLE.sub(lookup, value) for key, value in values.items()}


def url_of(spec: ServerSpec, port: int = 1) -> URL:
    try:
        url = URL((spec.url or "").replace(PORT, str(port)))
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    raise SetupError(
        f"The url of the server {spec.name!r} is not an HTTP address. "
        f"Write it like http://127.0.0.1:{PORT}/mcp."
    )


def fixed_port(spec: ServerSpec) -> int | None:
    """The port that the server's command opens, when the scenario names it outright."""
    return url_of(spec).port if spec.command and spec.url and PORT not in spec.url else None


@asynccontextmanager
async def claim_port(spec: ServerSpec, *, shared: bool) -> AsyncIterator[int]:
    """The port for a command that serves a url. `shared` when all trials are on one network.

    Trials then take turns at a fixed port: one of them would otherwise reach another's server.
    """
    port = fixed_port(spec)
    if not shared:
        yield port or _PORTS[0]
        return
    while port in _claimed:
        await asyncio.sleep(0.05)
    if port and not _is_free(port):
        raise SetupError(
            f"The server {spec.name!r} cannot start: port {port} is in use. "
            f"Write {PORT} for the port, in its command and its url."
        )
    port = port or _free_port()
    _claimed.add(port)
    try:
        yield port
    finally:
        _claimed.discard(port)


def _free_port() -> int:
    for port in random.SystemRandom().sample(_PORTS, 100):
        if port not in _claimed and _is_free(port):
            return port
    raise HarnessError(
        "Cannot find a free port for a server. Run fewer trials at once with --jobs."
    )


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
