"""Starts the servers in tests/support/servers as a team's own."""

import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from gate.core.calls import Call
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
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
async def world_of(*servers, tools=None):
    env = {"PATH": os.environ["PATH"], "SHARED": "run"}
    async with (
        local_sandbox() as sandbox,
        open_servers(servers, tools or {}, sandbox, env) as world,
    ):
        yield world
