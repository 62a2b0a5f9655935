"""Whether a process tree is at work or waits, as the kernel sees it.

A thread that waits for a core counts as at work, so the answer does not depend on load.
"""

from __future__ import annotations

import os
import select


def activity(command: int) -> bytes:
    """One of `gate.sandbox.base.Activity`. Where there is no /proc, a living command is `idle`."""
    try:
        os.kill(command, 0)
    except OSError:
        return b"ended"
    stdin = _stdin(command)
    pids, found = [command], set()
    for pid in pids:
        for thread in _list(f"/proc/{pid}/task"):
            found.add(_thread(pid, int(thread), stdin))
            pids += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
    if stdin and _has_unread_input(command):
        found.add(b"busy")
    return next((each for each in (b"busy", b"reading", b"sleeping") if each in found), b"idle")


def _thread(pid: int, thread: int, stdin: str) -> bytes:
    folder = f"/proc/{pid}/task/{thread}"
    if _read(f"{folder}/stat").rpartition(b") ")[2][:1] in (b"R", b"D", b"T"):
        return b"busy"
    waits_in = _read(f"{folder}/wchan")
    on_descriptor_0 = _read(f"{folder}/syscall").split()[1:2] == [b"0x0"]
    if b"pipe" in waits_in and on_descriptor_0 and _stdin(pid) == stdin:
        return b"reading"
    # Runtimes keep threads that do nothing but sleep, so only a main thread's sleep counts.
    return b"sleeping" if b"nanosleep" in waits_in and thread == pid else b"idle"


def _stdin(pid: int) -> str:
    try:
        target = os.readlink(f"/proc/{pid}/fd/0")
    except OSError:
        return ""
    return target if target.startswith("pipe:") else ""


def _has_unread_input(pid: int) -> bool:
    try:
        pipe = os.open(f"/proc/{pid}/fd/0", os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        poll = select.poll()
        poll.register(pipe, select.POLLIN)
        return any(events & select.POLLIN for _, events in poll.poll(0))
    finally:
        os.close(pipe)


def _list(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(1024)
    except OSError:
        return b""
