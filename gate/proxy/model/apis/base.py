"""What the proxy needs to know of a model API. A reply is always in its unstreamed form.

Whatever the API, conversations and replies are read into the blocks of Anthropic's Messages:
`text`, `tool_use` and `tool_result`.
"""

import uuid
from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Any, ClassVar

from gate.core import sse
from gate.core.loose import as_count, as_object, as_objects, as_text, compact, parse
from gate.core.record import JsonObject
from gate.proxy.model.apis.framing import Framing

ID = r"[A-Za-z0-9][A-Za-z0-9_.:@-]*"
"""No percent sign and no leading dot, so an id cannot turn into another path on its way."""
_PIECE_CHARS = 16
_LABELS = ("role", "id", "type", "name")
"""Fields that some servers repeat in each delta. Every other string is a part to append."""


class Stage(Enum):
    """What an event tells a client about its stream."""

    GOING = auto()
    CLOSING = auto()
    """The reply is whole, though usage may follow."""
    LAST = auto()


class Api(ABC):
    name: ClassVar[str]
    generating: ClassVar[str]
    """A pattern for the method and path that ask for a reply, with any `model` and `stream`."""
    billed: ClassVar[str] = ""
    """The same for other requests that cost money."""
    free: ClassVar[str] = ""
    required: ClassVar[tuple[str, ...]]
    """The fields without which a request is refused."""
    framing: ClassVar[Framing] = Framing()
    overloaded_status: ClassVar[int] = 503
    arguments_key: ClassVar[str] = "arguments"
    usage_key: ClassVar[str] = "usage"
    model_key: ClassVar[str] = "model"
    usage_format: ClassVar[tuple[str, ...]]
    """Its vendor in `genai-prices`, and the flavours of usage there that its replies have."""

    @abstractmethod
    def messages(self, request: JsonObject) -> list[Any]:
        """The request's conversation as a trace keeps it, its system text first."""

    def turns(self, request: JsonObject) -> list[JsonObject]:
        """The same in blocks, for an API whose trace keeps it in another form."""
        return self.messages(request)

    def tools(self, request: JsonObject) -> list[JsonObject]:
        return as_objects(request.get("tools") or request.get("functions"))

    def max_tokens(self, request: JsonObject) -> int:
        """The most output that the request allows, or 0 if it does not say."""
        return as_count(request.get("max_tokens"))

    def streams(self, request: JsonObject) -> bool:
        return bool(request.get("stream"))

    def comparable(self, request: JsonObject) -> JsonObject:
        """The request without what depends on how earlier replies were cut into events."""
        return request

    def prompt(self, model: str, text: str) -> tuple[str, JsonObject]:
        """The path and body that put one question to `model`. A provider's first API has it."""
        raise NotImplementedError

    @abstractmethod
    def content(self, reply: JsonObject) -> list[JsonObject]:
        """The reply as the blocks of `ModelResponse.content`."""

    @abstractmethod
    def write(self, blocks: list[JsonObject], sent: int, made: int) -> JsonObject:
        """A reply of these blocks, to `sent` tokens and of `made`."""

    def usage(self, reply: JsonObject) -> JsonObject:
        return as_object(reply.get(self.usage_key))

    def bills(self, reply: JsonObject) -> list[JsonObject]:
        """The parts of a reply that are priced apart, each in the form of a reply."""
        return [reply]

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

    def error_event(self, message: str, position: int) -> sse.Event:
        """A server's failure, `position` events into a stream."""
        return sse.event(self.error(500, message))

    @abstractmethod
    def tool_calls(self, reply: JsonObject) -> list[JsonObject]:
        """The reply's own objects that hold a call's arguments, under `arguments_key`."""

    def break_call(self, reply: JsonObject) -> bool:
        """Break the arguments of the reply's first tool call, in place. False if it has none."""
        if calls := self.tool_calls(reply):
            calls[0][self.arguments_key] = _broken(calls[0].get(self.arguments_key))
        return bool(calls)


def text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def tool_block(call_id: Any, name: Any, arguments: Any) -> JsonObject:
    return {"type": "tool_use", "id": call_id, "name": name, "input": parsed_arguments(arguments)}


def parsed_arguments(arguments: Any) -> Any:
    """Arguments that are no JSON stay the string that they were."""
    parsed = parse(arguments or "{}") if isinstance(arguments, str) else None
    return arguments if parsed is None else parsed


def result_block(call_id: Any, content: Any, *, is_error: bool = False) -> JsonObject:
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}


def of_type(kind: str, blocks: list[JsonObject]) -> list[JsonObject]:
    return [block for block in blocks if block.get("type") == kind]


def text_or_json(value: Any) -> str:
    return value if isinstance(value, str) else compact(value)


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:24]


def pieces(text: str) -> list[str]:
    """`text` as a model would stream it: in at least two parts, where it has two characters."""
    size = max(1, min(_PIECE_CHARS, len(text) // 2))
    return [text[start : start + size] for start in range(0, len(text), size)]


def grow(whole: JsonObject, delta: JsonObject) -> None:
    """Add one of a stream's deltas to what came before it."""
    for key, value in delta.items():
        if isinstance(value, dict):
            whole[key] = as_object(whole.get(key))
            grow(whole[key], value)
        elif key in _LABELS:
            whole[key] = value or whole.get(key)
        elif isinstance(value, str):
            whole[key] = as_text(whole.get(key)) + value
        elif isinstance(value, list):
            whole[key] = [*as_objects(whole.get(key)), *value]
        elif value is not None:
            whole[key] = value


def _broken(arguments: Any) -> Any:
    """Cut before the first value. A later cut could be mended into a valid, different amount.

    Where arguments are an object, they break by having the wrong keys.
    """
    if not isinstance(arguments, str):
        return {"arguments": _broken(compact(arguments))}
    head, colon, _ = arguments.partition(":")
    return head + colon if colon else '{"'
