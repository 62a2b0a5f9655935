"""What a scenario's `services:` says about one host."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from gate.core.record import JsonObject, Record


class Stub(Record):
    method: str = "GET"
    path: str
    """`{name}` stands for one part of a path, and `*` for anything."""
    status: int = 200
    body: Any = None
    headers: dict[str, str] = {}
    read_only: bool | None = None


class ServiceSpec(Record):
    stubs: tuple[Stub, ...] = ()
    openapi: str | None = None
    """A file's path, from the workspace."""
    command: tuple[str, ...] = ()
    image: str | None = None
    env: dict[str, str] = {}
    port: int | None = None
    tcp: bool = False
    setup: dict[str, list[JsonObject]] | tuple[str, ...] = {}
    """A twin's starting records, by kind; or a command to run in a neighbour once it listens."""


def entry_for(host: str, names: Iterable[str]) -> str | None:
    """The key under `services:` that covers `host`, which may end in a port. The longest wins."""
    spellings = (host, host.partition(":")[0])
    fitting = (name for name in names if any(fnmatchcase(one, name) for one in spellings))
    return max(fitting, key=lambda name: ("*" not in name, len(name)), default=None)
