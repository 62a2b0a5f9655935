"""The MCP client for one server, in whichever era that server speaks."""

import asyncio
import itertools
from collections.abc import Coroutine, Mapping
from enum import Enum, auto
from typing import Any

from gate import __version__
from gate.core.calls import Caller, Reply, Result, RpcError
from gate.core.loose import as_object, as_text, object_at
from gate.core.mcp import eras, wire
from gate.core.mcp.headers import VERSION_HEADER, mirrored
from gate.core.mcp.wire import METHOD_NOT_FOUND
from gate.core.record import JsonObject
from gate.worlds.servers.client.link import Broken, Link, Refused, SessionEnded
from gate.worlds.servers.relay import Relay

Cancelled = asyncio.Future[None] | None
"""Done once the agent has cancelled a request."""

CANCELLED = RpcError(-32800, "Request cancelled")
CANCEL_GRACE_S = 2.0
"""A server may finish a cancelled call all the same, and say so."""

_SERVER_METHODS = ("ping", "notifications/", "roots/", "sampling/", "elicitation/", "tasks/")
_MOST_ROUNDS = 20
_DISCOVER_S = 5
"""A server of the earlier era may leave a method that it does not know unanswered."""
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
    """Every method raises `Broken`, and none limits the time that a reply may take."""

    def __init__(
        self, link: Link, opening: Opening, relay: Relay, capabilities: JsonObject
    ) -> None:
        self.about: JsonObject = {}
        """The result of `initialize` or `server/discover`."""
        self.tools: dict[str, JsonObject] = {}
        self.tools_changed = False
        self.opening = opening
        self.capabilities = capabilities
        """The agent's, which we pass on as our own."""
        self._link = link
        self._relay = relay
        self._tasks: dict[str, asyncio.Task[Any]] = {}
        link.on_message = self._receive
        self._ids = itertools.count(1)
        self._version = eras.STATELESS_VERSION
        self.stateless = True
        self._renewing = asyncio.Lock()
        self._handshakes = 0

    async def open(self) -> None:
        if self.opening is Opening.STATELESS:
            await self._discover()
        else:
            await self._negotiate()
        await self.list_tools()

    async def reopen(self, *, stateless: bool) -> Opening | None:
        """Declare `capabilities` anew, in the stateless era if that is wanted and the server can.

        Gives the way to open a new connection, when this one is bound to its era.
        """
        may_have_both = self._version == eras.HANDSHAKE_VERSIONS[-1]
        if stateless and may_have_both and self.opening is Opening.HANDSHAKE:
            self.stateless, self._version = True, eras.STATELESS_VERSION
            try:
                await asyncio.wait_for(self._discover(), _DISCOVER_S)
            except (Refused, TimeoutError) as refusal:
                if "handshake" in str(refusal):
                    return Opening.STATELESS
                self.stateless = False
        if not self.stateless:
            await self._handshake()
        await self.list_tools()
        return None

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def list_tools(self) -> None:
        self.tools_changed = False
        listed = await self.collect("tools/list", "tools")
        if isinstance(listed, RpcError):
            others = self.offers("resources") or self.offers("prompts")
            if listed.code != METHOD_NOT_FOUND or not others:
                raise Broken(f"answered tools/list with an error ({listed.message})")
        else:
            self.tools = {tool["name"]: tool for tool in map(_definition, listed)}

    @property
    def may_add_tools(self) -> bool:
        return bool(object_at(object_at(self.about, "capabilities"), "tools").get("listChanged"))

    def offers(self, capability: str) -> bool:
        return object_at(self.about, "capabilities").get(capability) not in (None, False)

    async def request(
        self,
        method: str,
        params: JsonObject,
        caller: Caller | None = None,
        cancelled: Cancelled = None,
    ) -> Reply:
        """A stateless server's questions are put to `caller`, so that it all stays one request."""
        answers: JsonObject = {}
        for _ in range(_MOST_ROUNDS):
            reply = await self._in_session(method, params | answers, cancelled)
            if not (caller and isinstance(reply, Result) and eras.needs_input(reply.payload)):
                break
            responses = {}
            for key, question in object_at(reply.payload, "inputRequests").items():
                asked = as_text(as_object(question).get("method")), object_at(question, "params")
                if isinstance(answer := await self._relay.ask(*asked, caller), RpcError):
                    return answer
                responses[key] = answer.payload
            state = {key: reply.payload[key] for key in ("requestState",) if key in reply.payload}
            answers = {"inputResponses": responses, **state}
        return reply

    async def tell(self, method: str, params: JsonObject | None = None) -> None:
        await self._link.tell(wire.notification(method, params), {VERSION_HEADER: self._version})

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

    async def _in_session(self, method: str, params: JsonObject, cancelled: Cancelled) -> Reply:
        handshakes = self._handshakes
        try:
            return await self._request(method, params, cancelled)
        except SessionEnded:
            async with self._renewing:
                if self._handshakes == handshakes:
                    await self._handshake()
            return await self._request(method, params, cancelled)

    async def _negotiate(self) -> None:
        try:
            await self._handshake()
        except Refused as refusal:
            try:
                await self._discover()
            except Broken:
                raise refusal from None

    async def _handshake(self) -> None:
        offer = {"protocolVersion": eras.HANDSHAKE_VERSIONS[-1], "capabilities": self.capabilities}
        reply = await self._exchange("initialize", {**offer, "clientInfo": _IDENTITY}, {})
        if isinstance(reply, RpcError):
            raise Refused(f"refused initialize ({reply.message})")
        self.about, self.stateless = reply.payload, False
        self._version = eras.negotiate(self.about.get("protocolVersion"))
        self._handshakes += 1
        if self.opening is Opening.HANDSHAKE:
            await self.tell("notifications/initialized")
            await self._link.listen({VERSION_HEADER: self._version})

    async def _discover(self) -> None:
        reply = await self._request(eras.DISCOVER, {})
        if isinstance(reply, RpcError):
            raise Refused(f"refused {eras.DISCOVER} ({reply.message})")
        self.about = reply.payload
        offered = object_at(self.about, "capabilities")
        if lists := [name for name in offered if object_at(offered, name).get("listChanged")]:
            wanted = {f"{name}ListChanged": True for name in lists}
            self._start(eras.LISTEN, self._request(eras.LISTEN, {"notifications": wanted}))

    async def _request(self, method: str, params: JsonObject, cancelled: Cancelled = None) -> Reply:
        """The agent's era need not be the server's, so the envelope is always our own."""
        given = object_at(params, "_meta")
        meta = {key: given[key] for key in given if not key.startswith(eras.META_PREFIX)}
        params = {key: params[key] for key in params if key not in ("_meta", "task")}
        if not self.stateless:
            params = {**params, "_meta": meta} if meta else params
            return await self._exchange(method, params, {VERSION_HEADER: self._version}, cancelled)
        params["_meta"] = {
            **meta,
            **{key: given[key] for key in (eras.LOG_LEVEL_KEY,) if key in given},
            eras.VERSION_KEY: self._version,
            eras.CAPABILITIES_KEY: self.capabilities,
            eras.CLIENT_KEY: _IDENTITY,
        }
        tool = self.tools.get(params["name"]) if method == "tools/call" else None
        headers = mirrored(method, params, object_at(tool, "inputSchema"))
        return await self._exchange(method, params, headers, cancelled)

    async def _exchange(
        self,
        method: str,
        params: JsonObject,
        headers: Mapping[str, str],
        cancelled: Cancelled = None,
    ) -> Reply:
        request = wire.request(next(self._ids), method, params)
        asking: asyncio.Future[Any] = asyncio.ensure_future(self._link.ask(request, headers))
        try:
            if cancelled is not None:
                await asyncio.wait([asking, cancelled], return_when=asyncio.FIRST_COMPLETED)
                if not asking.done() and not await self._cancel(request["id"], asking):
                    return CANCELLED
            reply = wire.reply_in(await asking)
        finally:
            asking.cancel()
        if reply is None:
            raise Broken(f"answered {method} with a result that is not an object")
        return reply

    async def _cancel(self, request_id: int, asking: asyncio.Future[Any]) -> bool:
        """True when the server answers the request all the same."""
        if self.stateless and self._link.cancels_by_closing:
            return False
        await self.tell(eras.CANCELLED, {"requestId": request_id})
        # A server that takes one message at a time answers this after the request.
        await self._request("tools/list", {})
        await asyncio.wait([asking], timeout=CANCEL_GRACE_S)
        return asking.done()

    def _receive(self, message: JsonObject) -> None:
        """A line that logs one of our own requests is no message."""
        method, params = as_text(message["method"]), object_at(message, "params")
        if "jsonrpc" not in message or not method.startswith(_SERVER_METHODS):
            return
        if "id" in message:
            self._start(repr(message["id"]), self._answer(message["id"], method, params))
        elif method == eras.CANCELLED:
            if task := self._tasks.get(repr(params.get("requestId"))):
                task.cancel()
        elif method != eras.LISTENING:
            self.tools_changed |= method == "notifications/tools/list_changed"
            self._relay.tell(method, params)

    async def _answer(self, request_id: Any, method: str, params: JsonObject) -> None:
        response = wire.response(request_id, await self._relay.ask(method, params))
        await self._link.tell(response, {VERSION_HEADER: self._version})

    def _start(self, key: str, work: Coroutine[Any, Any, Any]) -> None:
        self._tasks[key] = asyncio.create_task(work)


def _definition(tool: Any) -> JsonObject:
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        raise Broken("listed a tool with no name")
    return {**tool, "inputSchema": {"type": "object", **object_at(tool, "inputSchema")}}
