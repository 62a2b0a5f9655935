import asyncio
import json
import sys
from pathlib import Path

import pytest

from gate.sandbox.inside import bridge
from tests.support.fronts import ScriptedTools, listening
from tests.support.mcp1 import mcp1_python

CLIENT = Path(__file__).parents[3] / "support" / "servers" / "sdk_client.py"
SEEN = {
    "tool": "echo",
    "hang": "timed out",
    "echo": ["eu", "Zürich"],
    "fail": True,
    "error": -32000,
}


@pytest.mark.parametrize(
    ("major", "versions"),
    [(1, {"handshake": "2025-11-25"}), (2, {"handshake": "2025-11-25", "detected": "2026-07-28"})],
)
async def test_the_real_client_works_over_both_transports(major, versions):
    python = mcp1_python() if major == 1 else sys.executable
    tools = ScriptedTools()
    async with listening(tools) as ports:
        url = f"http://127.0.0.1:{ports.http}/mcp"
        command = [python, CLIENT, url, sys.executable, "-I", bridge.__file__, str(ports.stdio)]
        client = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        output, _ = await client.communicate()
    assert json.loads(output) == {
        f"{opening} {transport}": {"version": version, **SEEN}
        for opening, version in versions.items()
        for transport in ("stdio", "http")
    }
    assert tools.violations == []
