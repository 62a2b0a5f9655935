"""What carries messages to a team's server, whatever the transport."""

from collections.abc import Callable, Mapping
from typing import Protocol

from gate.core.mcp import wire
from gate.core.record import JsonObject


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
    on_message: Callable[[JsonObject], None]
    """Takes each request and notification of the server's."""
    cancels_by_closing: bool
    """Whether a stateless request is cancelled by dropping it, and not by a message."""

    async def ask(self, request: JsonObject, headers: Mapping[str, str]) -> JsonObject:
        """The response to `request`. Raises `Broken`, and waits for as long as it takes."""

    async def tell(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        """Send a notification or a response. A failure shows at the next request."""

    async def listen(self, headers: Mapping[str, str]) -> None:
        """Open the way for the messages that belong to no request."""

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
