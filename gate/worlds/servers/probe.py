"""A look at a server's tools, outside any trial."""

import asyncio
import os
from pathlib import Path

from gate.core.record import JsonObject
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from gate.worlds.servers.server import started
from gate.worlds.servers.spec import ServerSpec
from gate.worlds.servers.variables import without_credentials


def list_server_tools(spec: ServerSpec, workspace: Path) -> list[JsonObject]:
    """Run the server on this machine until it has listed its tools. Raises `SetupError`."""
    return asyncio.run(_list(spec, workspace))


async def _list(spec: ServerSpec, workspace: Path) -> list[JsonObject]:
    async with (
        open_sandbox(SandboxSettings("local", workspace), lambda line: None) as sandbox,
        started([spec], sandbox, without_credentials(os.environ)) as (server,),
    ):
        return list(server.client.tools.values())
