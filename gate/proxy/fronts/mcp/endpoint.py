"""One MCP server as an agent sees it: what each method means, over stdio or HTTP alike."""

import asyncio
from typing import Any

from gate import __version__
from gate.core.calls import Answer, Call, Result, RpcError
from gate.core.loose import object_at
from gate.core.mcp import eras
from gate.core.mcp.wire import INVALID_PARAMS, METHOD_NOT_FOUND
from gate.core.record import JsonObject
from gate.proxy.fronts.mcp.caller import AnyRequest
from gate.proxy.listen import Connections
from gate.proxy.tools import Tools
from gate.worlds.servers.group import Group


class Endpoint:
    def __init__(self, tools: Tools, server_name: str, servers: Group) -> None:
        self.servers = servers
        self.tools = tools
        self.connections: Connections = set()
        self.tasks: set[asyncio.Future[Any]] = set()
        """The requests in flight, of all its sessions."""
        self._identity = {"name": server_name, "version": __version__}
        self._schemas: dict[str, JsonObject] = {}

    def listed_schema(self, method: str, params: JsonObject) -> JsonObject:
        """The input schema that the agent was last shown for the tool that it calls, if any."""
        return self._schemas.get(params["name"], {}) if method == "tools/call" else {}

    async def answer(
        self, method: str, params: JsonObject, caller: AnyRequest, *, stateless: bool
    ) -> Answer:
        """A tool call reaches `Tools.call` before this first yields, unless a server reopens."""
        offered = object_at(object_at(params, "_meta"), eras.CAPABILITIES_KEY)
        if stateless and not offered.keys().isdisjoint(eras.CLIENT_FEATURES):
            await self.servers.introduce(offered, stateless=True)
            if method == eras.DISCOVER and self.servers.need_a_handshake:
                # As they would say. Only then can they ask the agent things between its calls.
                return _not_found(method)
        match method:
            case "tools/call":
                extra = {key: params[key] for key in params if key not in ("name", "arguments")}
                tool = self.servers.traced(params["name"])
                return await self.tools.call(
                    Call(tool, object_at(params, "arguments"), extra, caller, caller.cancelled)
                )
            case "tools/list":
                return Result(await self._listing())
            case "initialize":
                await self.servers.introduce(object_at(params, "capabilities"), stateless=False)
                version = eras.negotiate(params.get("protocolVersion"))
                ours = {"protocolVersion": version, "serverInfo": self._identity}
                return Result(ours | self.servers.about())
            case eras.DISCOVER:
                about = self.servers.about()
                meta = {eras.SERVER_KEY: about.pop("serverInfo", self._identity)}
                versions = [eras.STATELESS_VERSION, *eras.HANDSHAKE_VERSIONS[::-1]]
                return Result(about | {"supportedVersions": versions, "_meta": meta})
            case "ping":
                return _not_found(method) if stateless else Result({})
        reply = await self.servers.forward(method, params, caller, caller.cancelled)
        return reply or _not_found(method)

    async def _listing(self) -> JsonObject:
        listing = await self.tools.listing()
        listing = listing | {"tools": self.servers.shown(listing["tools"])}
        self._schemas = {tool["name"]: object_at(tool, "inputSchema") for tool in listing["tools"]}
        return listing


def params_error(method: str, params: JsonObject) -> RpcError | None:
    if method != "tools/call":
        return None
    if not isinstance(params.get("name"), str):
        return RpcError(INVALID_PARAMS, "Invalid params: tools/call needs a name", status=200)
    if not isinstance(params.get("arguments"), dict | None):
        return RpcError(INVALID_PARAMS, "Invalid params: arguments must be an object", status=200)
    return None


def _not_found(method: str) -> RpcError:
    return RpcError(METHOD_NOT_FOUND, f"Method not found: {method[:100]}")
