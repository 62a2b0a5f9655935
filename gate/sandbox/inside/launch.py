"""Starting a command, and the words in which a keeper and the gate speak of it.

On a command's control socket the keeper says `started PID` or `failed ERRNO`, and then
`exit CODE OUT_OF_MEMORY` once the whole process tree is gone. The gate asks for a kill by closing
its side, so a gate that dies takes its commands with it.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys

from .watch import watch_this_group

# With no environment, Perl neither takes options from it nor complains of a missing locale.
PERL = ("/usr/bin/env", "-i", "/usr/bin/perl")


def has_perl() -> bool:
    """Whether bridge.pl can run here."""
    return sys.platform == "linux" and all(os.access(path, os.X_OK) for path in PERL[::2])


def encode_request(folder: str, command: list[str], env: dict[str, str], watch: list[str]) -> bytes:
    """`watch` is empty, or a port and then the folders to watch."""
    settings = (f"{name}={value}" for name, value in env.items())
    words = (folder, "\n".join(watch), str(len(command)), *command, *settings)
    return b"\0".join(map(os.fsencode, words))


def launch(request: bytes, streams: list[int], *, expendable: bool = False) -> int:
    """Start an encoded request in a session of its own. Returns its pid or raises `OSError`.

    The kernel picks an `expendable` process before its keeper when memory runs out.
    """
    failure, report = os.pipe()
    try:
        pid = os.fork()
        if pid == 0:
            try:
                _become(request, streams, expendable)
            except OSError as error:
                os.write(report, b"%d" % (error.errno or 0))
            finally:
                os._exit(127)
    except OSError:
        os.close(failure)
        raise
    finally:
        os.close(report)
    number = os.read(failure, 16)
    os.close(failure)
    if number:
        os.waitpid(pid, 0)
        raise OSError(int(number), os.strerror(int(number)))
    return pid


def _become(request: bytes, streams: list[int], expendable: bool) -> None:
    folder, watch, count, *rest = request.split(b"\0")
    command, settings = rest[: int(count)], rest[int(count) :]
    env = {name: value for name, _, value in (item.partition(b"=") for item in settings)}
    os.setsid()
    if watch:
        port, *folders = watch.split(b"\n")
        watch_this_group(int(port), folders)
    os.chdir(folder)
    for target, stream in enumerate(streams):
        os.dup2(stream, target)
    # An ignored signal would stay ignored in the command.
    for number in (_signal.SIGINT, _signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    if expendable and os.access("/proc/self/oom_score_adj", os.W_OK):
        os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
    _execute(command, env)


def _execute(command: list[bytes], env: dict[bytes, bytes]) -> None:
    """`os.execvpe`, without the modules that it imports."""
    search = env.get(b"PATH") or os.environb.get(b"PATH") or os.defpath.encode()
    folders = [b""] if b"/" in command[0] else [(f or b".") + b"/" for f in search.split(b":")]
    errors = []
    for folder in folders:
        try:
            os.execve(folder + command[0], command, env)
        except OSError as error:
            errors.append(error)
    absent = (FileNotFoundError, NotADirectoryError)
    raise next((error for error in errors if not isinstance(error, absent)), errors[0])


def child_signals() -> int:
    """A descriptor that turns readable whenever a child of this process ends."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    return woken


def reap(codes: dict[int, int], pid: int) -> bool:
    """Collect the children that have ended, noting `pid`'s code. Returns whether any remain."""
    while True:
        try:
            ended, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return False
        if not ended:
            return True
        if ended == pid:
            code = os.waitstatus_to_exitcode(status)
            codes[pid] = code if code >= 0 else 128 - code
