"""OpenAI's Responses API."""

import time
from collections.abc import Iterator
from typing import Any

from gate.core import sse
from gate.core.loose import (
    as_count,
    as_objects,
    as_text,
    compact,
    content_text,
    object_at,
)
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import (
    ID,
    Api,
    Stage,
    new_id,
    of_type,
    pieces,
    result_block,
    text_block,
    tool_block,
)
from gate.proxy.model.apis.chat import openai_error

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_Step = tuple[str, JsonObject]


class Responses(Api):
    name = "responses"
    generating = "POST /v1/responses"
    billed = "POST /v1/responses/compact"
    free = (
        f"POST /v1/responses/(input_tokens|{ID}/cancel)|GET /v1/responses/{ID}(/input_items)?"
        f"|(GET|POST|DELETE) /v1/conversations(/{ID}(/items(/{ID})?)?)?"
    )
    required = ("input",)
    usage_format = ("openai", "responses")

    def messages(self, request: JsonObject) -> list[Any]:
        rules, given = request.get("instructions"), request.get("input")
        system = [{"role": "system", "content": rules}] if rules else []
        if isinstance(given, str):
            return [*system, {"role": "user", "content": given}]
        return [*system, *as_objects(given)]

    def turns(self, request: JsonObject) -> list[JsonObject]:
        return [
            {"role": item.get("role"), "content": _blocks(item)} for item in self.messages(request)
        ]

    def max_tokens(self, request: JsonObject) -> int:
        return as_count(request.get("max_output_tokens"))

    def content(self, reply: JsonObject) -> list[JsonObject]:
        return [block for item in as_objects(reply.get("output")) for block in _blocks(item)]

    def write(self, blocks: list[JsonObject], sent: int, made: int) -> JsonObject:
        text, calls = content_text(blocks), of_type("tool_use", blocks)
        part = {"type": "output_text", "text": text, "annotations": []}
        message = {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": [part]}
        output: list[JsonObject] = [message] if text or not calls else []
        output += [
            {
                "type": "function_call",
                "id": new_id("fc_"),
                "call_id": new_id("call_"),
                "name": call["name"],
                "arguments": compact(call["input"]),
            }
            for call in calls
        ]
        return {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "error": None,
            "output": [{**item, "status": "completed"} for item in output],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": sent,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": made,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": sent + made,
            },
        }

    def stage(self, event: sse.Event, data: JsonObject) -> Stage:
        return Stage.LAST if data.get("type", event.name) in _ENDINGS else Stage.GOING

    def assemble(self, events: list[JsonObject]) -> JsonObject:
        reply: JsonObject = {}
        items: dict[int, JsonObject] = {}
        for data in events:
            reply = object_at(data, "response") or reply
            index = as_count(data.get("output_index"))
            if data.get("type") in ("response.output_item.added", "response.output_item.done"):
                items[index] = dict(object_at(data, "item"))
            elif data.get("type") == "response.output_text.delta":
                item = items.setdefault(index, {"type": "message", "role": "assistant"})
                text = content_text(item.get("content")) + as_text(data.get("delta"))
                item["content"] = [{"type": "output_text", "text": text, "annotations": []}]
        # The last event holds the whole output. A stream that stopped short has only its parts.
        return {**reply, "output": reply.get("output") or list(items.values())}

    def render(self, reply: JsonObject, request: JsonObject) -> list[sse.Event]:
        opening: JsonObject = {
            "response": {**reply, "status": "in_progress", "output": [], "usage": None}
        }
        steps: list[_Step] = [("created", opening), ("in_progress", opening)]
        for index, item in enumerate(as_objects(reply.get("output"))):
            steps += [(kind, {"output_index": index, **rest}) for kind, rest in _item_steps(item)]
        ending = "incomplete" if reply.get("status") == "incomplete" else "completed"
        steps.append((ending, {"response": reply}))
        return [
            sse.named(f"response.{kind}", sequence_number=number, **fields)
            for number, (kind, fields) in enumerate(steps)
        ]

    def error(self, status: int, message: str) -> JsonObject:
        return openai_error(status, message)

    def error_event(self, message: str, position: int) -> sse.Event:
        error = {"type": "server_error", "code": "server_error", "message": message, "param": None}
        return sse.named("error", sequence_number=position, error=error)

    def tool_calls(self, reply: JsonObject) -> list[JsonObject]:
        return of_type("function_call", as_objects(reply.get("output")))


def _blocks(item: JsonObject) -> list[JsonObject]:
    kind = as_text(item.get("type", "message"))
    if kind == "message" and item.get("phase") != "commentary":
        text = content_text(item.get("content"))
        return [text_block(text)] if text else []
    if kind.endswith("_call") and "call_id" in item:
        arguments = item.get("arguments", item.get("input", item.get("action")))
        return [tool_block(item["call_id"], item.get("name", kind), arguments)]
    if kind.endswith("_call_output"):
        return [result_block(item.get("call_id"), item.get("output"))]
    return []


def _item_steps(item: JsonObject) -> Iterator[_Step]:
    where = {"item_id": item.get("id")}
    if item.get("type") == "message":
        yield "output_item.added", {"item": {**item, "status": "in_progress", "content": []}}
        for index, part in enumerate(as_objects(item.get("content"))):
            yield from _part_steps(part, {**where, "content_index": index})
    elif item.get("type") == "function_call":
        arguments = as_text(item.get("arguments"))
        yield "output_item.added", {"item": {**item, "status": "in_progress", "arguments": ""}}
        for piece in pieces(arguments):
            yield "function_call_arguments.delta", {**where, "delta": piece}
        whole = {"name": item.get("name"), "arguments": arguments}
        yield "function_call_arguments.done", {**where, **whole}
    else:
        yield "output_item.added", {"item": item}
    yield "output_item.done", {"item": item}


def _part_steps(part: JsonObject, where: JsonObject) -> Iterator[_Step]:
    if part.get("type") == "output_text":
        text = as_text(part.get("text"))
        yield "content_part.added", {**where, "part": {**part, "text": ""}}
        for piece in pieces(text):
            yield "output_text.delta", {**where, "delta": piece, "logprobs": []}
        yield "output_text.done", {**where, "text": text, "logprobs": []}
    else:
        yield "content_part.added", {**where, "part": part}
    yield "content_part.done", {**where, "part": part}
