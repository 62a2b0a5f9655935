"""The gate's side of `inside/local_keeper.py`."""

import asyncio
import errno
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from gate.sandbox.tasks import finish

PYTHON = (sys.executable, "-I", "-S")
_HERE = Path(__file__).resolve().parent
_ANSWER_TIMEOUT_S = 60
_KEEPER = "import sys; sys.path.append(sys.argv[1]); from inside.local_keeper import main; main()"


class Keepers:
    """The process that forks a keeper for each command, so that the event loop never forks."""

    def __init__(self, root: Path) -> None:
        self._socket, far = socket.socketpair()
        with far:
            self._process = subprocess.Popen(
                [*PYTHON, "-c", _KEEPER, str(_HERE), str(root)],
                stdin=far.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.environ.get("PATH", os.defpath)},
                start_new_session=True,
            )

    async def hand_over(self, holder: int, request: bytes, ends: list[int]) -> None:
        """Start a command, under the overlay that the process `holder` keeps unless that is 0."""
        await self._submit(b"%d %s" % (holder, request), ends)

    @asynccontextmanager
    async def overlay(self, *layers: Path) -> AsyncIterator[int]:
        """The pid of a process that has called `overlay.cover`. Raises `OSError` if it cannot."""
        near, far = socket.socketpair()
        with near:
            near.setblocking(False)
            await self._submit(b"\0".join(map(bytes, layers)), [far.detach()])
            reply = await asyncio.get_running_loop().sock_recv(near, 64)
            word, number = reply.split() or (b"failed", b"%d" % errno.ESRCH)
            if word != b"started":
                raise OSError(int(number), os.strerror(int(number)), str(layers[0]))
            yield int(number)

    async def _submit(self, request: bytes, ends: list[int]) -> None:
        # The request travels on a socket of its own, since it may be too large for one message.
        sender, receiver = socket.socketpair()
        with sender:
            try:
                await finish(asyncio.to_thread(self._send, sender, receiver, request, ends))
            finally:
                for end in ends:
                    os.close(end)

    def _send(
        self, sender: socket.socket, receiver: socket.socket, request: bytes, ends: list[int]
    ) -> None:
        with receiver:
            socket.send_fds(self._socket, [b"."], [receiver.fileno(), *ends])
            # macOS may drop a descriptor that is closed while it is still on its way.
            sender.settimeout(_ANSWER_TIMEOUT_S)
            sender.recv(1)
        sender.sendall(request)

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()
