"""Ollama's own chat API."""

from typing import Any

from gate.core import sse
from gate.core.loose import as_count, as_objects, as_text, content_text, object_at
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import Api, Stage, of_type, pieces
from gate.proxy.model.apis.chat import chat_blocks
from gate.proxy.model.apis.framing import JsonLines

_COUNTS = {"prompt_tokens": "prompt_eval_count", "completion_tokens": "eval_count"}


class OllamaChat(Api):
    name = "ollama"
    generating = "POST /api/chat"
    billed = "POST /api/(generate|embed|embeddings)"
    free = "GET /api/(tags|version|ps)|POST /api/show"
    required = ("messages",)
    framing = JsonLines()
    usage_format = ("openai", "chat")

    def messages(self, request: JsonObject) -> list[Any]:
        return [
            {
                "role": "user" if each.get("role") == "tool" else each.get("role"),
                "content": chat_blocks(each),
            }
            for each in as_objects(request.get("messages"))
        ]

    def max_tokens(self, request: JsonObject) -> int:
        return as_count(object_at(request, "options").get("num_predict"))

    def streams(self, request: JsonObject) -> bool:
        return request.get("stream") is not False

    def content(self, reply: JsonObject) -> list[JsonObject]:
        return chat_blocks(object_at(reply, "message"))

    def write(self, blocks: list[JsonObject], sent: int, made: int) -> JsonObject:
        message: JsonObject = {"role": "assistant", "content": content_text(blocks)}
        if calls := of_type("tool_use", blocks):
            message["tool_calls"] = [
                {"function": {"name": call["name"], "arguments": call["input"]}} for call in calls
            ]
        counts = dict(zip(_COUNTS.values(), (sent, made), strict=True))
        return {"message": message, "done": True, "done_reason": "stop", **counts}

    def usage(self, reply: JsonObject) -> JsonObject:
        return {name: reply[key] for name, key in _COUNTS.items() if key in reply}

    def bills(self, reply: JsonObject) -> list[JsonObject]:
        return [{**reply, "usage": self.usage(reply)}]

    def stage(self, event: sse.Event, data: JsonObject) -> Stage:
        return Stage.LAST if data.get("done") else Stage.GOING

    def assemble(self, events: list[JsonObject]) -> JsonObject:
        parts = [object_at(data, "message") for data in events]
        grown = {
            "content": "".join(as_text(part.get("content")) for part in parts),
            "thinking": "".join(as_text(part.get("thinking")) for part in parts),
            "tool_calls": [call for part in parts for call in as_objects(part.get("tool_calls"))],
        }
        message = {"role": "assistant", "content": ""} | {k: v for k, v in grown.items() if v}
        return {**(events[-1] if events else {}), "message": message}

    def render(self, reply: JsonObject, request: JsonObject) -> list[sse.Event]:
        message, empty = object_at(reply, "message"), {"role": "assistant", "content": ""}
        parts: list[JsonObject] = [
            *({"thinking": piece} for piece in pieces(as_text(message.get("thinking")))),
            *({"content": piece} for piece in pieces(as_text(message.get("content")))),
            *({"tool_calls": [call]} for call in as_objects(message.get("tool_calls"))),
        ]
        going = {"model": reply.get("model"), "done": False}
        chunks = [{**going, "message": empty | part} for part in parts]
        return [sse.event(chunk) for chunk in (*chunks, {**reply, "message": empty})]

    def error(self, status: int, message: str) -> JsonObject:
        return {"error": message}

    def tool_calls(self, reply: JsonObject) -> list[JsonObject]:
        calls = as_objects(object_at(reply, "message").get("tool_calls"))
        return [function for call in calls if (function := object_at(call, "function"))]
