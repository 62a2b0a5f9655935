"""Reading files as people save them, and writing them whole or not at all."""

import io
import json
import os
import uuid
from pathlib import Path

from gate.core.errors import HarnessError, UsageError

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(folder: str) -> Path:
    """A data folder such as `scenarios`: beside the package in a checkout, inside it in a wheel."""
    in_checkout = (_PACKAGE.parent / "pyproject.toml").is_file() and (
        _PACKAGE.parent / folder
    ).is_dir()
    return (_PACKAGE.parent if in_checkout else _PACKAGE / "_data") / folder


def decode_text(data: bytes, source: str) -> str:
    """Decode UTF-8, UTF-16 or UTF-32 with any line endings. `source` names the input in errors."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{source}:{line}: this is not UTF-8 or UTF-16 text. Save the file as UTF-8."
        ) from error


def read_text(path: Path, *, limit_bytes: int | None = None) -> str:
    """Read a user's text file. Raises `UsageError` when it is missing, too large or not text."""
    try:
        with path.open("rb") as file:
            data = file.read(-1 if limit_bytes is None else limit_bytes + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if limit_bytes is not None and len(data) > limit_bytes:
        raise UsageError(f"{path} is over the limit of {limit_bytes / 2**20:g} MB.")
    return decode_text(data, str(path))


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, making its folder. Raises `HarnessError` on failure."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise HarnessError(f"Cannot write {path}: {os.strerror(error.errno or 0)}.") from error
