"""The simulated worlds, by name."""

from collections.abc import Iterable, Sequence

from gate.core.errors import UsageError
from gate.core.record import JsonObject
from gate.worlds.base import World
from gate.worlds.db import Db
from gate.worlds.email import Email
from gate.worlds.fs import Fs
from gate.worlds.http import Http
from gate.worlds.payments import Payments
from gate.worlds.search import Search
from gate.worlds.service import Ids, Service, Tool
from gate.worlds.simulated import SimulatedWorld

WORLDS: dict[str, type[Service]] = {
    service.name: service for service in (Payments, Db, Email, Fs, Http, Search)
}


def open_world(names: Sequence[str], setup: JsonObject, seed: str) -> World:
    """A fresh world that serves the tools of all of `names`. `setup` adds state, by world."""
    if not names or any(name not in WORLDS for name in names):
        raise UsageError(f"Cannot simulate {list(names)}. The worlds are {', '.join(WORLDS)}.")
    ids = Ids(seed)
    return SimulatedWorld([WORLDS[name](setup.get(name, {}), ids) for name in dict.fromkeys(names)])


def tools_of(names: Iterable[str]) -> dict[str, Tool]:
    return {tool.name: tool for name in names for tool in WORLDS[name].tools}
