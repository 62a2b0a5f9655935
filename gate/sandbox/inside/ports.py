"""Loopback TCP connections as channels of a tunnel."""

from __future__ import annotations

import _socket
import errno
import os

from .tunnel import CONNECT, RESET, Channel, Tunnel

_LISTEN_STATE = b"0A"


def listen(port: int, address: str = "127.0.0.1") -> _socket.socket:
    """A listener that does not block."""
    listener = _socket.socket()
    try:
        listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen(1024)
    except OSError:
        listener.close()
        raise
    listener.setblocking(False)
    return listener


def listening() -> list[int]:
    """The ports that anything in this network listens on."""
    ports = []
    for table in filter(os.path.exists, ("/proc/net/tcp", "/proc/net/tcp6")):
        with open(table, "rb") as file:
            rows = [line.split() for line in file]
        ports += [int(row[1][-4:], 16) for row in rows if row[3] == _LISTEN_STATE]
    return ports


def take(listener: _socket.socket) -> _socket.socket | None:
    """The connection that waits at a listener."""
    try:
        fd, _ = listener._accept()  # type: ignore[attr-defined]
    except OSError:
        return None
    return _socket.socket(fileno=fd)


def carry(tunnel: Tunnel, number: int, peer: _socket.socket, destination: bytes) -> None:
    """Ask the other end to carry a connection on: to a port, or to a port and a host name."""
    tunnel.send(CONNECT, number, destination)
    _join(tunnel, number, peer)


def connect(tunnel: Tunnel, number: int, peer: _socket.socket | None) -> None:
    """Answer CONNECT with what `dial` gave. A refusal travels as a reset."""
    if peer:
        _join(tunnel, number, peer)
    else:
        tunnel.send(RESET, number)


def dial(port: int, *, try_ipv6: bool = False) -> _socket.socket | None:
    peer = _dial(_socket.AF_INET, "127.0.0.1", port)
    return _dial(_socket.AF_INET6, "::1", port) if peer is None and try_ipv6 else peer


def _dial(family: int, host: str, port: int) -> _socket.socket | None:
    """Never waits. On Linux's loopback, a refusal is known by the time that `connect` returns."""
    try:
        peer = _socket.socket(family)
    except OSError:
        return None
    peer.setblocking(False)
    underway = peer.connect_ex((host, port)) in (0, errno.EINPROGRESS)
    if underway and not peer.getsockopt(_socket.SOL_SOCKET, _socket.SO_ERROR):
        return peer
    peer.close()
    return None


def _join(tunnel: Tunnel, number: int, peer: _socket.socket) -> None:
    try:
        peer.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    except OSError:
        pass  # It is already down, which the first read reports.
    Channel(tunnel, number, peer.detach())
