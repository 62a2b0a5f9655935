"""OpenAI's Responses API."""

from collections.abc import Iterator
from typing import Any

from gate.core import sse
from gate.core.loose import as_count, as_object, as_objects, as_text, content_text
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import OpenAiApi, Stage, broken, pieces, text_block, tool_block

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_Step = tuple[str, JsonObject]


class Responses(OpenAiApi):
    name = "responses"

    def messages(self, request: JsonObject) -> list[Any]:
        rules, given = request.get("instructions"), request.get("input")
        system = [{"role": "system", "content": rules}] if rules else []
        if isinstance(given, str):
            return [*system, {"role": "user", "content": given}]
        return [*system, *as_objects(given)]

    def content(self, reply: JsonObject) -> list[JsonObject]:
        blocks = []
        for item in as_objects(reply.get("output")):
            kind = as_text(item.get("type"))
            if kind == "message" and item.get("phase") != "commentary":
                if text := content_text(item.get("content")):
                    blocks.append(text_block(text))
            elif kind.endswith("_call") and "call_id" in item:
                arguments = item.get("arguments", item.get("input", item.get("action")))
                blocks.append(tool_block(item["call_id"], item.get("name", kind), arguments))
        return blocks

    def stage(self, event: sse.Event, data: JsonObject) -> Stage:
        return Stage.LAST if data.get("type", event.name) in _ENDINGS else Stage.GOING

    def assemble(self, events: list[JsonObject]) -> JsonObject:
        reply: JsonObject = {}
        items: dict[int, JsonObject] = {}
        for data in events:
            reply = as_object(data.get("response")) or reply
            index = as_count(data.get("output_index"))
            if data.get("type") in ("response.output_item.added", "response.output_item.done"):
                items[index] = dict(as_object(data.get("item")))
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

    def error_event(self, message: str, position: int) -> sse.Event:
        error = {"type": "server_error", "code": "server_error", "message": message, "param": None}
        return sse.named("error", sequence_number=position, error=error)

    def break_call(self, reply: JsonObject) -> bool:
        for item in as_objects(reply.get("output")):
            if item.get("type") == "function_call":
                item["arguments"] = broken(as_text(item.get("arguments")))
                return True
        return False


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
