"""What the stdio and HTTP shells of one trial share."""

import asyncio

from gate.core.calls import Reset
from gate.proxy.fronts.mcp.methods import Methods
from gate.proxy.fronts.mcp.session import Pending, Session
from gate.proxy.tools import Tools
from gate.worlds.servers.group import Group


class Endpoint:
    def __init__(self, tools: Tools, server_name: str, servers: Group) -> None:
        self.methods = Methods(tools, server_name, servers)
        self.connections: set[asyncio.Transport] = set()
        self.tasks: set[Pending] = set()

    def session(self) -> Session:
        return Session(self.methods, self.tasks)

    def drop(self, connection: asyncio.Transport, reset: Reset) -> None:
        for dropped in (connection, *(self.connections if reset.everyone else ())):
            dropped.abort()
