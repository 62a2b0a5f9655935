"""The gate's side of a command that a keeper runs, on this machine or in a container."""

import asyncio
import errno
import os
import posixpath
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self, cast

from gate.core.errors import HarnessError, SetupError
from gate.sandbox.base import Activity, Cell, Exit, Watch
from gate.sandbox.inside.launch import encode_request
from gate.settings import spell

HandOver = Callable[[bytes, list[int]], Awaitable[None]]
"""Gives a keeper a request, with the far ends of the control socket and the standard streams.

It takes over the four descriptors, also when it fails.
"""

_KILL_TIMEOUT_S = 30
_LINE_LIMIT_BYTES = 1 << 20
_SHORTAGES = (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class KeptProcess:
    """A `Process`. `lost` makes the error for a keeper that has gone silent.

    `look` gives the activity of the command with a given pid.
    """

    def __init__(
        self, lost: Callable[[], HarnessError], look: Callable[[int], Awaitable[bytes]]
    ) -> None:
        self.stdout = asyncio.StreamReader(_LINE_LIMIT_BYTES)
        self.stderr = asyncio.StreamReader(_LINE_LIMIT_BYTES)
        self.pid: int | None = None
        self._lost = lost
        self._look = look
        self._transports: list[asyncio.BaseTransport] = []
        self._control: asyncio.StreamWriter | None = None
        self._replies = asyncio.StreamReader()
        self._reading = asyncio.Lock()
        self._stdin: asyncio.StreamWriter | None = None
        self._launch_reply: list[bytes] | None = None
        self._exit: Exit | None = None

    async def start(
        self,
        hand_over: HandOver,
        cell: Cell,
        command: Sequence[str],
        env: Mapping[str, str],
        missing_hint: str,
        watch: Watch | None,
        cwd: str | None,
    ) -> Self:
        """Raises `SetupError` when the command cannot start, adding the hint if it is missing."""
        _check(command, env)
        watched = [str(watch.port), *watch.folders] if watch else []
        folder = posixpath.join(cell.workspace, cell.locate(cwd)) if cwd else cell.workspace
        located = {name: cell.locate(value) for name, value in env.items()}
        request = encode_request(folder, [*map(cell.locate, command)], located, watched)
        try:
            await hand_over(request, await self._connect())
        except OSError as error:
            raise HarnessError(
                f"Cannot start {command[0]!r}: {error.strerror or error}."
            ) from error
        match await self._launched():
            case [b"started", pid] if pid.isdigit():
                self.pid = int(pid)
                return self
            case [b"failed", number] if number.isdigit():
                where = f" It was to start in {cwd}." if cwd else ""
                raise _start_error(command[0], int(number), missing_hint + where)
        raise self._lost()

    async def write(self, data: bytes) -> None:
        if self._stdin and not self._stdin.is_closing():
            with suppress(ConnectionError):
                self._stdin.write(data)
                await self._stdin.drain()

    async def close_stdin(self) -> None:
        if self._stdin:
            self._stdin.close()

    async def activity(self) -> Activity:
        return cast(Activity, (await self._look(self.pid)).decode()) if self.pid else "ended"

    async def wait(self) -> Exit:
        await self._launched()
        async with self._reading:
            if self._exit is None:
                match await self._reply():
                    case [b"exit", code, memory] if code.isdigit():
                        self._exit = Exit(int(code), out_of_memory=memory == b"1")
                    case _:
                        raise self._lost()
        return self._exit

    async def kill(self) -> None:
        if self._control is None or self._exit is not None:
            return
        with suppress(OSError):
            self._control.write_eof()
        try:
            async with asyncio.timeout(_KILL_TIMEOUT_S):
                if (await self._launched())[:1] != [b"failed"]:
                    await self.wait()
        except TimeoutError:
            raise HarnessError(
                f"The agent was still running {_KILL_TIMEOUT_S} s after it was killed."
            ) from None

    def close(self) -> None:
        """Release every descriptor. Output that was already read stays in the streams."""
        for transport in self._transports:
            if isinstance(transport, asyncio.WriteTransport) and transport.get_write_buffer_size():
                transport.abort()
            transport.close()

    async def _launched(self) -> list[bytes]:
        if self._launch_reply is None:
            async with self._reading:
                if self._launch_reply is None:
                    self._launch_reply = await self._reply()
        return self._launch_reply

    async def _reply(self) -> list[bytes]:
        try:
            return (await self._replies.readline()).split()
        except (OSError, ValueError):
            return []

    async def _connect(self) -> list[int]:
        """Open the control socket and three pipes. Returns their far ends."""
        loop = asyncio.get_running_loop()
        near, far = socket.socketpair()
        ends = [far.detach()]
        try:
            self._replies, control = await asyncio.open_connection(sock=near)
            self._transports.append(control.transport)
            read_end, write_end = os.pipe()
            ends.append(read_end)
            writing, flow = await loop.connect_write_pipe(
                asyncio.streams.FlowControlMixin, os.fdopen(write_end, "wb", 0)
            )
            self._transports.append(writing)
            self._stdin = asyncio.StreamWriter(writing, flow, None, loop)
            for stream in (self.stdout, self.stderr):
                read_end, write_end = os.pipe()
                ends.append(write_end)
                self._transports.append(await _feed(stream, read_end))
        except BaseException:
            for end in ends:
                os.close(end)
            raise
        self._control = control
        return ends


async def _feed(stream: asyncio.StreamReader, descriptor: int) -> asyncio.BaseTransport:
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(stream), os.fdopen(descriptor, "rb", 0)
    )
    return transport


def _check(command: Sequence[str], env: Mapping[str, str]) -> None:
    if not command or not command[0]:
        raise SetupError("The command is empty. Name the program to run.")
    if any("\0" in text for text in (*command, *env, *env.values())):
        raise SetupError(
            f"Cannot start {command[0]!r}: an argument or variable holds a NUL character."
        )


def _start_error(program: str, number: int, missing_hint: str) -> Exception:
    cause = f"Cannot start {program!r}: {os.strerror(number).lower()}."
    if number in _SHORTAGES:
        return HarnessError(f"{cause} Run fewer trials at once with {spell('jobs')}.")
    if number in (errno.EACCES, errno.ENOEXEC):
        return SetupError(f"{cause} Make it executable, or put its interpreter before it.")
    if number == errno.ENOENT and " " in program:
        return SetupError(f"{cause} No shell runs it, so give each argument as its own word.")
    return SetupError(f"{cause} {missing_hint}" if number == errno.ENOENT else cause)
