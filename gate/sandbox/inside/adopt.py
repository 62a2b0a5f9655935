"""An image's last build step, run as root: give the workspace and a home to a plain user.

Arguments: the workspace, the scratch folder, the mount point of a shared workspace, the image's
USER and HOME (either may be empty), a certificate to trust if that file exists, a folder of files
to move into the workspace, `replace` or `keep` for the files it has already, and then pairs of a
path and a size: credential files that the image may have been built with.
Prints `adopted`, the user's id and group, 1 or 0 for whether the image has Perl, and the home.
"""

from __future__ import annotations

import os
import stat
import sys

from .launch import has_perl
from .trust import trust

AGENT_ID = 10001
HOME = "/home/agent"
_NO_HOME = ("", "/", "/nonexistent", "/dev/null", "/bin", "/sbin", "/usr/sbin", "/tmp")


def _table(path: str) -> list[list[str]]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return [row for line in file if len(row := line.rstrip("\n").split(":")) >= 4]
    except OSError:
        return []


def _choose_user(image_user: str, image_home: str) -> tuple[int, int, str]:
    """The image's own user unless that is root. Its home stays, since packages may be there."""
    name, _, group = image_user.partition(":")
    accounts = [row for row in _table("/etc/passwd") if len(row) >= 6]
    account = next((row for row in accounts if (name or "0") in (row[0], row[2])), None)
    uid = int(account[2] if account else name if name.isdigit() else 0) or AGENT_ID
    group = next((row[2] for row in _table("/etc/group") if row[0] == group), group)
    gid = int(group if group.isdigit() else account[3] if account else 0) or uid
    home = image_home or (account[5] if account else "")
    home = HOME if home in _NO_HOME else home
    if all(row[2] != str(uid) for row in accounts):
        # Libraries that ask for the user's name fail without an entry.
        os.makedirs("/etc", exist_ok=True)
        with open("/etc/passwd", "a", encoding="utf-8") as file:
            file.write(f"\nagent:x:{uid}:{gid}::{home}:/bin/sh\n")
    return uid, gid, home


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _remove(path: str) -> None:
    if _is_folder(path):
        for name in os.listdir(path):
            _remove(f"{path}/{name}")
        os.rmdir(path)
    else:
        os.unlink(path)


def _merge(source: str, target: str, replace: bool) -> None:
    for name in os.listdir(source):
        new, old = f"{source}/{name}", f"{target}/{name}"
        if not os.path.lexists(old):
            os.rename(new, old)
        elif name == "node_modules":
            continue  # The image's own was built for it.
        elif _is_folder(new) and _is_folder(old):
            _merge(new, old, replace)
        elif replace:
            _remove(old)
            os.rename(new, old)


def _give(path: str, uid: int, gid: int, *, every_file: bool) -> None:
    """Changing a file's owner copies it into this layer, so readable ones may be left."""
    status = os.lstat(path)
    folder = stat.S_ISDIR(status.st_mode)
    if status.st_uid != uid and (every_file or folder or not status.st_mode & stat.S_IROTH):
        os.lchown(path, uid, gid)
    if not folder:
        return
    if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(path, status.st_mode | stat.S_IRWXU)
    for name in os.listdir(path):
        _give(f"{path}/{name}", uid, gid, every_file=every_file)


def _clear(workspace: str, credentials: list[str]) -> None:
    """A user's image may hold what our own copy leaves out."""
    for parent, folders, files in os.walk(workspace):
        for name in {".git", ".chaosline"}.intersection(folders + files):
            _remove(f"{parent}/{name}")
    for name, size in zip(credentials[::2], credentials[1::2]):
        path = f"{workspace}/{name}"
        # One of another size is the image's own, such as a copy of `.env.example`.
        if _is_folder(path) or (os.path.lexists(path) and os.lstat(path).st_size == int(size)):
            _remove(path)


def _open_the_way(path: str) -> None:
    while (path := os.path.dirname(path)) != "/":
        mode = os.stat(path).st_mode
        if not mode & stat.S_IXOTH:
            os.chmod(path, mode | stat.S_IXOTH)


def main() -> None:
    workspace, scratch, shared, image_user, image_home, authority, incoming, clash = sys.argv[1:9]
    uid, gid, home = _choose_user(image_user, image_home)
    for folder in (workspace, scratch, shared, home, "/tmp"):
        os.makedirs(folder, exist_ok=True)
    os.chmod("/tmp", 0o1777)
    if os.path.isdir(incoming):
        _clear(workspace, sys.argv[9:])
        _merge(incoming, workspace, clash == "replace")
        _remove(incoming)
    if os.path.exists(authority):
        with open(authority, "rb") as file:
            trust(file.read())
    for folder in (workspace, scratch, shared, home):
        _give(os.path.realpath(folder), uid, gid, every_file=folder in (workspace, HOME))
        _open_the_way(os.path.realpath(folder))
    print("adopted", uid, gid, int(has_perl()), home)
