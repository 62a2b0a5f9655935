"""Loopback TCP connections as channels of a tunnel."""

from __future__ import annotations

import _socket
import errno

from .tunnel import CONNECT, RESET, Channel, Tunnel


def listen(port: int) -> _socket.socket:
    """A loopback listener that does not block."""
    listener = _socket.socket()
    try:
        listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen(1024)
    except OSError:
        listener.close()
        raise
    listener.setblocking(False)
    return listener


def accept(tunnel: Tunnel, listener: _socket.socket, number: int, port: int) -> None:
    """Take a connection, and ask the other end to carry it on to its own `port`."""
    try:
        fd, _ = listener._accept()  # type: ignore[attr-defined]
    except OSError:
        return
    tunnel.send(CONNECT, number, b"%d" % port)
    _carry(tunnel, number, _socket.socket(fileno=fd))


def connect(tunnel: Tunnel, number: int, port: int, *, try_ipv6: bool = False) -> None:
    """Answer CONNECT: join a channel to a loopback port. A refusal travels as a reset."""
    peer = _dial(_socket.AF_INET, "127.0.0.1", port)
    if peer is None and try_ipv6:
        peer = _dial(_socket.AF_INET6, "::1", port)
    if peer:
        _carry(tunnel, number, peer)
    else:
        tunnel.send(RESET, number)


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


def _carry(tunnel: Tunnel, number: int, peer: _socket.socket) -> None:
    try:
        peer.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    except OSError:
        pass  # It is already down, which the first read reports.
    Channel(tunnel, number, peer.detach())
