"""What the proxy needs to know of a model API. A reply is always in its unstreamed form."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar

from gate.core import sse
from gate.core.loose import as_count, as_object, parse
from gate.core.record import JsonObject

_PIECE_CHARS = 16


@dataclass(frozen=True)
class Tokens:
    """The kinds do not overlap: `input` leaves out what was read from or written to a cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0


class Stage(Enum):
    """What an event tells a client about its stream."""

    GOING = auto()
    CLOSING = auto()
    """The reply is whole, though usage may follow."""
    LAST = auto()


class Api(ABC):
    name: ClassVar[str]
    overloaded_status: ClassVar[int]

    @abstractmethod
    def messages(self, request: JsonObject) -> list[Any]:
        """The request's conversation, its system text first."""

    @abstractmethod
    def content(self, reply: JsonObject) -> list[JsonObject]:
        """The reply as the blocks of `ModelResponse.content`."""

    @abstractmethod
    def tokens(self, usage: JsonObject) -> Tokens: ...

    @abstractmethod
    def stage(self, event: sse.Event, data: JsonObject) -> Stage: ...

    @abstractmethod
    def assemble(self, events: list[JsonObject]) -> JsonObject:
        """The reply that the data of these events adds up to, however few they are."""

    @abstractmethod
    def render(self, reply: JsonObject, request: JsonObject) -> list[sse.Event]:
        """The reply as the stream that `request` asked for."""

    @abstractmethod
    def error(self, status: int, message: str) -> JsonObject:
        """The body of an HTTP error."""

    @abstractmethod
    def error_event(self, message: str, position: int) -> sse.Event:
        """A server's failure, `position` events into a stream."""

    @abstractmethod
    def break_call(self, reply: JsonObject) -> bool:
        """Break the arguments of the reply's first tool call, in place. False if it has none."""


class OpenAiApi(Api):
    overloaded_status = 503

    def tokens(self, usage: JsonObject) -> Tokens:
        details = as_object(usage.get("input_tokens_details") or usage.get("prompt_tokens_details"))
        read = as_count(details.get("cached_tokens"))
        written = as_count(details.get("cache_write_tokens"))
        sent = as_count(usage.get("input_tokens") or usage.get("prompt_tokens"))
        output = as_count(usage.get("output_tokens") or usage.get("completion_tokens"))
        return Tokens(max(0, sent - read - written), output, read, written)

    def error(self, status: int, message: str) -> JsonObject:
        usual = ("server_error" if status >= 500 else "invalid_request_error", None)
        kind, code = {
            401: ("invalid_request_error", "invalid_api_key"),
            402: ("insufficient_quota", "insufficient_quota"),
            429: ("requests", "rate_limit_exceeded"),
        }.get(status, usual)
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def tool_block(call_id: Any, name: Any, arguments: Any) -> JsonObject:
    """Arguments that are no JSON stay the string that they were."""
    parsed = parse(arguments or "{}") if isinstance(arguments, str) else None
    given = arguments if parsed is None else parsed
    return {"type": "tool_use", "id": call_id, "name": name, "input": given}


def pieces(text: str) -> list[str]:
    """`text` as a model would stream it: in at least two parts, where it has two characters."""
    size = max(1, min(_PIECE_CHARS, len(text) // 2))
    return [text[start : start + size] for start in range(0, len(text), size)]


def broken(arguments: str) -> str:
    """Cut before the first value. A later cut could be mended into a valid, different amount."""
    head, colon, _ = arguments.partition(":")
    return head + colon if colon else '{"'
