"""A mount namespace in which a folder is covered by a copy-on-write layer. Linux only.

The folder keeps its path, so absolute paths and editable installs lead to the layer too. Root needs
only the mount namespace. Anyone else needs a user namespace around it, in which they keep their id.
"""

from __future__ import annotations

import ctypes
import os

_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000
_RECURSIVE_SLAVE = 0x4000 | 0x80000
_LIBC = ctypes.CDLL(None, use_errno=True)


def cover(folder: bytes, patch: bytes, upper: bytes, work: bytes) -> None:
    """Enter a new namespace where `folder` has `patch` over it, and writes to `upper`."""
    uid, gid = os.geteuid(), os.getegid()
    # Without `volatile`, each unmount would wait for the whole disk to be flushed.
    options = b"volatile"
    if _LIBC.unshare(_NEW_MOUNTS):
        _check(_LIBC.unshare(_NEW_USER | _NEW_MOUNTS))
        maps = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
        options += b",userxattr"
    _check(_LIBC.mount(None, b"/", None, ctypes.c_ulong(_RECURSIVE_SLAVE), None))
    # By descriptor, since a path may hold a comma or a colon.
    layers = [b"/proc/self/fd/%d" % os.open(p, os.O_RDONLY) for p in (patch, folder, upper, work)]
    options += b",lowerdir=%s:%s,upperdir=%s,workdir=%s" % tuple(layers)
    _check(_LIBC.mount(b"overlay", folder, b"overlay", ctypes.c_ulong(0), options))


def enter(pid: int) -> None:
    """Join the namespace in which that process called `cover`."""
    for kind in ("user", "mnt"):
        theirs = f"/proc/{pid}/ns/{kind}"
        if os.readlink(theirs) != os.readlink(f"/proc/self/ns/{kind}"):
            with open(theirs, "rb") as namespace:
                _check(_LIBC.setns(namespace.fileno(), 0))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
