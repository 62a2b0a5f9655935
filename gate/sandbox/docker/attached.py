"""A locked-down container that lives only as long as the gate holds its attach stream."""

import asyncio
import select
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gate.core.errors import HarnessError
from gate.sandbox.docker.engine import CALL_TIMEOUT_S, Engine
from gate.sandbox.inside.tunnel import DONE, REFUSED, Tunnel
from gate.sandbox.tasks import finish

RUN_LABEL = "chaosline.run"

_HEADER_BYTES = 8
_STDOUT = 1
_GRACE_S = 2


def container_config(run_id: str, image: str, command: list[str], **host: Any) -> dict[str, Any]:
    """Runs `command` whatever entry point or health check the image has."""
    return {
        "Image": image,
        "Entrypoint": command[:1],
        "Cmd": command[1:],
        "WorkingDir": "/",
        "Healthcheck": {"Test": ["NONE"]},
        "Labels": {RUN_LABEL: run_id},
        "HostConfig": {"Init": False, **host},
    }


def confined(config: dict[str, Any], user: str, memory_mb: int, processes: int) -> dict[str, Any]:
    limits = {
        "AutoRemove": True,
        "CapDrop": ["ALL"],
        "SecurityOpt": ["no-new-privileges"],
        "Memory": memory_mb << 20,
        "MemorySwap": memory_mb << 20,
        "PidsLimit": processes,
        "IpcMode": "private",
        "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}],
        "LogConfig": {"Type": "none"},
    }
    streams = ("AttachStdin", "AttachStdout", "AttachStderr", "OpenStdin", "StdinOnce")
    return {
        **config,
        **dict.fromkeys(streams, True),
        "User": user,
        # The image's libraries do not fit the runtime that our programs bring.
        "Env": ["LD_PRELOAD="],
        "HostConfig": {**config["HostConfig"], **limits},
    }


class Attached:
    """After `start`, whether or not it succeeds, the owner calls `remove`."""

    tunnel: Tunnel

    def __init__(
        self, engine: Engine, name: str, on_message: Callable[[int, int, bytes], None] | None = None
    ) -> None:
        self.name = name
        self.on_loss: Callable[[], None] | None = None
        self._engine = engine
        self._on_message = on_message
        self._stream: socket.socket | None = None
        self._frames = bytearray()
        self._stderr_tail = b""
        self._replies: dict[int, asyncio.Future[tuple[int, bytes]]] = {}
        self._number = 0

    @property
    def alive(self) -> bool:
        return self._stream is not None

    async def start(self, config: dict[str, Any]) -> None:
        # A container that the engine made after a cancellation would escape its removal.
        await finish(self._start(config))

    def next_number(self) -> int:
        """An even number, followed by three that are also free."""
        self._number = (self._number + 4) % (1 << 32)
        return self._number

    async def request(self, kind: int, payload: bytes, purpose: str) -> bytes:
        if not self.alive:
            raise self.lost()
        number = self.next_number()
        reply: asyncio.Future[tuple[int, bytes]] = asyncio.Future()
        self._replies[number] = reply
        try:
            self.tunnel.send(kind, number, payload)
            async with asyncio.timeout(CALL_TIMEOUT_S):
                outcome, answer = await reply
        except TimeoutError:
            raise HarnessError(f"Cannot {purpose}: the container does not answer.") from None
        finally:
            del self._replies[number]
        if outcome == DONE:
            return answer
        if not self.alive:
            raise self.lost()
        raise HarnessError(f"Cannot {purpose}: {answer[:200].decode(errors='replace')}.")

    def lost(self) -> HarnessError:
        if self._engine.lost.done():
            return self._engine.silence()
        last_line = self._stderr_tail.decode(errors="replace").strip().rpartition("\n")[2]
        cause = last_line or "the Docker engine stopped, or something else removed it"
        return HarnessError(f"A container of this run ended unexpectedly: {cause}.")

    def disconnect(self, _: object = None) -> None:
        """Let go of the container, which then ends and is removed by the engine."""
        if self.alive:
            self.tunnel.close()

    async def remove(self) -> None:
        """Returns once the container is gone."""
        engine = self._engine
        if self.alive:
            # Leaving by itself is quicker than being killed, and the engine then removes it.
            self.disconnect()
            with suppress(HarnessError):
                await engine.call(lambda: engine.api.wait(self.name, condition="removed"), _GRACE_S)
                return
        await engine.remove_container(self.name)

    async def _start(self, config: dict[str, Any]) -> None:
        self._stream = await self._engine.call(lambda: self._create_and_start(config))
        fd = self._stream.fileno()
        loop = asyncio.get_running_loop()
        self.tunnel = Tunnel(loop, fd, fd, self._receive, self._closed, self._unwrap)
        self._engine.lost.add_done_callback(self.disconnect)

    def _create_and_start(self, config: dict[str, Any]) -> socket.socket:
        api = self._engine.api
        api.create_container_from_config(config, self.name)
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        stream = _plain_socket(api.attach_socket(self.name, streams))
        try:
            api.start(self.name)
        except BaseException:
            stream.close()
            raise
        return stream

    def _closed(self) -> None:
        self._engine.lost.remove_done_callback(self.disconnect)
        if self._stream:
            self._stream.close()
        self._stream = None
        for number in self._replies:
            self._receive(REFUSED, number, b"")
        if self.on_loss:
            self.on_loss()

    def _receive(self, kind: int, number: int, payload: bytes) -> None:
        if kind in (DONE, REFUSED):
            reply = self._replies.get(number)
            if reply and not reply.done():
                reply.set_result((kind, payload))
        elif self._on_message:
            self._on_message(kind, number, payload)

    def _unwrap(self, data: bytes) -> bytes:
        """Standard output, out of the engine's frames. The end of standard error is kept."""
        frames, output = self._frames, bytearray()
        frames += data
        while len(frames) >= (end := _HEADER_BYTES + int.from_bytes(frames[4:_HEADER_BYTES])):
            if frames[0] == _STDOUT:
                output += frames[_HEADER_BYTES:end]
            else:
                self._stderr_tail = (self._stderr_tail + frames[_HEADER_BYTES:end])[-1000:]
            del frames[:end]
        return bytes(output)


def _plain_socket(attachment: Any) -> socket.socket:
    """A socket of our own for what `attach_socket` returned, which differs by transport."""
    inner = getattr(attachment, "_sock", attachment)
    if isinstance(inner, socket.socket) and not isinstance(inner, ssl.SSLSocket):
        try:
            return socket.fromfd(inner.fileno(), inner.family, inner.type)
        finally:
            _release(attachment)
    near, far = socket.socketpair()
    threading.Thread(target=_pump, args=(attachment, far), daemon=True).start()
    return near


def _release(attachment: Any) -> None:
    if (response := getattr(attachment, "_response", None)) is not None:
        response.close()
    attachment.close()


def _pump(remote: Any, local: socket.socket) -> None:
    """Copy both ways for TLS and SSH, whose streams are more than a descriptor.

    One thread does both, as TLS requires. The far end never waits to write before it reads.
    """
    remote.settimeout(None)
    with local, suppress(OSError, ValueError):
        watch = select.poll()
        for end in (remote, local):
            watch.register(end, select.POLLIN)
        while True:
            ready = {fd for fd, _ in watch.poll()}
            if not all(
                _copy(source, sink)
                for source, sink in ((remote, local), (local, remote))
                if source.fileno() in ready
            ):
                break
    _release(remote)


def _copy(source: Any, sink: Any) -> bool:
    data = source.recv(1 << 16)
    sink.sendall(data)
    return bool(data)
