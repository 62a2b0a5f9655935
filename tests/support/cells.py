"""Small moves that the sandbox tests share."""

import asyncio
import os
import textwrap
from contextlib import asynccontextmanager
from hashlib import sha256

from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from tests.support import engine


def write_tree(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def tree(root):
    """Each file's digest, and None for each folder, by relative path."""
    return {
        path.relative_to(root).as_posix(): sha256(path.read_bytes()).digest()
        if path.is_file()
        else None
        for path in root.rglob("*")
    }


def in_docker(workspace, note=lambda line: None, **settings):
    return open_sandbox(SandboxSettings("docker", workspace, **settings), note)


def python(source, *arguments):
    return ["python3", "-uS", "-c", textwrap.dedent(source), *map(str, arguments)]


async def start(cell, command, **env):
    """A local cell inherits nothing, so it is given the way to python3."""
    is_local = os.path.isdir(cell.scratch)  # noqa: PTH112
    path = {"PATH": os.pathsep.join([os.defpath, os.environ["PATH"]])} if is_local else {}
    return await cell.start(command, {**path, **env})


async def outcome(process, stdin=b""):
    async def feed():
        await process.write(stdin)
        await process.close_stdin()

    ending, out, err, _ = await asyncio.gather(
        process.wait(), process.stdout.read(), process.stderr.read(), feed()
    )
    return ending, out, err


async def output(cell, command, **env):
    """What a command that must succeed prints."""
    ending, out, err = await outcome(await start(cell, command, **env))
    assert ending.code == 0, (out + err).decode(errors="replace")
    return out.decode().strip()


@asynccontextmanager
async def serving(handle):
    """A loopback port on which `handle(reader, writer)` answers."""
    writers = []

    async def answer(reader, writer):
        writers.append(writer)
        await handle(reader, writer)

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for writer in writers:
            writer.transport.abort()


async def echo(reader, writer):
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
    writer.close()


async def until(condition):
    async with asyncio.timeout(90):
        while not await asyncio.to_thread(condition):
            await asyncio.sleep(0.05)


def containers_of(run_id):
    with engine.client() as api:
        return api.containers(all=True, filters={"label": f"chaosline.run={run_id}"})


def leftovers(run_id):
    """The names of a run's containers and images."""
    with engine.client() as api:
        tags = [tag for image in api.images("chaosline-run") for tag in image["RepoTags"] or ()]
    names = [name for container in containers_of(run_id) for name in container["Names"]]
    return names + [tag for tag in tags if run_id in tag]
