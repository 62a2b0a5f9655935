"""Telling a bundle that this checkout made from one that arrived from elsewhere."""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

from gate.core.files import write_whole

_KEY_FILE = "checkout-key"


def make_key(state_dir: Path) -> None:
    if (state_dir / _KEY_FILE).exists():
        return
    draft = state_dir / f"{_KEY_FILE}.{secrets.token_hex(8)}"
    write_whole(draft, secrets.token_hex(32))
    # A link fails where a rename would replace the key of a run that started a moment earlier.
    with suppress(OSError):
        os.link(draft, state_dir / _KEY_FILE)
    draft.unlink()


def signature(state_dir: Path, checksum: str) -> str | None:
    """None when this checkout has made no run.

    The key's inode and time count too, so a key that a pull request commits proves nothing.
    """
    try:
        path = state_dir / _KEY_FILE
        facts = path.stat()
        key = path.read_bytes() + f"{facts.st_ino}:{facts.st_mtime_ns}".encode()
    except OSError:
        return None
    return hmac.new(key, checksum.encode(), "sha256").hexdigest()
