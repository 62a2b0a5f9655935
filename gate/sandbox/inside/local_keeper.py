"""Keeps local commands: one small process for each, forked from this one.

On Linux a keeper adopts its command's orphans. Every descendant therefore stays below it, whatever
it does to its session or environment, and "no children" proves that the tree is gone.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import select
import sys

from . import overlay
from .launch import child_signals, launch, reap

_PR_SET_CHILD_SUBREAPER = 36
_LINUX = sys.platform == "linux"


def main() -> None:
    """Take descriptors from standard input: a request, a control socket and a command's streams.

    A request with no streams is for an overlay.
    """
    gate = _socket.socket(fileno=0)
    prctl = ctypes.CDLL(None).prctl if _LINUX else None
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    while True:
        _, extras, _, _ = gate.recvmsg(1, _socket.CMSG_SPACE(5 * 4))
        if not extras:
            break
        descriptors = list(memoryview(extras[0][2]).cast("i"))
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        try:
            os.write(descriptors[0], b".")
            if os.fork() == 0:
                try:
                    if prctl:
                        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
                    source, control, *streams = descriptors
                    with open(source, "rb") as file:
                        request = file.read()
                    if streams:
                        _keep(request, control, streams)
                    else:
                        _hold_overlay(request, control)
                finally:
                    os._exit(0)
        except OSError:
            pass  # The gate sees this command's control socket close, and the next may do better.
        for descriptor in descriptors:
            os.close(descriptor)
    _clear_after_dead_gate(sys.argv[2])


def _clear_after_dead_gate(folder: str) -> None:
    import shutil

    try:
        os.wait()  # With SIGCHLD ignored, this lasts until every keeper has ended.
    except ChildProcessError:
        pass
    shutil.rmtree(folder, ignore_errors=True)


def _hold_overlay(request: bytes, control: int) -> None:
    try:
        overlay.cover(*request.split(b"\0"))
    except OSError as error:
        os.write(control, b"failed %d\n" % (error.errno or 0))
        return
    os.write(control, b"started %d\n" % os.getpid())
    os.read(control, 1)


def _keep(request: bytes, control: int, streams: list[int]) -> None:
    """The request starts with the pid of the overlay's holder, or with 0."""
    holder, _, request = request.partition(b" ")
    woken = child_signals()
    try:
        if int(holder):
            overlay.enter(int(holder))
        pid = launch(request, streams)
    except OSError as error:
        os.write(control, b"failed %d\n" % (error.errno or 0))
        return
    codes: dict[int, int] = {}
    try:
        for stream in streams:
            os.close(stream)
        os.write(control, b"started %d\n" % pid)
        while pid not in codes and control not in select.select([control, woken], [], [])[0]:
            os.read(woken, 4096)
            reap(codes, pid)
    finally:
        _end_tree(pid, codes, woken)
    os.write(control, b"exit %d 0\n" % codes[pid])


def _end_tree(pid: int, codes: dict[int, int], woken: int) -> None:
    if pid not in codes or not _LINUX:
        # Stopped first, the group cannot act on a child's death while the tree is being listed.
        _send(-pid, _signal.SIGSTOP)
        for victim in (*_descendants(), -pid):
            _send(victim, _signal.SIGKILL)
    while reap(codes, pid):
        for victim in _descendants():
            _send(victim, _signal.SIGKILL)
        if select.select([woken], [], [], 0.05)[0]:
            os.read(woken, 4096)


def _send(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        return


def _descendants() -> list[int]:
    """Every process below this one, parents first."""
    children: dict[int, list[int]] = {}
    for pid, parent in _parents():
        children.setdefault(parent, []).append(pid)
    found = [os.getpid()]
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found[1:]


def _parents() -> list[tuple[int, int]]:
    if not _LINUX:
        with os.popen("/bin/ps -A -o pid= -o ppid=") as table:
            return [(int(pid), int(parent)) for pid, parent in map(str.split, table)]
    pairs = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb", buffering=0) as stat:
                pairs.append((int(name), int(stat.read(1024).rpartition(b")")[2].split()[1])))
        except (OSError, IndexError):
            continue
    return pairs
