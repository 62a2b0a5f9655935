"""Resources and prompts, passed through to the servers that offer them."""

from collections.abc import Sequence
from typing import Any

from gate.core.calls import Reply, Result
from gate.core.mcp.eras import DISCOVER
from gate.core.record import JsonObject
from gate.worlds.servers.server import Server

_CAPABILITIES = {
    "resources/list": "resources",
    "resources/templates/list": "resources",
    "resources/read": "resources",
    "prompts/list": "prompts",
    "prompts/get": "prompts",
    "completion/complete": "completions",
}
_LISTS = {
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}


async def forward(servers: Sequence[Server], method: str, params: JsonObject) -> Reply | None:
    """A server hears only of what it offers: a hand-written one may crash on anything else."""
    if method == DISCOVER:
        return Result(_offer(servers))
    able = [server for server in servers if server.client.offers(_CAPABILITIES.get(method, ""))]
    if method in _LISTS and len(able) > 1:
        return await _joined_list(able, method)
    reply = None
    for server in able:
        reply = await server.reply(method, server.client.request(method, params))
        if isinstance(reply, Result):
            break
    return reply


def _offer(servers: Sequence[Server]) -> JsonObject:
    capabilities: JsonObject = {
        name: {} for name in _CAPABILITIES.values() if any(s.client.offers(name) for s in servers)
    }
    texts = [server.client.about.get("instructions") for server in servers]
    instructions = "\n\n".join(text for text in texts if text and isinstance(text, str))
    return {
        "capabilities": capabilities,
        **({"instructions": instructions} if instructions else {}),
    }


async def _joined_list(servers: Sequence[Server], method: str) -> Result:
    items: list[Any] = []
    for server in servers:
        listed = await server.reply(method, server.client.collect(method, _LISTS[method]))
        items += listed if isinstance(listed, list) else []
    return Result({_LISTS[method]: items})
