"""The servers behind one of the agent's MCP endpoints: all of them, or one under its own name."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gate.core.calls import Caller, Reply, Result, RpcError
from gate.core.errors import HarnessError
from gate.core.loose import as_text, object_at
from gate.core.mcp.wire import INTERNAL_ERROR
from gate.core.record import JsonObject
from gate.worlds.servers.client.session import Cancelled
from gate.worlds.servers.server import Server

_CAPABILITIES = {
    "resources/list": "resources",
    "resources/templates/list": "resources",
    "resources/read": "resources",
    "resources/subscribe": "resources",
    "resources/unsubscribe": "resources",
    "prompts/list": "prompts",
    "prompts/get": "prompts",
    "completion/complete": "completions",
    "logging/setLevel": "logging",
}
_LISTS = {
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}


class Group:
    """All but tool calls, which faults and the trace never touch, goes straight to them.

    No method raises. A server that fails here says so when the trial ends.
    """

    def __init__(self, servers: Sequence[Server] = ()) -> None:
        self.servers = servers

    @property
    def need_a_handshake(self) -> bool:
        return any(not server.client.stateless for server in self.servers)

    def traced(self, name: str) -> str:
        """The trace's name for the tool that the agent calls `name`."""
        return name

    def shown(self, tools: list[JsonObject]) -> list[JsonObject]:
        return tools

    def about(self) -> JsonObject:
        """Their part of the reply to `initialize`."""
        capabilities: JsonObject = {"tools": {}}
        for name in dict.fromkeys(["tools", *_CAPABILITIES.values()]):
            for server in self._offering(name):
                flags = object_at(object_at(server.client.about, "capabilities"), name)
                capabilities[name] = capabilities.get(name, {}) | {
                    flag: True for flag, value in flags.items() if value is True
                }
        texts = (as_text(server.client.about.get("instructions")) for server in self.servers)
        instructions = "\n\n".join(filter(None, texts))
        return {"capabilities": capabilities} | (
            {"instructions": instructions} if instructions else {}
        )

    def connect(self, connection: Caller) -> None:
        for server in self.servers:
            server.relay.connections.append(connection)

    def disconnect(self, connection: Caller) -> None:
        for server in self.servers:
            with suppress(ValueError):
                server.relay.connections.remove(connection)

    async def introduce(self, capabilities: JsonObject, *, stateless: bool) -> None:
        """Tell them what the agent can do, which nobody knew when they started."""
        for server in self.servers:
            with suppress(HarnessError):
                await server.introduce(capabilities, stateless=stateless)

    async def tell(self, method: str, params: JsonObject) -> None:
        for server in self.servers:
            if "roots" in server.client.capabilities and method.startswith("notifications/roots/"):
                await server.client.tell(method, params)

    async def forward(
        self, method: str, params: JsonObject, caller: Caller, cancelled: Cancelled = None
    ) -> Reply | None:
        """A server hears only of what it offers: a hand-written one may crash on anything else."""
        able = self._offering(_CAPABILITIES.get(method, ""))
        try:
            if method in _LISTS and len(able) > 1:
                return await _joined_list(able, method)
            reply = None
            for server in able:
                reply = await server.request(method, params, caller, cancelled)
                if isinstance(reply, Result) and method != "logging/setLevel":
                    break
            return reply
        except HarnessError:
            return RpcError(INTERNAL_ERROR, "Internal error")

    def _offering(self, capability: str) -> list[Server]:
        return [server for server in self.servers if server.client.offers(capability)]


class OneServer(Group):
    """Its tools have its own names. One that a fault made up is listed with the first server's."""

    def __init__(self, server: Server, everyone: Sequence[Server]) -> None:
        super().__init__([server])
        self._server = server
        self._everyone = everyone

    def traced(self, name: str) -> str:
        unknown = f"{self._server.name}__{name}" if self._is_owned(name) else name
        return self._server.traced_names.get(name, unknown)

    def shown(self, tools: list[JsonObject]) -> list[JsonObject]:
        own = {traced: name for name, traced in self._server.traced_names.items()}
        is_first = self._server is self._everyone[0]
        return [
            tool | {"name": own.get(tool["name"], tool["name"])}
            for tool in tools
            if tool["name"] in own or (is_first and not self._is_owned(tool["name"]))
        ]

    def about(self) -> JsonObject:
        identity = object_at(self._server.client.about, "serverInfo")
        return super().about() | ({"serverInfo": identity} if identity else {})

    def _is_owned(self, traced: str) -> bool:
        return any(traced in server.traced_names.values() for server in self._everyone)


async def _joined_list(servers: Sequence[Server], method: str) -> Result:
    items: list[Any] = []
    for server in servers:
        listed = await server.reply(method, server.client.collect(method, _LISTS[method]))
        items += listed if isinstance(listed, list) else []
    return Result({_LISTS[method]: items})
