"""Published servers start with no network, in whatever image the agent has."""

import asyncio
import json

import pytest

from tests.support.cells import in_docker, output, write_tree
from tests.support.engine import base_image

pytestmark = [pytest.mark.docker, pytest.mark.slow, pytest.mark.timeout(1800)]

SERVERS = (
    ("npx", "-y", "@modelcontextprotocol/server-memory@latest"),
    ("uvx", "mcp-server-time@latest", "--local-timezone", "UTC"),
)
CLIENT = {"name": "test", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
TYPESCRIPT = {
    "agent.ts": "const word: string = 'typed'; console.log(word);",
    "package.json": json.dumps(
        {"scripts": {"build": "tsc agent.ts --outDir dist"}, "devDependencies": {"typescript": "5"}}
    ),
}


@pytest.mark.parametrize("image", ["detected", "named"])
async def test_npx_and_uvx_servers_answer(tmp_path, image):
    agent = ("node", "dist/agent.js") if image == "detected" else ("echo", "typed")
    settings = {"commands": (agent, *SERVERS), "image": base_image() if image == "named" else None}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
    async with (
        in_docker(write_tree(tmp_path, TYPESCRIPT), print, **settings) as sandbox,
        sandbox.sharing_workspace() as trial,
    ):
        async with trial.cell() as cell:
            assert await output(cell, agent) == "typed"
        for command in SERVERS:
            async with trial.cell() as cell:
                server = await cell.start(command, {})
                stderr = asyncio.create_task(server.stderr.read())
                await server.write(json.dumps(request).encode() + b"\n")
                reply = await server.stdout.readline()
                await server.kill()
                assert b"serverInfo" in reply, await stderr
