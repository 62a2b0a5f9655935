"""Running the `chaosline` command for a tool, and ending it when the call is cancelled."""

import asyncio
import os
import shlex
import shutil
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import anyio

from gate.core.errors import SetupError

BIN = "CHAOSLINE_BIN"
_FIRST_NOTES = 40
_LAST_NOTES = 100
_NOTE_BYTES = 2000
_HEARTBEAT_S = 5.0
_CLEAN_UP_S = 30.0

Tell = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Outcome:
    code: int
    printed: str
    notes: list[str]
    """Standard error. A long one keeps its start and its end."""


def program() -> list[str]:
    """`CHAOSLINE_BIN`, or else this installation. `-P` keeps a project's own `gate` out of it."""
    named = os.environ.get(BIN, "").strip()
    if not named:
        return [sys.executable, "-P", "-m", "gate"]
    with suppress(ValueError):
        return [named] if shutil.which(named) else shlex.split(named)
    return [named]


class Invoker:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = {**os.environ, **env}
        self._children: set[asyncio.subprocess.Process] = set()

    async def run(self, words: Sequence[str], tell: Tell) -> Outcome:
        """`tell` gets each line of standard error, and a sign of life when there is none."""
        child = await self._start([*program(), *words])
        assert child.stdout and child.stderr
        self._children.add(child)
        printed = asyncio.create_task(child.stdout.read())
        try:
            notes = await _notes(child.stderr, tell)
            return Outcome(await child.wait(), (await printed).decode(errors="replace"), notes)
        finally:
            with anyio.CancelScope(shield=True):
                await _end(child)
            printed.cancel()
            self._children.discard(child)

    async def close(self) -> None:
        """Have every command stop and clean up, and wait until it has."""
        for child in self._children:
            with suppress(ProcessLookupError):
                child.terminate()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLEAN_UP_S):
                await asyncio.gather(*(child.wait() for child in self._children))

    async def _start(self, command: list[str]) -> asyncio.subprocess.Process:
        pipe, null = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        try:
            return await asyncio.create_subprocess_exec(
                *command, stdin=null, stdout=pipe, stderr=pipe, env=self._env
            )
        except OSError as error:
            raise SetupError(f"Cannot run {command[0]}: {error.strerror}. Check {BIN}.") from error


async def _notes(stream: asyncio.StreamReader, tell: Tell) -> list[str]:
    first: list[str] = []
    last: deque[str] = deque(maxlen=_LAST_NOTES)
    count, held = 0, b""
    while held or not stream.at_eof():
        try:
            data = await asyncio.wait_for(stream.read(2**16), _HEARTBEAT_S)
        except TimeoutError:
            await tell("still running")
            continue
        *lines, held = (held[:_NOTE_BYTES] + (data or b"\n")).split(b"\n")
        for line in filter(bytes.strip, lines):
            text = line[:_NOTE_BYTES].decode(errors="replace")
            (first if count < _FIRST_NOTES else last).append(text)
            count += 1
            await tell(text)
    left_out = count - len(first) - len(last)
    return [*first, *([f"({left_out} lines left out)"] if left_out else []), *last]


async def _end(child: asyncio.subprocess.Process) -> None:
    """SIGTERM lets a run remove its agents and containers, which a SIGKILL would leave."""
    assert child.stderr
    if child.returncode is not None:
        return
    with suppress(ProcessLookupError):
        child.terminate()
        try:
            async with asyncio.timeout(_CLEAN_UP_S):
                await child.stderr.read()
                await child.wait()
        except TimeoutError:
            child.kill()
