"""A relay container's program: it holds a cell's only ports, and carries them to the gate."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os

from .loop import PollLoop
from .names import Names
from .ports import carry, connect, dial, listen, listening, take
from .tunnel import CONNECT, DONE, INTERCEPT, LISTEN, PROBE, REFUSED, Tunnel

# Each connection costs the gate two descriptors, which one agent must not use up.
MAX_CONNECTIONS = 200
# HTTP, mail, gRPC, and the common databases and queues.
USUAL_PORTS = (80, 443, 8443, 25, 465, 587, 50051, 1433, 3306, 5432, 6379, 27017, 5672, 9092)
# An agent may want these for a server of its own. So they are open only at one name's address,
# from its look-up to the connection that follows, and then stay so only if that was to one of them.
SHARED_PORTS = (3000, 4000, 5000, 8000, 8001, 8080, 8081, 9000)
MAX_OFFERS = 16


class Relay:
    def __init__(self, loop: PollLoop) -> None:
        self._loop = loop
        self._tunnel = Tunnel(loop, 0, 1, self._handle, lambda: os._exit(0))
        self._sockets: list[_socket.socket] = []
        self._names = Names()
        self._unopened: tuple[int, ...] = ()
        self._offers: dict[str, list[_socket.socket]] = {}
        self._number = 1  # Odd numbers are ours, even ones the gate's.

    def _handle(self, kind: int, number: int, payload: bytes) -> None:
        if kind == CONNECT:
            # A server that listens on "localhost" may get only the IPv6 address.
            connect(self._tunnel, number, dial(int(payload), try_ipv6=True))
        elif kind == PROBE:
            self._tunnel.send(DONE, number, b" ".join(b"%d" % port for port in listening()))
        else:
            self._open(kind, number, payload)

    def _open(self, kind: int, number: int, ports: bytes) -> None:
        try:
            if kind == LISTEN:
                self._clear()
            else:
                self._serve_names()
            for port in ports.split():
                self._listen(int(port), "0.0.0.0" if kind == INTERCEPT else "127.0.0.1")
        except OSError as error:
            self._tunnel.send(REFUSED, number, str(error.strerror).encode())
        else:
            self._tunnel.send(DONE, number)

    def _clear(self) -> None:
        self._close([*self._sockets])
        self._offers.clear()
        self._tunnel.reset_channels()

    def _close(self, sockets: list[_socket.socket]) -> None:
        for each in sockets:
            self._loop.remove_reader(each.fileno())
            self._sockets.remove(each)
            each.close()

    def _serve_names(self) -> None:
        self._names, self._unopened = Names(), USUAL_PORTS
        server = _socket.socket(type=_socket.SOCK_DGRAM)
        self._sockets.append(server)
        server.bind(("127.0.0.1", 53))
        server.setblocking(False)
        self._loop.add_reader(server.fileno(), lambda: self._resolve(server))

    def _resolve(self, server: _socket.socket) -> None:
        # Opened only now, so that an agent that starts a database of its own has had its port.
        self._listen_where_free(self._unopened, "0.0.0.0")
        self._unopened = ()
        try:
            query, asker = server.recvfrom(4096)
            reply, address = self._names.answer(query)
            if address and address not in self._offers:
                if len(self._offers) >= MAX_OFFERS:
                    self._close(self._offers.pop(next(iter(self._offers))))
                self._offers[address] = self._listen_where_free(SHARED_PORTS, address)
            if reply:
                server.sendto(reply, asker)
        except OSError:
            pass

    def _listen_where_free(self, ports: tuple[int, ...], address: str) -> list[_socket.socket]:
        listeners = []
        for port in ports:
            try:
                listeners.append(self._listen(port, address))
            except OSError:
                continue
        return listeners

    def _listen(self, port: int, address: str) -> _socket.socket:
        listener, any_host = listen(port, address), address != "127.0.0.1"
        self._sockets.append(listener)
        self._loop.add_reader(listener.fileno(), lambda: self._accept(listener, any_host))
        return listener

    def _accept(self, listener: _socket.socket, any_host: bool) -> None:
        peer = take(listener)
        if peer is None:
            return
        if len(self._tunnel.channels) >= MAX_CONNECTIONS:
            peer.close()
            return
        address, port = peer.getsockname()
        self._close([each for each in self._offers.pop(address, ()) if each is not listener])
        host = b" " + self._names.name_at(address) if any_host else b""
        self._number = (self._number + 2) % (1 << 32)
        carry(self._tunnel, self._number, peer, b"%d%s" % (port, host))


def main() -> None:
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)  # It inherits the orphans of a neighbour.
    loop = PollLoop()
    Relay(loop)
    loop.run_forever()
