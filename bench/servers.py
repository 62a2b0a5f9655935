"""What it costs to observe a server: `python -m bench.servers`.

Each row times writes through the world, beside the same calls sent straight to the server.
"""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from gate.core.calls import Call
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from gate.worlds.servers.effects.inferred import Purpose
from gate.worlds.servers.effects.observer import Shared
from gate.worlds.servers.spec import ServerSpec
from gate.worlds.servers.world import open_servers

DESK = Path(__file__).parent.parent / "tests/support/servers/desk.py"
ROWS = [
    # What is observed, the server's quirk, calls, files in the workspace, characters in a note.
    ("a growing list", "reads", 500, 0, 10),
    ("a growing list", "reads", 2000, 0, 10),
    ("a growing file", "file", 500, 0, 10),
    ("a growing file", "file", 2000, 0, 10),
    ("a file among 10,000", "file", 50, 10_000, 10),
    ("a list of 10 MB", "reads", 10, 0, 10**6),
]


async def seconds(folder: Path, quirk: str, calls: list[Call], *, observed: bool) -> float:
    spec = ServerSpec(command=(sys.executable, "-S", DESK.name, quirk))
    shared, env = Shared(Purpose(), set()), {"PATH": os.environ["PATH"]}
    async with (
        open_sandbox(SandboxSettings("local", folder), print) as sandbox,
        open_servers([spec], {}, sandbox, env, shared) as world,
    ):
        start = time.perf_counter()
        for call in calls:
            await (world.deliver(call) if observed else world.servers[0].call(call.tool, call))
        return time.perf_counter() - start


def main() -> None:
    print(f"{'Observed':22}{'Calls':>6}{'ms a call':>11}{'unobserved':>12}")
    for name, quirk, count, files, size in ROWS:
        calls = [Call("add_note", {"text": f"{n:x<{size}}"}) for n in range(count)]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            shutil.copy(DESK, folder)
            for number in range(files):
                (folder / f"{number % 100}").mkdir(exist_ok=True)
                (folder / f"{number % 100}/{number}.py").write_text("pass\n" * 200)
            times = [
                asyncio.run(seconds(folder, quirk, calls, observed=on)) for on in (True, False)
            ]
        ours, bare = (each * 1000 / count for each in times)
        print(f"{name:22}{count:6}{ours:11.1f}{bare:12.1f}", flush=True)


if __name__ == "__main__":
    main()
