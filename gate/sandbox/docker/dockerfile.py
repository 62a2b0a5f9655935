"""Building a user's Dockerfile with BuildKit: through `docker buildx`, or else over the API."""

import asyncio
import base64
import json
import os
import re
import shutil
import signal
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import IO, Any

from docker.utils.build import exclude_paths

from gate.core.errors import SetupError
from gate.core.files import read_text
from gate.sandbox.docker import archive
from gate.sandbox.docker.engine import Engine, RefusedError, in_thread
from gate.sandbox.docker.layers import (
    CACHE_LABEL,
    CACHE_REPOSITORY,
    Layers,
    build_network,
    cache_key,
    failure,
)
from gate.sandbox.docker.registry import check_progress, obtain
from gate.sandbox.tasks import finish
from gate.sandbox.workspace.listing import unreadable
from gate.sandbox.workspace.selection import Selection, dockerignore

_NAME_IN_CONTEXT = ".chaosline/Dockerfile"
# actions/checkout leaves its token in git's configuration.
_NEVER_IN_CONTEXT = re.compile(r"(^|/)(\.chaosline(/|$)|\.git/(.*/)?config$)")
_SOURCE_IMAGE = re.compile(
    r"^\s*FROM\s+(?:--\S+\s+)*(\S+)|^#\s*syntax\s*=\s*(\S+)|^\s*(?:COPY|RUN)\s.*?[-,]from=([^\s,]+)",
    re.IGNORECASE | re.MULTILINE,
)


def locate(dockerfile: Path, workspace: Path) -> Path:
    """A relative path is taken from the current folder, or failing that from the workspace."""
    for path in (dockerfile, workspace / dockerfile):
        if path.is_file():
            return path.resolve()
    raise SetupError(f"The Dockerfile {dockerfile} does not exist; check the path.")


async def build(layers: Layers, dockerfile: Path, selection: Selection) -> str:
    """Returns the image's name. It replaces the last build of the same file in the cache.

    A credential file is in the build only if the Dockerfile copies it by name. The image is then
    not cached.
    """
    engine, draft, text = layers.lease.engine, layers.lease.image_name(), read_text(dockerfile)
    layers.note(f"Building {dockerfile.name}")
    unpulled: list[SetupError] = []
    for image in source_images(text):
        try:
            await obtain(engine, image, f"check its name in {dockerfile.name}", layers.note)
        except SetupError as error:
            # The engine has a front end of its own, and a stage may well go unused.
            text, front_end = re.subn(rf"(?im)^#\s*syntax\s*=\s*{re.escape(image)}", "", text)
            unpulled += [] if front_end else [error]
    copied = re.findall(r"[\w.*/-]+", " ".join(re.findall(r"(?im)^\s*(?:COPY|ADD)\s(.*)", text)))
    named = [os.path.normpath(word) for word in copied if word.strip("./*")]
    credentials = [entry.name for entry in selection.credentials]
    withheld = [name for name in credentials if not any(fnmatch(name, n) for n in named)]
    network = await build_network(engine)
    with await in_thread(lambda: _context(selection, dockerfile, text, withheld)) as context:
        if (cli := shutil.which("docker")) and (await _run([cli, "buildx", "version"]))[0] == 0:
            problem = await _build_with_cli(cli, context, draft, network, selection.root)
        else:
            problem = await _build_with_api(engine, context, draft, network)
    if problem is not None and unpulled:
        raise unpulled[0]
    if problem is not None:
        left_out = f"\nCredential files were left out: {', '.join(withheld)}." if withheld else ""
        raise failure(f"build {dockerfile}", problem + left_out)
    if withheld == credentials:
        await _keep(layers, draft, cache_key(dockerfile, selection.root))
    return draft


def source_images(text: str) -> list[str]:
    """The images that a Dockerfile starts or copies from, as far as its own text settles them."""
    defaults = dict(re.findall(r"""(?im)^\s*ARG\s+(\w+)=["']?([^\s"']*)""", text)[::-1])
    stages = {name.lower() for name in re.findall(r"(?im)^\s*FROM\s.*\sAS\s+(\S+)", text)}
    names = (
        re.sub(r"\$(?:\{(\w+)\}|(\w+))", lambda m: defaults.get(m[1] or m[2], m[0]), "".join(found))
        for found in _SOURCE_IMAGE.findall(text)
    )
    return [
        name
        for name in dict.fromkeys(names)
        if name.lower() not in {*stages, "scratch"} and "$" not in name and not name.isdigit()
    ]


def _context(selection: Selection, dockerfile: Path, text: str, withheld: list[str]) -> IO[bytes]:
    root, hidden = selection.root, tuple(f"{name}/" for name in withheld)
    try:
        names = sorted(exclude_paths(str(root), dockerignore(root, dockerfile)))
    except OSError as error:
        raise unreadable(Path(error.filename), error) from error
    kept = [n for n in names if not (f"{n}/".startswith(hidden) or _NEVER_IN_CONTEXT.search(n))]
    ours = {name: selection.replaced[name] for name in selection.masked if name in kept}
    others = (name for name in kept if name not in ours)
    return archive.of_context(root, others, {_NAME_IN_CONTEXT: text.encode(), **ours})


async def _keep(layers: Layers, draft: str, key: str) -> None:
    engine = layers.lease.engine
    previous = await engine.find_image(f"{CACHE_REPOSITORY}:{key}")
    image_id = await layers.keep(draft, key)
    if previous and previous["Id"] != image_id and len(previous["RepoTags"]) == 1:
        with suppress(RefusedError):  # A concurrent run still uses it.
            await engine.call(lambda: engine.api.remove_image(previous["Id"]))


async def _build_with_cli(
    cli: str, context: IO[bytes], tag: str, network: str, root: Path
) -> str | None:
    """The end of the output if the build failed. Only this way can a build be lent a secret."""
    command = [cli, "build", "--file", _NAME_IN_CONTEXT, "--tag", tag, "--network", network]
    command += ["--label", f"{CACHE_LABEL}=true", "--progress=plain", "--load"]
    if (root / ".npmrc").is_file():
        command += ["--secret", f"id=npmrc,src={root / '.npmrc'}"]
    code, output = await _run([*command, "-"], context)
    return output if code else None


async def _run(command: list[str], stdin: IO[bytes] | None = None) -> tuple[int, str]:
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=stdin or asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env={**os.environ, "DOCKER_BUILDKIT": "1"},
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


async def _build_with_api(engine: Engine, context: IO[bytes], tag: str, network: str) -> str | None:
    """The end of the output if the build failed.

    The client has no call for BuildKit, which the engine offers as `version=2`. Asked in this way
    it cannot pull, which is why `build` has pulled the images.
    """
    api, lines, wanted = engine.api, deque[str](maxlen=200), True
    options = {
        "version": "2",
        "t": tag,
        "dockerfile": _NAME_IN_CONTEXT,
        "networkmode": network,
        "labels": json.dumps({CACHE_LABEL: "true"}),
        "buildargs": json.dumps(api._proxy_configs.get_environment()),
    }

    def run() -> None:
        url = f"{api.base_url}/v{api.api_version}/build"
        headers = {"Content-Type": "application/x-tar"}
        with api.post(url, context, params=options, headers=headers, stream=True) as reply:
            if not reply.ok:
                raise RefusedError(reply.text, reply.status_code)
            for event in check_progress(map(json.loads, filter(None, reply.iter_lines()))):
                lines.extend(_output_in(event))
                if not wanted:
                    return

    try:
        await engine.call(run, timeout_s=None)
    except RefusedError as error:
        return "".join([*lines, "\n", error.reason])
    finally:
        wanted = False
    return None


def _output_in(event: dict[str, Any]) -> Iterator[str]:
    """BuildKit's status is a protocol buffer: field 3 is a log entry, whose field 4 is its text."""
    yield event.get("stream", "")
    if event.get("id") == "moby.buildkit.trace":
        for entry in _field(base64.b64decode(event["aux"]), 3):
            yield from (text.decode(errors="replace") for text in _field(entry, 4))


def _field(message: bytes, number: int) -> Iterator[bytes]:
    """The values of a field of bytes, in a message that has only those and integers."""
    stream = iter(message)

    def integer(byte: int) -> int:
        return byte if byte < 0x80 else (byte & 0x7F) | integer(next(stream, 0)) << 7

    for first in stream:
        key, value = integer(first), integer(next(stream, 0))
        if key & 7 == 2:
            content = bytes(islice(stream, value))
            if key >> 3 == number:
                yield content
