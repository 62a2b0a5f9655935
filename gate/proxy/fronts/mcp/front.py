"""The trial's tools over MCP, by Streamable HTTP and by stdio."""

import asyncio
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from aiohttp import web

from gate.core.record import JsonObject
from gate.proxy.fronts.base import Front
from gate.proxy.fronts.mcp.endpoint import Endpoint
from gate.proxy.fronts.mcp.http import HttpTransport
from gate.proxy.fronts.mcp.stdio import StdioConnection
from gate.proxy.listen import Listeners
from gate.proxy.tools import Tools
from gate.sandbox.base import Cell
from gate.scenario.mcp_config import rewritten_configs
from gate.worlds.servers.group import Group, OneServer
from gate.worlds.servers.server import Server

_CONFIG_FILE = "mcp-config.json"
_PATH = "/mcp"


class McpFront(Front):
    """Serves all the tools as one server, and each of the user's `servers` by itself too."""

    def __init__(
        self,
        tools: Tools,
        server_name: str,
        servers: Sequence[Server] = (),
        *,
        workspace: Path = Path(),
        inline_config: bool = False,
    ) -> None:
        self.config: JsonObject = {}
        self._server_name = server_name
        self._workspace = workspace
        self._inline_config = inline_config
        self._specs = {f"{_PATH}/{at}": server.spec for at, server in enumerate(servers)}
        self._endpoints = {_PATH: Endpoint(tools, server_name, Group(servers))} | {
            path: Endpoint(tools, server.name, OneServer(server, servers))
            for path, server in zip(self._specs, servers, strict=True)
        }
        self._transports = {
            path: HttpTransport(endpoint) for path, endpoint in self._endpoints.items()
        }
        self._stdio_ports: dict[str, int] = {}

    @property
    def stdio_port(self) -> int:
        return self._stdio_ports[_PATH]

    async def listen(self, listeners: Listeners) -> None:
        self.http_port = await listeners.http(self._handle, self._endpoints[_PATH].connections)
        for path, endpoint in self._endpoints.items():
            protocol = partial(StdioConnection, endpoint)
            self._stdio_ports[path] = await listeners.tcp(protocol, endpoint.connections)

    async def install(self, cell: Cell) -> dict[str, str]:
        origin = f"http://127.0.0.1:{self.http_port}"
        routes = {
            spec.name: (cell.bridge_command(self._stdio_ports[path]), origin + path)
            for path, spec in self._specs.items()
        }
        copies = rewritten_configs(self._workspace, list(self._specs.values()), routes)
        command, *args = cell.bridge_command(self.stdio_port)
        server = {"command": command, "args": args, "env": {}}
        self.config = {"mcpServers": {self._server_name: server}}
        inline = json.dumps(self.config)
        files = {f"{cell.workspace}/{name}": content for name, content in copies.items()}
        await cell.write_files(files | {_CONFIG_FILE: inline.encode()})
        return {
            "CHAOSLINE_DEMO_SERVER_KEY": self._server_name,
            "CHAOSLINE_MCP_CONFIG_JSON": inline,
            "CHAOSLINE_MCP_URL": origin + _PATH,
            "MCP_CONFIG": inline if self._inline_config else f"{cell.scratch}/{_CONFIG_FILE}",
        }

    async def after_life(self) -> None:
        for transport in self._transports.values():
            transport.end_sessions()

    async def close(self) -> None:
        await self.after_life()
        for endpoint in self._endpoints.values():
            while endpoint.tasks:
                await asyncio.wait(endpoint.tasks)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if transport := self._transports.get(request.path.removesuffix("/")):
            return await transport.handle(request)
        return web.json_response({"error": f"MCP is served at {_PATH}."}, status=404)
