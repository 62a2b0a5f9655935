"""A relay container's program: it holds a cell's only ports, and carries them to the gate."""

from __future__ import annotations

import _socket
import os

from .loop import PollLoop
from .ports import accept, connect, listen
from .tunnel import CONNECT, DONE, LISTEN, REFUSED, Tunnel

# Each connection costs the gate two descriptors, which one agent must not use up.
MAX_CONNECTIONS = 200


class Relay:
    def __init__(self, loop: PollLoop) -> None:
        self._loop = loop
        self._tunnel = Tunnel(loop, 0, 1, self._handle, lambda: os._exit(0))
        self._listeners: list[_socket.socket] = []
        self._number = 1  # Odd numbers are ours, even ones the gate's.

    def _handle(self, kind: int, number: int, payload: bytes) -> None:
        if kind == CONNECT:
            # A server that listens on "localhost" may get only the IPv6 address.
            connect(self._tunnel, number, int(payload), try_ipv6=True)
        elif kind == LISTEN:
            self._clear()
            try:
                for port in payload.split():
                    self._listen(int(port))
            except OSError as error:
                self._tunnel.send(REFUSED, number, str(error.strerror).encode())
            else:
                self._tunnel.send(DONE, number)

    def _clear(self) -> None:
        for listener in self._listeners:
            self._loop.remove_reader(listener.fileno())
            listener.close()
        self._listeners.clear()
        self._tunnel.reset_channels()

    def _listen(self, port: int) -> None:
        listener = listen(port)
        self._listeners.append(listener)
        self._loop.add_reader(listener.fileno(), lambda: self._accept(listener, port))

    def _accept(self, listener: _socket.socket, port: int) -> None:
        self._number = (self._number + 2) % (1 << 32)
        if len(self._tunnel.channels) < MAX_CONNECTIONS:
            accept(self._tunnel, listener, self._number, port)
            return
        try:
            os.close(listener._accept()[0])  # type: ignore[attr-defined]
        except OSError:
            pass


def main() -> None:
    loop = PollLoop()
    Relay(loop)
    loop.run_forever()
