"""What sets MCP's two eras apart: one opens with a handshake, the other holds no state."""

from typing import Any

from gate.core.calls import Result, RpcError
from gate.core.loose import object_at
from gate.core.mcp.wire import INVALID_PARAMS, UNSUPPORTED_VERSION
from gate.core.record import JsonObject

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
BATCH_VERSION = "2025-03-26"
"""The one revision with batches, and the one to assume of a client that names none."""
STATELESS_VERSION = "2026-07-28"

META_PREFIX = "io.modelcontextprotocol/"
VERSION_KEY = f"{META_PREFIX}protocolVersion"
CAPABILITIES_KEY = f"{META_PREFIX}clientCapabilities"
CLIENT_KEY = f"{META_PREFIX}clientInfo"
SUBSCRIPTION_KEY = f"{META_PREFIX}subscriptionId"
LOG_LEVEL_KEY = f"{META_PREFIX}logLevel"
SERVER_KEY = f"{META_PREFIX}serverInfo"

CLIENT_FEATURES = ("roots", "sampling", "elicitation")
"""The capabilities by which a client lets a server ask it things."""

DISCOVER = "server/discover"
LISTEN = "subscriptions/listen"
LISTENING = "notifications/subscriptions/acknowledged"
CANCELLED = "notifications/cancelled"
_CACHEABLE = {
    DISCOVER,
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
}


def negotiate(offered: Any) -> str:
    return str(offered) if offered in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]


def is_stateless(method: str, params: JsonObject, header_version: str | None) -> bool:
    if method in ("initialize", DISCOVER):
        return method == DISCOVER
    named = (object_at(params, "_meta").get(VERSION_KEY), header_version)
    return any(version is not None and version not in HANDSHAKE_VERSIONS for version in named)


def envelope_error(params: JsonObject, header_version: str | None) -> RpcError | None:
    """What is wrong with the `_meta` of a stateless request."""
    meta = object_at(params, "_meta")
    version = meta.get(VERSION_KEY, header_version)
    if isinstance(version, str) and version != STATELESS_VERSION:
        data = {"supported": [STATELESS_VERSION, *HANDSHAKE_VERSIONS[::-1]], "requested": version}
        message = f"Unsupported protocol version: {version[:40]}"
        return RpcError(UNSUPPORTED_VERSION, message, data, status=400)
    for key, kind in ((VERSION_KEY, str), (CAPABILITIES_KEY, dict)):
        if not isinstance(meta.get(key), kind):
            return RpcError(INVALID_PARAMS, f"Invalid params: _meta needs {key}", status=400)
    return None


def needs_input(result: JsonObject) -> bool:
    return result.get("resultType") == "input_required"


def stateless_result(method: str, result: JsonObject) -> JsonObject:
    """`result` with the fields that the stateless era requires. Its own values win."""
    cacheable = method in _CACHEABLE and not needs_input(result)
    caching = {"ttlMs": 0, "cacheScope": "private"} if cacheable else {}
    return {"resultType": "complete", **caching, **result}


def handshake_result(result: JsonObject) -> JsonObject:
    if needs_input(result):
        text = f"The server needs more input, which takes a client of MCP {STATELESS_VERSION}."
        return Result.error(text).payload
    return {key: value for key, value in result.items() if key != "resultType"}
