"""The simulated worlds, by name."""

from collections.abc import Iterable, Sequence

from gate.core.errors import UsageError
from gate.core.record import JsonObject
from gate.worlds.base import World
from gate.worlds.ids import Ids
from gate.worlds.simulated.db import Db
from gate.worlds.simulated.email import Email
from gate.worlds.simulated.fs import Fs
from gate.worlds.simulated.http import Http
from gate.worlds.simulated.payments import Payments
from gate.worlds.simulated.search import Search
from gate.worlds.simulated.service import Service, Setup, Tool
from gate.worlds.simulated.world import SimulatedWorld
from gate.worlds.sink import SINK, SinkSetup

WORLDS: dict[str, type[Service]] = {
    service.name: service for service in (Payments, Db, Email, Fs, Http, Search)
}
"""Those with MCP tools of their own. The sink has none, and can stand beside any of them."""
SETUPS: dict[str, type[Setup]] = {
    **{name: service.setup_model for name, service in WORLDS.items()},
    SINK: SinkSetup,
}


def open_world(names: Sequence[str], setup: JsonObject, seed: str) -> World:
    """A fresh world that serves the tools of all of `names`. `setup` adds state, by world."""
    names = [name for name in names if name != SINK]
    if any(name not in WORLDS for name in names):
        raise UsageError(f"Cannot simulate {names}. The worlds are {', '.join(WORLDS)}.")
    ids = Ids(seed)
    return SimulatedWorld([WORLDS[name](setup.get(name, {}), ids) for name in dict.fromkeys(names)])


def tools_of(names: Iterable[str]) -> dict[str, Tool]:
    return {tool.name: tool for name in names for tool in WORLDS[name].tools}
