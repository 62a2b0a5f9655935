import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gate.core.errors import HarnessError, SetupError
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from tests.support.cells import output, serving, start, until


def locally(workspace):
    return open_sandbox(SandboxSettings("local", workspace), print)


def test_a_missing_workspace_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"working directory .*gone does not exist"):
        locally(tmp_path / "gone")


async def test_a_cells_files_go_with_it(tmp_path):
    async with locally(tmp_path) as sandbox:
        async with sandbox.cell() as cell:
            await output(cell, ["sh", "-c", 'mkdir -p "$0/a/b"; chmod 0 "$0/a"', cell.scratch])
        assert not Path(cell.scratch).parent.exists()
    assert not Path(cell.scratch).parent.parent.exists()


async def test_a_server_that_an_engine_runs_is_handed_the_path_of_a_copy(tmp_path):
    settings = SandboxSettings("local", tmp_path, commands=(("docker", "run", "server"),))
    async with open_sandbox(settings, print) as sandbox, sandbox.cell() as cell:
        assert cell.workspace != str(tmp_path)
        assert cell.locate(f"{tmp_path}/data:/data") == f"{cell.workspace}/data:/data"


async def test_an_agent_dies_with_a_gate_that_is_killed(tmp_path):
    gate = """
import asyncio, pathlib, sys
from gate.sandbox.base import SandboxSettings
from gate.sandbox.local import open_local
async def main():
    settings = SandboxSettings("local", pathlib.Path())
    async with open_local(settings, print) as sandbox, sandbox.cell() as cell:
        bridge = cell.bridge_command(int(sys.argv[1]))
        await (await cell.start(["sh", "-c", 'sleep 600 | "$@"', "sh", *bridge], {})).wait()
asyncio.run(main())
"""
    readers = asyncio.Queue()
    async with serving(lambda reader, writer: readers.put(reader)) as port:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", gate, str(port), env={"TMPDIR": str(tmp_path)}
        )
        agent = await readers.get()
        process.kill()
        await process.wait()
        assert await asyncio.wait_for(agent.read(), 60) == b""
    await until(lambda: not any(tmp_path.iterdir()))


async def test_an_agent_whose_keeper_is_lost_is_a_harness_error_and_still_ends(tmp_path):
    async with locally(tmp_path) as sandbox:
        async with sandbox.cell() as cell:
            process = await start(cell, ["sh", "-c", "echo $$ $PPID; exec sleep 600"])
            agent, keeper = map(int, (await process.stdout.readline()).split())
            os.kill(keeper, signal.SIGKILL)
            with pytest.raises(HarnessError, match="process that watched the agent was lost"):
                await process.wait()
        state = ["ps", "-o", "state=", "-p", str(agent)]
        await until(lambda: subprocess.run(state, capture_output=True).stdout[:1] in (b"", b"Z"))
