"""Freezes a command at each change that it makes to some folders, until the gate has looked.

Linux can be asked to signal a process group when a folder changes, and sends the signal inside the
system call that changed it. With SIGSTOP as the signal, the call does not return until we say so.
That takes no privilege, and holds for a program in any language.

The gate speaks first: one line with the files to remove, each in hex. Then the watcher sends a byte
for each change, and the gate sends one back when the command may go on.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import fcntl
import os
import sys


def watch_this_group(port: int, folders: list[bytes]) -> None:
    """Leave a watcher beside this process, which leads its group and is about to be the command."""
    group = os.getpid()
    waiting, ready = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            # Forked twice, so that the command does not find a child that it never started.
            if os.fork() == 0:
                os.dup2(ready, 0)
                os.closerange(1, 4096)
                _watch(group, port, folders)
        finally:
            os._exit(0)
    os.close(ready)
    os.waitpid(child, 0)
    os.read(waiting, 1)
    os.close(waiting)


def _watch(group: int, port: int, folders: list[bytes]) -> None:
    gate = _socket.socket()
    gate.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    gate.connect(("127.0.0.1", port))
    for path in _read_line(gate).split():
        os.unlink(bytes.fromhex(path.decode()))
    if sys.platform != "linux":
        return
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGIO])
    watched: set[int] = set()
    _follow(folders, watched, group)
    os.close(0)
    try:
        while True:
            _signal.sigwait([_signal.SIGIO])
            # A change by a process that has left the group has stopped nobody yet.
            os.killpg(group, _signal.SIGSTOP)
            _follow(folders, watched, group)
            gate.send(b".")
            if not gate.recv(1):
                return
            os.killpg(group, _signal.SIGCONT)
    finally:
        os.closerange(0, 1 << 16)
        os.killpg(group, _signal.SIGCONT)


def _read_line(gate: _socket.socket) -> bytes:
    line = b""
    while not line.endswith(b"\n") and (more := gate.recv(1 << 16)):
        line += more
    return line


def _follow(folders: list[bytes], watched: set[int], group: int) -> None:
    """Watch each folder that is new. To make one is a change too, so none is found late."""
    changes = fcntl.DN_MODIFY | fcntl.DN_CREATE | fcntl.DN_DELETE | fcntl.DN_MULTISHOT
    for top in folders:
        for folder, _, _ in os.walk(top):
            inode = os.stat(folder).st_ino
            if inode in watched:
                continue
            watched.add(inode)
            # The kernel serves the later request first, so the group is stopped before we wake.
            for number, owner in ((_signal.SIGIO, os.getpid()), (_signal.SIGSTOP, -group)):
                descriptor = os.open(folder, os.O_RDONLY)
                fcntl.fcntl(descriptor, fcntl.F_SETOWN, owner)
                fcntl.fcntl(descriptor, fcntl.F_SETSIG, number)
                fcntl.fcntl(descriptor, fcntl.F_NOTIFY, changes)
