"""The MCP client for one server, in whichever era that server speaks."""

import asyncio
import itertools
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from gate import __version__
from gate.core.calls import Reply, Result, RpcError
from gate.core.loose import object_at
from gate.core.mcp import eras
from gate.core.mcp.headers import VERSION_HEADER, mirrored
from gate.core.mcp.wire import INTERNAL_ERROR, METHOD_NOT_FOUND
from gate.core.record import JsonObject
from gate.worlds.servers.link import Broken, Link, Refused, SessionEnded

_IDENTITY = {"name": "chaosline", "version": __version__}
_PAGE_LIMIT = 1000


class Opening(Enum):
    """How to begin. A hand-written server may crash on any message that it does not know."""

    HANDSHAKE = auto()
    """`initialize`, and the stateless way if the server refuses that."""
    BARE_HANDSHAKE = auto()
    """The same, with no `notifications/initialized`."""
    STATELESS = auto()


class Client:
    """Every method raises `Broken`, and none has a time limit of its own."""

    def __init__(self, link: Link, opening: Opening) -> None:
        self.about: JsonObject = {}
        """The result of `initialize` or `server/discover`."""
        self.tools: dict[str, JsonObject] = {}
        self._link = link
        self._opening = opening
        self._ids = itertools.count(1)
        self._version = eras.STATELESS_VERSION
        self._stateless = True
        self._renewing = asyncio.Lock()
        self._handshakes = 0

    async def open(self) -> None:
        if self._opening is Opening.STATELESS:
            await self._discover()
        else:
            await self._negotiate()
        listed = await self.collect("tools/list", "tools")
        if isinstance(listed, RpcError):
            others = self.offers("resources") or self.offers("prompts")
            if listed.code != METHOD_NOT_FOUND or not others:
                raise Broken(f"answered tools/list with an error ({listed.message})")
        else:
            self.tools = {tool["name"]: tool for tool in map(_definition, listed)}

    def offers(self, capability: str) -> bool:
        return object_at(self.about, "capabilities").get(capability) not in (None, False)

    async def request(self, method: str, params: JsonObject) -> Reply:
        handshakes = self._handshakes
        try:
            return await self._request(method, params)
        except SessionEnded:
            async with self._renewing:
                if self._handshakes == handshakes:
                    await self._handshake()
            return await self._request(method, params)

    async def collect(self, method: str, key: str) -> list[Any] | RpcError:
        """The items on every page of a list."""
        items: list[Any] = []
        params: JsonObject = {}
        for _ in range(_PAGE_LIMIT):
            reply = await self.request(method, params)
            if isinstance(reply, RpcError):
                return reply
            if not isinstance(page := reply.payload.get(key), list):
                raise Broken(f"answered {method} with no list of {key}")
            items += page
            if reply.payload.get("nextCursor") in (None, ""):
                return items
            params = {"cursor": reply.payload["nextCursor"]}
        raise Broken(f"answered {method} with over {_PAGE_LIMIT} pages")

    async def _negotiate(self) -> None:
        try:
            await self._handshake()
        except Refused as refusal:
            try:
                await self._discover()
            except Broken:
                raise refusal from None

    async def _handshake(self) -> None:
        offer = {"protocolVersion": eras.HANDSHAKE_VERSIONS[-1], "capabilities": {}}
        reply = await self._exchange("initialize", {**offer, "clientInfo": _IDENTITY}, {})
        if isinstance(reply, RpcError):
            raise Refused(f"refused initialize ({reply.message})")
        self.about, self._stateless = reply.payload, False
        self._version = eras.negotiate(self.about.get("protocolVersion"))
        self._handshakes += 1
        if self._opening is Opening.HANDSHAKE:
            notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
            await self._link.tell(notice, {VERSION_HEADER: self._version})

    async def _discover(self) -> None:
        reply = await self._request(eras.DISCOVER, {})
        if isinstance(reply, RpcError):
            raise Refused(f"refused {eras.DISCOVER} ({reply.message})")
        self.about = reply.payload

    async def _request(self, method: str, params: JsonObject) -> Reply:
        """The agent's era need not be the server's, so the envelope is always our own."""
        given = object_at(params, "_meta")
        meta = {key: given[key] for key in given if not key.startswith(eras.META_PREFIX)}
        params = {key: params[key] for key in params if key not in ("_meta", "task")}
        if not self._stateless:
            params = {**params, "_meta": meta} if meta else params
            return await self._exchange(method, params, {VERSION_HEADER: self._version})
        params["_meta"] = {
            **meta,
            eras.VERSION_KEY: self._version,
            eras.CAPABILITIES_KEY: object_at(given, eras.CAPABILITIES_KEY),
            eras.CLIENT_KEY: _IDENTITY,
        }
        tool = self.tools.get(params["name"]) if method == "tools/call" else None
        headers = mirrored(method, params, object_at(tool, "inputSchema"))
        return await self._exchange(method, params, headers)

    async def _exchange(self, method: str, params: JsonObject, headers: Mapping[str, str]) -> Reply:
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        response = await self._link.ask(request, headers)
        if response.get("error") is not None:
            return _error(response["error"])
        if not isinstance(result := response.get("result"), dict):
            raise Broken(f"answered {method} with a result that is not an object")
        return Result(result)


def _error(error: Any) -> RpcError:
    fields = error if isinstance(error, dict) else {"message": error}
    code = fields["code"] if isinstance(fields.get("code"), int) else INTERNAL_ERROR
    return RpcError(code, str(fields.get("message", "")), fields.get("data"))


def _definition(tool: Any) -> JsonObject:
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        raise Broken("listed a tool with no name")
    return {**tool, "inputSchema": {"type": "object", **object_at(tool, "inputSchema")}}
