"""Building a user's Dockerfile: with BuildKit through the docker command, or else over the API."""

import asyncio
import os
import re
import shutil
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from docker.utils.build import PatternMatcher

from gate.core.errors import SetupError
from gate.core.files import read_text
from gate.sandbox.engine import Engine, RefusedError
from gate.sandbox.layers import (
    CACHE_LABEL,
    CACHE_REPOSITORY,
    Layers,
    build_network,
    cache_key,
    failure,
)
from gate.sandbox.tasks import finish

_LAST_CLI_WITH_BUILDKIT = 22


def locate(dockerfile: Path, workspace: Path) -> Path:
    """A relative path is taken from the current folder, or failing that from the workspace."""
    for path in (dockerfile, workspace / dockerfile):
        if path.is_file():
            return path.resolve()
    raise SetupError(f"The Dockerfile {dockerfile} does not exist; check the path.")


def not_ignored(workspace: Path) -> Callable[[str], bool]:
    """Tells whether .dockerignore lets a path of the workspace into an image."""
    path = workspace / ".dockerignore"
    lines = [line.strip() for line in read_text(path).splitlines()] if path.is_file() else []
    matcher: Any = PatternMatcher([line for line in lines if line and not line.startswith("#")])
    return lambda name: not matcher.matches(name)


async def build(layers: Layers, dockerfile: Path, context: Path) -> str:
    """Returns the image's id. It replaces the last build of the same file in the cache."""
    engine, draft = layers.lease.engine, layers.lease.image_name()
    layers.note(f"Building {dockerfile.name}")
    network = await build_network(engine)
    if cli := shutil.which("docker"):
        problem = await _build_with_cli(cli, dockerfile, context, draft, network)
    else:
        problem = await _build_with_api(engine, dockerfile, context, draft, network)
    if problem is not None:
        raise failure(f"build {dockerfile}", problem)
    key = cache_key(dockerfile, context)
    previous = await engine.find_image(f"{CACHE_REPOSITORY}:{key}")
    image_id = await layers.keep(draft, key)
    if previous and previous["Id"] != image_id and len(previous["RepoTags"]) == 1:
        with suppress(RefusedError):  # A concurrent run still uses it.
            await engine.call(lambda: engine.api.remove_image(previous["Id"]))
    return image_id


async def _build_with_cli(
    cli: str, dockerfile: Path, context: Path, tag: str, network: str
) -> str | None:
    """The end of the output if the build failed."""
    has_buildx = (await _run([cli, "buildx", "version"]))[0] == 0
    major = re.search(r"Docker version (\d+)", (await _run([cli, "--version"]))[1])
    buildkit = has_buildx or bool(major and int(major[1]) <= _LAST_CLI_WITH_BUILDKIT)
    command = [cli, "build", "--file", str(dockerfile), "--tag", tag, "--network", network]
    command += ["--label", f"{CACHE_LABEL}=true", "--progress=plain" if buildkit else "--force-rm"]
    command += ["--load"] if has_buildx else []
    code, output = await _run([*command, str(context)], DOCKER_BUILDKIT=str(int(buildkit)))
    return output if code else None


async def _run(command: list[str], **env: str) -> tuple[int, str]:
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env={**os.environ, **env},
        start_new_session=True,
    )
    tail = b""
    try:
        while process.stdout and (chunk := await process.stdout.read(1 << 16)):
            tail = (tail + chunk)[-(1 << 16) :]
        return await process.wait(), tail.decode(errors="replace")
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await finish(process.wait())


async def _build_with_api(
    engine: Engine, dockerfile: Path, context: Path, tag: str, network: str
) -> str | None:
    """The end of the output if the build failed. The API has only the classic builder."""
    lines: deque[str] = deque(maxlen=200)
    wanted = True

    def run() -> None:
        for event in engine.api.build(
            path=str(context),
            dockerfile=str(dockerfile),
            tag=tag,
            labels={CACHE_LABEL: "true"},
            network_mode=network,
            rm=True,
            forcerm=True,
            decode=True,
        ):
            lines.append(event.get("stream", ""))
            if "error" in event or not wanted:
                raise RefusedError(event.get("error", "cancelled"))

    try:
        await engine.call(run, timeout_s=None)
    except RefusedError as error:
        return "".join([*lines, "\n", error.reason])
    finally:
        wanted = False
    return None
