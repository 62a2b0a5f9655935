"""The trial's tools over MCP, by Streamable HTTP and by stdio."""

import asyncio
import json

from aiohttp import web

from gate.core.record import JsonObject
from gate.proxy.fronts.base import Front
from gate.proxy.fronts.mcp.endpoint import Endpoint
from gate.proxy.fronts.mcp.http import HttpShell
from gate.proxy.fronts.mcp.stdio import StdioConnection
from gate.proxy.listen import Listeners
from gate.proxy.tools import Tools
from gate.sandbox.base import Cell

_CONFIG_FILE = "mcp-config.json"


class McpFront(Front):
    def __init__(self, tools: Tools, server_name: str, *, inline_config: bool = False) -> None:
        self.config: JsonObject = {}
        self._server_name = server_name
        self._inline_config = inline_config
        self._endpoint = Endpoint(tools, server_name)
        self._shell = HttpShell(self._endpoint)

    async def listen(self, listeners: Listeners) -> None:
        endpoint = self._endpoint
        self.http_port = await listeners.http(self._handle, endpoint.connections)
        self.stdio_port = await listeners.tcp(
            lambda: StdioConnection(endpoint), endpoint.connections
        )

    async def install(self, cell: Cell) -> dict[str, str]:
        command, *args = cell.bridge_command(self.stdio_port)
        server = {"command": command, "args": args, "env": {}}
        self.config = {"mcpServers": {self._server_name: server}}
        inline = json.dumps(self.config)
        await cell.write_files({_CONFIG_FILE: inline.encode()})
        return {
            "CHAOSLINE_DEMO_SERVER_KEY": self._server_name,
            "CHAOSLINE_MCP_CONFIG_JSON": inline,
            "CHAOSLINE_MCP_URL": f"http://127.0.0.1:{self.http_port}/mcp",
            "MCP_CONFIG": inline if self._inline_config else f"{cell.scratch}/{_CONFIG_FILE}",
        }

    async def close(self) -> None:
        while self._endpoint.tasks:
            await asyncio.wait(self._endpoint.tasks)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path not in ("/mcp", "/mcp/"):
            return web.json_response({"error": "MCP is served at /mcp."}, status=404)
        return await self._shell.handle(request)
