"""Starts the servers in tests/support/servers as a team's own."""

import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from gate.core.calls import Call
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from gate.worlds.servers.effects.inferred import Purpose
from gate.worlds.servers.effects.observer import Shared
from gate.worlds.servers.spec import ServerSpec
from gate.worlds.servers.world import open_servers

SERVERS = Path(__file__).parent / "servers"
URL = "http://127.0.0.1:{port}/mcp"


def shop(*quirks, python=(sys.executable, "-S"), **fields):
    return ServerSpec(command=(*python, "shop.py", *quirks), **fields)


def http_shop(*quirks, **fields):
    return shop("port={port}", *quirks, url=URL, **fields)


def charge(order="A", **arguments):
    return Call("charge", {"order": order, **arguments})


def local_sandbox():
    return open_sandbox(SandboxSettings("local", SERVERS), print)


@asynccontextmanager
async def world_of(*servers, tools=None, avoided=None, main_tool=None, sandbox=None):
    env = {} if sandbox else {"PATH": os.environ["PATH"], "SHARED": "run"}
    avoided = set() if avoided is None else avoided
    async with (
        sandbox or local_sandbox() as opened,
        opened.sharing_workspace() as shared,
        open_servers(
            servers, tools or {}, shared, env, Shared(Purpose(main_tool=main_tool), avoided)
        ) as world,
    ):
        yield world
