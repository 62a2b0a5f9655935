"""Nothing outlives a run."""

import asyncio
import sys

import pytest

from tests.support import engine
from tests.support.cells import containers_of, in_docker, leftovers, output, start, until

pytestmark = pytest.mark.docker

GATE = """
import asyncio, pathlib, sys
from tests.support.cells import in_docker
async def main():
    async with in_docker(pathlib.Path(sys.argv[1])) as sandbox, sandbox.cell() as cell:
        process = await cell.start(["sleep", "600"], {})
        print(sandbox.run_id, flush=True)
        await process.wait()
asyncio.run(main())
"""


async def test_a_cancelled_run_leaves_nothing_whatever_its_cells_were_doing(tmp_path):
    running = asyncio.Queue()

    async def trial(sandbox, delay_s):
        await asyncio.sleep(delay_s)
        async with sandbox.cell() as cell:
            process = await start(cell, ["sh", "-c", "trap '' TERM; sleep 600"])
            running.put_nowait(sandbox.run_id)
            await process.wait()

    async def run():
        async with in_docker(tmp_path) as sandbox, asyncio.TaskGroup() as trials:
            for index in range(6):
                trials.create_task(trial(sandbox, index * 0.2))

    task = asyncio.create_task(run())
    run_id = await running.get()
    assert leftovers(run_id)
    while task.cancel():
        await asyncio.sleep(0.01)
    assert task.cancelled()
    assert leftovers(run_id) == []


async def test_the_next_run_clears_a_killed_run_and_spares_a_living_one(tmp_path):
    async with in_docker(tmp_path) as living, living.cell() as cell:
        gate = await asyncio.create_subprocess_exec(
            sys.executable, "-c", GATE, str(tmp_path), stdout=asyncio.subprocess.PIPE
        )
        killed = (await gate.stdout.readline()).decode().strip()
        with engine.client() as api:
            # What a kill between making a container and starting it leaves.
            labels = {"chaosline.run": killed}
            stray = api.create_container(engine.base_image(), "true", labels=labels)["Id"]
        gate.kill()
        await gate.wait()
        await until(lambda: {found["Id"] for found in containers_of(killed)} <= {stray})
        before = leftovers(living.run_id)
        async with in_docker(tmp_path):
            assert leftovers(killed) == []
        assert sorted(leftovers(living.run_id)) == sorted(before)
        assert await output(cell, ["echo", "alive"]) == "alive"
    assert leftovers(living.run_id) == []
