"""Many byte streams over one: the gate and a container talk so through the attach stream.

Both ends run this code. A channel joins a descriptor here to a descriptor there, and carries data,
half-closes and resets. Each has a window, so a slow reader holds up its own writer and no other.
"""

from __future__ import annotations

import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    class Loop(Protocol):
        def add_reader(self, fd: int, callback: Callable[[], object], /) -> None: ...
        def add_writer(self, fd: int, callback: Callable[[], object], /) -> None: ...
        def remove_reader(self, fd: int, /) -> object: ...
        def remove_writer(self, fd: int, /) -> object: ...


# A frame is a kind (1 byte), a number (4), a length (4) and that many bytes.
DATA, END, RESET, CREDIT = range(4)
# The tunnel's owner handles these. A request is answered, under its number, by DONE or REFUSED.
CONNECT, DONE, REFUSED, LISTEN, INTERCEPT, PROBE, START = range(4, 11)
WRITE_FILES, READ_FILES, READ_FILE, SCAN, LOOK, COPY_WORKSPACE = range(11, 17)

WINDOW_BYTES = 1 << 18
_CHUNK_BYTES = 1 << 16
_HEADER_BYTES = 9
_FRAME_LIMIT_BYTES = 300 << 20
_RESET_ON_CLOSE = (1).to_bytes(4, sys.byteorder) + bytes(4)


class Tunnel:
    """`on_message` gets the frames that are not a channel's; `on_close` is called once."""

    def __init__(
        self,
        loop: Loop,
        source: int,
        sink: int,
        on_message: Callable[[int, int, bytes], None],
        on_close: Callable[[], None],
        unwrap: Callable[[bytes], bytes] = bytes,
    ) -> None:
        self.loop = loop
        self.channels: dict[int, Channel] = {}
        self.closed = False
        self._source, self._sink = source, sink
        self._on_message, self._on_close, self._unwrap = on_message, on_close, unwrap
        self._incoming, self._outgoing = bytearray(), bytearray()
        os.set_blocking(source, False)
        os.set_blocking(sink, False)
        loop.add_reader(source, self._read)

    def send(self, kind: int, number: int, payload: bytes = b"") -> None:
        if self.closed:
            return
        idle = not self._outgoing
        self._outgoing += bytes([kind]) + number.to_bytes(4, "big") + pack([payload])
        if idle:
            self._flush()
            if self._outgoing:
                self.loop.add_writer(self._sink, self._resume)

    def reset_channels(self) -> None:
        for channel in list(self.channels.values()):
            channel.reset()

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        self._outgoing.clear()
        self.loop.remove_reader(self._source)
        self.loop.remove_writer(self._sink)
        self.reset_channels()
        self._on_close()

    def _flush(self) -> None:
        try:
            del self._outgoing[: os.write(self._sink, self._outgoing)]
        except BlockingIOError:
            pass
        except OSError:
            # The reading side sees the same failure, and closes the tunnel between two frames.
            self._outgoing.clear()

    def _resume(self) -> None:
        self._flush()
        if not self._outgoing:
            self.loop.remove_writer(self._sink)

    def _read(self) -> None:
        try:
            data = os.read(self._source, _CHUNK_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self.close()
            return
        buffer = self._incoming
        buffer += self._unwrap(data)
        while len(buffer) >= _HEADER_BYTES and not self.closed:
            kind, number = buffer[0], int.from_bytes(buffer[1:5], "big")
            end = _HEADER_BYTES + int.from_bytes(buffer[5:_HEADER_BYTES], "big")
            if kind > COPY_WORKSPACE or end > _FRAME_LIMIT_BYTES:
                self.close()
            if len(buffer) < end or self.closed:
                return
            payload = bytes(buffer[_HEADER_BYTES:end])
            del buffer[:end]
            if kind > CREDIT:
                self._on_message(kind, number, payload)
            elif number in self.channels:
                self.channels[number].receive(kind, payload)


class Channel:
    """Owns a descriptor: a socket if it both `reads` and `writes`, or else one end of a pipe."""

    def __init__(
        self, tunnel: Tunnel, number: int, fd: int, *, reads: bool = True, writes: bool = True
    ) -> None:
        self._tunnel, self._number, self._fd = tunnel, number, fd
        self._socket = _socket.socket(fileno=fd) if reads and writes else None
        self._reads, self._writes = reads, writes
        self._credit = WINDOW_BYTES
        self._pending = bytearray()
        self._delivered = 0
        self._ending = False
        tunnel.channels[number] = self
        os.set_blocking(fd, False)
        if reads:
            tunnel.loop.add_reader(fd, self._read)
        # A socket may still be connecting, and a half-close would then abort it.
        self._blocked = self._socket is not None
        if self._blocked:
            tunnel.loop.add_writer(fd, self._resume)

    def receive(self, kind: int, payload: bytes) -> None:
        if kind == CREDIT:
            if self._reads and not self._credit:
                self._tunnel.loop.add_reader(self._fd, self._read)
            self._credit += int.from_bytes(payload[:4], "big")
        elif kind == RESET:
            if self._pending:
                self._write_some()
            self._close(abruptly=True)
        elif not self._writes or len(self._pending) + len(payload) > WINDOW_BYTES:
            self.reset()
        else:
            self._pending += payload
            self._ending |= kind == END
            if not self._blocked:
                self._deliver()

    def reset(self) -> None:
        self._tunnel.send(RESET, self._number)
        self._close(abruptly=True)

    def _read(self) -> None:
        try:
            data = os.read(self._fd, min(self._credit, _CHUNK_BYTES))
        except BlockingIOError:
            return
        except OSError:
            self.reset()
            return
        self._tunnel.send(DATA if data else END, self._number, data)
        self._credit -= len(data)
        self._reads = bool(data)
        if not (self._reads and self._credit):
            self._tunnel.loop.remove_reader(self._fd)
        if not (self._reads or self._writes):
            self._close()

    def _resume(self) -> None:
        self._blocked = False
        self._tunnel.loop.remove_writer(self._fd)
        self._deliver()

    def _deliver(self) -> None:
        if self._pending and not self._write_some():
            self.reset()
            return
        if self._delivered >= WINDOW_BYTES // 4:
            self._tunnel.send(CREDIT, self._number, self._delivered.to_bytes(4, "big"))
            self._delivered = 0
        if self._pending:
            self._blocked = True
            self._tunnel.loop.add_writer(self._fd, self._resume)
        elif self._ending:
            self._end_writing()

    def _write_some(self) -> bool:
        try:
            count = os.write(self._fd, self._pending)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        del self._pending[:count]
        self._delivered += count
        return True

    def _end_writing(self) -> None:
        self._writes = False
        if not self._reads:
            self._close()
        elif self._socket:
            try:
                self._socket.shutdown(_socket.SHUT_WR)
            except OSError:
                pass  # The next read reports why.

    def _close(self, *, abruptly: bool = False) -> None:
        if self._tunnel.channels.pop(self._number, None) is None:
            return
        self._tunnel.loop.remove_reader(self._fd)
        self._tunnel.loop.remove_writer(self._fd)
        if not self._socket:
            os.close(self._fd)
            return
        if abruptly:
            try:
                self._socket.setsockopt(_socket.SOL_SOCKET, _socket.SO_LINGER, _RESET_ON_CLOSE)
            except OSError:
                pass  # macOS refuses options on a socket that is already down.
        self._socket.close()


def pack(parts: list[bytes]) -> bytes:
    return b"".join(len(part).to_bytes(4, "big") + part for part in parts)


def pack_files(files: dict[str, bytes]) -> bytes:
    return pack([part for name, data in files.items() for part in (os.fsencode(name), data)])


def unpack_files(payload: bytes) -> dict[str, bytes]:
    parts, start = [], 0
    while start < len(payload):
        end = start + 4 + int.from_bytes(payload[start : start + 4], "big")
        parts.append(payload[start + 4 : end])
        start = end
    return {os.fsdecode(name): data for name, data in zip(parts[::2], parts[1::2])}
