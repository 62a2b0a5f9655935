"""Where the event stream goes: a file, a collector that it is pushed to, or a reader that pulls."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from aiohttp import web

from gate.control.live.options import STREAM_TOKEN, token
from gate.control.live.stream import Stream
from gate.core.errors import HarnessError, UsageError

Send = Callable[[bytes], Awaitable[None]]
"""Delivers some lines, or raises `HarnessError` with a clause that says why not."""

_JSON_LINES = "application/x-ndjson"
_LAST_FLUSH_S = 3.0
_PUSH_TIMEOUT_S = 10.0
_PUSH_EVERY_S = 0.1
_RETRY_PIPE_S = 0.05


@asynccontextmanager
async def feeding(stream: Stream, name: str, send: Send) -> AsyncIterator[None]:
    """Pass the stream to `send`. On the way out, what it has not taken in 3 s counts as dropped."""
    batch = b""

    async def pump() -> None:
        nonlocal batch
        while batch := await backlog.take():
            try:
                await send(batch)
            except HarnessError as error:
                stream.lose(batch.count(b"\n"), f"{name} {error}")

    with stream.reader(name) as backlog:
        task = asyncio.create_task(pump())
        try:
            yield
        finally:
            backlog.end()
            await asyncio.wait([task], timeout=_LAST_FLUSH_S)
            if task.cancel():
                await asyncio.wait([task])
                stream.lose(batch.count(b"\n") + len(backlog.lines), f"{name} is too slow")


@asynccontextmanager
async def file_sender(path: Path) -> AsyncIterator[Send]:
    """Appends to `path`, which may be a pipe. Raises `UsageError` when it cannot be opened."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = _open(path)
    except OSError as error:
        raise UsageError(f"--stream-file: cannot write {path}: {error.strerror}.") from error

    async def send(batch: bytes) -> None:
        nonlocal descriptor
        try:
            while batch:
                descriptor = _open(path) if descriptor is None else descriptor
                if descriptor is not None:
                    with suppress(BlockingIOError):
                        batch = batch[os.write(descriptor, batch) :]
                await asyncio.sleep(_RETRY_PIPE_S if batch else 0)
        except OSError as error:
            raise HarnessError(f"cannot be written ({error.strerror})") from error

    try:
        yield send
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _open(path: Path) -> int | None:
    """None for a pipe that nobody reads yet."""
    try:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK, 0o666)
    except OSError as error:
        if error.errno == errno.ENXIO and path.is_fifo():
            return None
        raise


@asynccontextmanager
async def push_sender(url: str) -> AsyncIterator[Send]:
    """POSTs each batch once. It follows no redirect, which would take the token elsewhere."""
    secret = token(STREAM_TOKEN)
    headers = {"Content-Type": _JSON_LINES}
    if secret:
        headers["Authorization"] = f"Bearer {secret}"

    async def send(batch: bytes) -> None:
        try:
            async with http.post(url, data=batch, allow_redirects=False) as reply:
                if reply.status >= 300:
                    raise HarnessError(f"answered HTTP {reply.status}")
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise HarnessError(f"cannot be reached ({type(error).__name__})") from error
        finally:
            # Lets a batch gather, where a busy run would otherwise make a request for each line.
            await asyncio.sleep(_PUSH_EVERY_S)

    timeout = aiohttp.ClientTimeout(total=_PUSH_TIMEOUT_S)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout) as http:
        yield send


async def pull(stream: Stream, request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": _JSON_LINES})
    with stream.reader("a reader of --stream-pull") as backlog, suppress(ConnectionError):
        try:
            await response.prepare(request)
            while batch := await backlog.take():
                await response.write(batch)
        finally:
            if backlog.ended and backlog.lines:
                stream.lose(len(backlog.lines), f"{backlog.name} is too slow")
    return response
