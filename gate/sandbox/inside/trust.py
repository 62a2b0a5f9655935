"""Makes an image trust one more certificate authority.

Some clients read no variable and carry their own list of authorities, as `stripe` for Python does.
So the certificate joins every such list, whatever package it belongs to.
"""

from __future__ import annotations

import os

_SUFFIXES = (".pem", ".crt", "cacerts.txt")
_SKIPPED = ("/proc", "/sys", "/dev", "/usr/share", "/usr/include", "/var/lib", "/var/cache")
_SKIPPED_NAMES = ("__pycache__", "node_modules", ".git")
# A file with fewer is one server's chain, or a pin.
_FEWEST_CERTIFICATES = 10


def trust(certificate: bytes) -> None:
    queue = ["/"]
    for folder in queue:
        with os.scandir(folder) as listing:
            for item in listing:
                if item.is_dir(follow_symlinks=False):
                    if item.path not in _SKIPPED and item.name not in _SKIPPED_NAMES:
                        queue.append(item.path)
                elif item.name.endswith(_SUFFIXES) and item.is_file(follow_symlinks=False):
                    _add_to_bundle(item.path, certificate)


def _add_to_bundle(path: str, certificate: bytes) -> None:
    try:
        with open(path, "rb") as file:
            is_bundle = file.read().count(b"-----BEGIN CERTIFICATE-----") >= _FEWEST_CERTIFICATES
        if is_bundle:
            with open(path, "ab") as bundle:
                bundle.write(b"\n" + certificate)
    except OSError:
        pass  # It is on a mount that a trial does not get.
