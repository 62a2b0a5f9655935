"""What carries messages to a team's server, whatever the transport."""

from collections.abc import Mapping
from typing import Any, Protocol

from gate.core.calls import RpcError
from gate.core.mcp import wire
from gate.core.record import JsonObject

_CLIENT_METHODS = ("initialize", "server/", "tools/", "resources/", "prompts/", "completion/")
_ANSWERS: dict[str, JsonObject] = {
    "ping": {},
    "roots/list": {"roots": []},
    "elicitation/create": {"action": "decline"},
}


class Broken(Exception):
    """The server gave no usable reply. The text says what it did, as in "exited with code 1"."""


class Exited(Broken):
    """Its process ended."""


class Unreachable(Broken):
    """The connection failed, as it does while a server starts."""


class Refused(Broken):
    """It sent an HTTP error that holds no JSON-RPC reply."""


class SessionEnded(Broken):
    """It has forgotten the session, and did not act on the request."""


class Link(Protocol):
    async def ask(self, request: JsonObject, headers: Mapping[str, str]) -> JsonObject:
        """The response to `request`. Raises `Broken`, and waits for as long as it takes."""

    async def tell(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        """Send a notification. A failure shows at the next request."""

    async def close(self) -> None: ...


def messages_in(data: bytes) -> list[JsonObject]:
    """The JSON objects of a line, a body or an event. A log line has none."""
    try:
        value = wire.decode(data, lenient=True)
    except wire.Unreadable:
        # Log text that lacks its newline runs into the next message.
        start = data.find(b'{"')
        return messages_in(data[start:]) if start > 0 and b'"jsonrpc"' in data else []
    values = value if isinstance(value, list) else [value]
    return [message for message in values if isinstance(message, dict)]


def reply_id(message: JsonObject) -> str | None:
    """The id that `message` replies to, as text; None when it is no reply."""
    is_reply = "method" not in message and ("result" in message or "error" in message)
    return str(message["id"]) if is_reply and wire.is_id(message.get("id")) else None


def answer_to(message: JsonObject) -> JsonObject | None:
    """Our reply, when `message` is a server's request, and not a log of one of ours."""
    method: Any = message.get("method")
    if "jsonrpc" not in message or "id" not in message or not isinstance(method, str):
        return None
    if method.startswith(_CLIENT_METHODS):
        return None
    if method in _ANSWERS:
        return wire.success(message["id"], _ANSWERS[method])
    return wire.failure(message["id"], RpcError(wire.METHOD_NOT_FOUND, "Method not found"))
