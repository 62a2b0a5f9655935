"""An HTTP request as a call carries it, and patterns such as `POST /orders/{id}`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

KEY = "Idempotency-Key"
"""The argument that holds a call's idempotency key, wherever the request carried it."""

METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")

_OF_ONE_HOP = ("connection", "keep-alive", "transfer-encoding", "content-length", "expect", "te")
_PLACEHOLDER = re.compile(r"\{[^{}/]*\}|\*")


@dataclass(frozen=True)
class HttpRequest:
    method: str
    host: str
    """As the agent dialled it, with its port unless that is 80 or 443. Empty at the sink's URL."""
    path: str
    operation: str
    """What it asks for, where one path serves many operations, as in AWS and GraphQL."""
    target: str
    """The path and query, as they were sent."""
    headers: Mapping[str, str]
    """By their names in lower case."""
    body: bytes

    @property
    def route(self) -> str:
        return f"{self.path}#{self.operation}" if self.operation else self.path

    @property
    def name(self) -> str:
        """Its call's name, before random ids are masked."""
        return f"{self.method} {self.host}{self.route}"


@dataclass(frozen=True)
class Sender:
    """The SDK behind a request, when it is one that retries by itself."""

    sdk: str
    retry_fix: str = ""
    """Set when the request is such a retry: what to do, should it make a duplicate."""


def passed_on(headers: Mapping[str, str], *dropped: str) -> list[tuple[str, str]]:
    """Those that a proxy passes on, less `dropped`, with their names in lower case."""
    lowered = ((name.lower(), value) for name, value in headers.items())
    return [(name, value) for name, value in lowered if name not in (*_OF_ONE_HOP, *dropped)]


def match(pattern: str, text: str) -> dict[str, str] | None:
    """What each `{name}` stands for, which is one part of a path. `*` stands for anything."""
    found = _compiled(pattern.rstrip("/")).fullmatch(text.rstrip("/"))
    if found is None:
        return None
    names = (one.strip("{}") for one in _PLACEHOLDER.findall(pattern))
    return {name: part for name, part in zip(names, found.groups(), strict=True) if name != "*"}


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    groups = ["(.*)" if one == "*" else "([^/]+)" for one in _PLACEHOLDER.findall(pattern)]
    literals = map(re.escape, _PLACEHOLDER.split(pattern))
    return re.compile("".join(a + b for a, b in zip(literals, [*groups, ""], strict=True)))
