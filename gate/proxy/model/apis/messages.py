"""Anthropic's Messages API."""

from collections import defaultdict
from typing import Any, ClassVar

from gate.core import sse
from gate.core.loose import as_count, as_objects, as_text, object_at
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import (
    ID,
    Api,
    Stage,
    new_id,
    of_type,
    parsed_arguments,
    pieces,
    text_block,
    text_or_json,
    tool_block,
)

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_BILLED_APART = ("compaction", "advisor_message")
"""The iterations whose tokens a reply's own usage leaves out."""


class Messages(Api):
    name = "messages"
    generating = "POST /v1/messages"
    free = f"POST /v1/messages/count_tokens|GET /v1/models(/{ID})?"
    required: ClassVar[tuple[str, ...]] = ("max_tokens", "messages")
    overloaded_status = 529
    arguments_key = "input"
    usage_format = ("anthropic", "default")

    def messages(self, request: JsonObject) -> list[Any]:
        system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
        return [*system, *as_objects(request.get("messages"))]

    def prompt(self, model: str, text: str) -> tuple[str, JsonObject]:
        messages = [{"role": "user", "content": text}]
        return "/v1/messages", {"model": model, "max_tokens": 2048, "messages": messages}

    def content(self, reply: JsonObject) -> list[JsonObject]:
        blocks = []
        for block in as_objects(reply.get("content")):
            if block.get("type") == "text" and as_text(block.get("text")):
                blocks.append(text_block(block["text"]))
            elif block.get("type") == "tool_use":
                blocks.append(tool_block(block.get("id"), block.get("name"), block.get("input")))
        return blocks

    def write(self, blocks: list[JsonObject], sent: int, made: int) -> JsonObject:
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "content": [{**b, "id": new_id("toolu_")} if "id" in b else b for b in blocks],
            "stop_reason": "tool_use" if of_type("tool_use", blocks) else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": sent, "output_tokens": made},
        }

    def bills(self, reply: JsonObject) -> list[JsonObject]:
        iterations = as_objects(self.usage(reply).get("iterations"))
        apart = [usage for usage in iterations if usage.get("type") in _BILLED_APART]
        return [reply, *({"model": usage.get("model"), "usage": usage} for usage in apart)]

    def stage(self, event: sse.Event, data: JsonObject) -> Stage:
        if data.get("type", event.name) == "message_stop":
            return Stage.LAST
        return Stage.CLOSING if object_at(data, "delta").get("stop_reason") else Stage.GOING

    def assemble(self, events: list[JsonObject]) -> JsonObject:
        reply: JsonObject = {}
        blocks: dict[int, JsonObject] = defaultdict(lambda: {"type": "text"})
        for data in events:
            kind, index = data.get("type"), as_count(data.get("index"))
            if kind == "message_start":
                reply = dict(object_at(data, "message"))
            elif kind == "content_block_start":
                blocks[index] = dict(object_at(data, "content_block"))
            elif kind == "content_block_delta":
                _grow(blocks[index], object_at(data, "delta"))
            elif kind == "message_delta":
                counts = {k: v for k, v in object_at(data, "usage").items() if v is not None}
                reply |= object_at(data, "delta")
                reply["usage"] = object_at(reply, "usage") | counts
        for block in blocks.values():
            if arguments := block.pop("partial_json", ""):
                block["input"] = parsed_arguments(arguments)
        return {**reply, "content": [*as_objects(reply.get("content")), *blocks.values()]}

    def render(self, reply: JsonObject, request: JsonObject) -> list[sse.Event]:
        usage = object_at(reply, "usage")
        ending = {key: reply.get(key) for key in ("stop_reason", "stop_sequence")}
        opening = {**reply, **dict.fromkeys(ending), "content": []}
        opening["usage"] = {**usage, "output_tokens": 1}
        events = [sse.named("message_start", message=opening)]
        for index, block in enumerate(as_objects(reply.get("content"))):
            empty, deltas = _take_apart(block)
            events.append(sse.named("content_block_start", index=index, content_block=empty))
            events += [sse.named("content_block_delta", index=index, delta=d) for d in deltas]
            events.append(sse.named("content_block_stop", index=index))
        closing = sse.named("message_delta", delta=ending, usage={"output_tokens": 0, **usage})
        return [*events, closing, sse.named("message_stop")]

    def error(self, status: int, message: str) -> JsonObject:
        usual = "api_error" if status >= 500 else "invalid_request_error"
        error = {"type": _ERROR_TYPES.get(status, usual), "message": message}
        return {"type": "error", "error": error}

    def error_event(self, message: str, position: int) -> sse.Event:
        return sse.event(self.error(self.overloaded_status, message), "error")

    def tool_calls(self, reply: JsonObject) -> list[JsonObject]:
        return of_type("tool_use", as_objects(reply.get("content")))


def _grow(block: JsonObject, delta: JsonObject) -> None:
    for key, value in delta.items():
        if key == "citation":
            block["citations"] = [*as_objects(block.get("citations")), value]
        elif key != "type" and isinstance(value, str):
            block[key] = as_text(block.get(key)) + value


def _take_apart(block: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """A block as its stream opens it, and the deltas that fill it."""
    kind = block.get("type")
    if "input" in block:
        parts = pieces(text_or_json(block["input"]))
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        return {**block, "input": {}}, deltas
    if kind not in ("text", "thinking"):
        return block, []
    empty = {**block, kind: ""}
    deltas = [{"type": f"{kind}_delta", kind: part} for part in pieces(as_text(block.get(kind)))]
    if block.get("signature"):
        empty["signature"] = ""
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    return empty, deltas
