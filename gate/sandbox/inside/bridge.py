"""Joins standard input and output to a loopback port, for MCP clients that speak stdio."""

import _socket
import _thread
import os
import sys

_CHUNK_BYTES = 1 << 16
_LAST_REPLY_WAIT_S = 1.0


def _send(peer: _socket.socket, input_ended: _thread.LockType) -> None:
    try:
        while data := os.read(0, _CHUNK_BYTES):
            peer.sendall(data)
        peer.shutdown(_socket.SHUT_WR)
    except OSError:
        pass
    input_ended.release()


def _receive(peer: _socket.socket) -> None:
    code = 0
    try:
        while data := peer.recv(_CHUNK_BYTES):
            while data:
                data = data[os.write(1, data) :]
    except OSError:
        code = 1
    os._exit(code)


def main() -> None:
    peer = _socket.socket()
    try:
        peer.connect(("127.0.0.1", int(sys.argv[1])))
    except OSError as error:
        sys.exit(f"chaosline: cannot reach the tool server: {error.strerror}")
    peer.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    input_ended = _thread.allocate_lock()
    input_ended.acquire()
    _thread.start_new_thread(_send, (peer, input_ended))
    _thread.start_new_thread(_receive, (peer,))
    input_ended.acquire()
    # Replies to what was already sent may still come. A server that hangs must not hold us.
    input_ended.acquire(timeout=_LAST_REPLY_WAIT_S)
    os._exit(0)


if __name__ == "__main__":
    main()
