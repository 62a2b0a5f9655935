"""How a run is to be watched. Every value is checked here, before anything starts."""

import ipaddress
import os
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from gate.core.errors import UsageError
from gate.settings import LiveSettings

CONTROL_TOKEN = "CHAOSLINE_CONTROL_TOKEN"
STREAM_TOKEN = "CHAOSLINE_STREAM_TOKEN"
_ADDRESS = re.compile(r"(?:http://)?(?:(\[[\da-fA-F:.]+\]|[\w.-]*):)?(\d{1,5})/?", re.ASCII)


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _new_run_id() -> str:
    return uuid.uuid4().hex[:12]


@dataclass(frozen=True)
class WatchOptions:
    web: Address | None = None
    open_browser: bool = False
    mcp: Address | None = None
    stream_file: Path | None = None
    stream_push: str | None = None
    stream_pull: Address | None = None
    run_id: str = field(default_factory=_new_run_id)
    labels: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, live: LiveSettings) -> Self:
        """Raises `UsageError`."""
        page = parse_address("--web", "0" if live.live and live.web is None else live.web)
        return cls(
            web=None if live.no_live else page,
            open_browser=not live.no_open,
            mcp=parse_address("--mcp", live.mcp),
            stream_file=live.stream_file,
            stream_push=parse_push_url(live.stream_push),
            stream_pull=parse_address("--stream-pull", live.stream_pull),
            run_id=live.run_id or _new_run_id(),
            labels=parse_labels(live.labels),
        )

    @property
    def wanted(self) -> bool:
        return any((self.web, self.mcp, self.stream_file, self.stream_push, self.stream_pull))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def token(variable: str) -> str | None:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{variable} must be printable ASCII, since it goes in an HTTP header.")
    return value or None


def parse_address(flag: str, text: str | None) -> Address | None:
    """`HOST:PORT`, or `:PORT` or `PORT` for loopback."""
    if text is None:
        return None
    found = _ADDRESS.fullmatch(text.strip())
    if not found or int(found[2]) > 65535:
        raise UsageError(f"{flag} must be HOST:PORT, such as 127.0.0.1:8080, not {text!r}.")
    address = Address((found[1] or "127.0.0.1").strip("[]").lower(), int(found[2]))
    if not (token(CONTROL_TOKEN) or is_loopback(address.host)):
        raise UsageError(
            f"{flag} {address} is not a loopback address, so it needs a token. "
            f"Set {CONTROL_TOKEN}, or use 127.0.0.1:{address.port}."
        )
    return address


def parse_push_url(text: str | None) -> str | None:
    """No message repeats the URL, which may hold a secret."""
    if text is None:
        return None
    try:
        url = urlsplit(text)
        fits = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        fits = False
    if not fits:
        raise UsageError("--stream-push must be an http:// or https:// URL.")
    if "@" in url.netloc:
        raise UsageError(f"--stream-push takes no user or password. Set {STREAM_TOKEN} instead.")
    token(STREAM_TOKEN)
    return text


def parse_labels(values: Iterable[str]) -> dict[str, str]:
    labels = {}
    for pair in (pair for value in values for pair in value.split(",") if pair.strip()):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise UsageError(f"--labels takes NAME=VALUE pairs with commas between, not {pair!r}.")
        labels[name] = value
    return labels
