"""Process 1 of a cell's container. It runs the cell's commands, one at a time, and moves its files.

It leaves when the gate's stream ends, and the container goes with it.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import errno
import os
import sys

from . import files
from .activity import activity
from .launch import child_signals, launch, reap
from .loop import PollLoop
from .tunnel import (
    COPY_WORKSPACE,
    DONE,
    LOOK,
    READ_FILE,
    READ_FILES,
    REFUSED,
    SCAN,
    START,
    WRITE_FILES,
    Channel,
    Tunnel,
    pack_files,
    unpack_files,
)

_MEMORY_EVENTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


class Command:
    """A started command. Channel `number` is its control socket; the next three are its streams."""

    def __init__(self, tunnel: Tunnel, number: int) -> None:
        self.running = False
        self._tunnel, self._number = tunnel, number
        self._codes: dict[int, int] = {}
        self._pid = 0
        self._killed = False
        self._earlier_memory_kills = _memory_kills()
        near, far = _socket.socketpair()
        self._control = near.detach()
        Channel(tunnel, number, far.detach())
        self._streams = []
        for stream in range(3):
            ours, theirs = os.pipe() if stream else reversed(os.pipe())
            Channel(tunnel, number + 1 + stream, ours, reads=stream > 0, writes=stream == 0)
            self._streams.append(theirs)

    def start(self, request: bytes, *, busy: bool) -> None:
        try:
            if busy:
                raise OSError(errno.EBUSY, "")
            self._pid = launch(request, self._streams, expendable=True)
        except OSError as error:
            self._conclude(b"failed %d\n" % (error.errno or 0))
        else:
            self.running = True
            os.write(self._control, b"started %d\n" % self._pid)
            self._tunnel.loop.add_reader(self._control, self._kill)
        for stream in self._streams:
            os.close(stream)

    def check(self) -> None:
        """Called whenever a process has ended."""
        others = reap(self._codes, self._pid)
        if not others:
            code = self._codes[self._pid]
            starved = code != 0 and _memory_kills() > self._earlier_memory_kills
            self._conclude(b"exit %d %d\n" % (code, starved))
        elif self._killed or self._pid in self._codes:
            self._kill()

    def _kill(self) -> None:
        self._killed = True
        self._tunnel.loop.remove_reader(self._control)
        try:
            os.kill(-1, _signal.SIGKILL)  # From process 1, this is all the rest of the container.
        except ProcessLookupError:
            pass

    def _conclude(self, words: bytes) -> None:
        self.running = False
        self._tunnel.loop.remove_reader(self._control)
        try:
            os.write(self._control, words)
        except OSError:
            pass  # The gate no longer listens.
        os.close(self._control)
        if stdin := self._tunnel.channels.get(self._number + 1):
            stdin.reset()


class Keeper:
    def __init__(self, loop: PollLoop) -> None:
        self._scanner = files.Scanner()
        self._tunnel = Tunnel(loop, 0, 1, self._handle, lambda: os._exit(0))
        self._command: Command | None = None
        self._woken = child_signals()
        loop.add_reader(self._woken, self._on_child)

    def _on_child(self) -> None:
        os.read(self._woken, 4096)
        if self._command and self._command.running:
            self._command.check()

    def _handle(self, kind: int, number: int, payload: bytes) -> None:
        if kind == START:
            command = Command(self._tunnel, number)
            command.start(payload, busy=bool(self._command and self._command.running))
            if command.running:
                self._command = command
            return
        try:
            self._tunnel.send(DONE, number, self._answer(kind, payload))
        except OSError as error:
            self._tunnel.send(REFUSED, number, str(error.strerror).encode())

    def _answer(self, kind: int, payload: bytes) -> bytes:
        if kind == WRITE_FILES:
            files.write_files(unpack_files(payload))
            return b""
        paths = os.fsdecode(payload).split("\0")
        found = {}
        if kind == READ_FILES:
            found = files.read_files(paths[0])
        elif kind == READ_FILE and (content := files.read_file(paths[0])) is not None:
            found = {paths[0]: content}
        elif kind == SCAN:
            found = {path: mark.encode() for path, mark in self._scanner.scan(paths).items()}
        elif kind == LOOK:
            found = {paths[0]: activity(int(paths[0]))}
        elif kind == COPY_WORKSPACE:
            source, target, *linked = paths
            files.copy_workspace(source, target, {name: f"{source}/{name}" for name in linked})
        return pack_files(found)


def _memory_kills() -> int:
    for path in _MEMORY_EVENTS:
        try:
            with open(path, "rb") as file:
                words = file.read().split()
            return int(words[words.index(b"oom_kill") + 1])
        except (OSError, ValueError):
            continue
    return 0


def main() -> None:
    if os.getpid() != 1:
        sys.exit("The keeper must be process 1 of its container.")
    # Process 1 is immune to every signal that it has no handler for.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    loop = PollLoop()
    Keeper(loop)
    loop.run_forever()
