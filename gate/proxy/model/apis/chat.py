"""OpenAI's Chat Completions API."""

import time
from collections import defaultdict
from typing import Any

from gate.core import sse
from gate.core.loose import (
    as_count,
    as_object,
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
    grow,
    new_id,
    of_type,
    pieces,
    result_block,
    text_block,
    tool_block,
)

_DONE = "[DONE]"


def wants_usage(request: JsonObject) -> bool:
    return bool(object_at(request, "stream_options").get("include_usage"))


def with_usage(request: JsonObject) -> JsonObject:
    options = {**object_at(request, "stream_options"), "include_usage": True}
    return {**request, "stream_options": options}


def without_usage(event: sse.Event, data: JsonObject) -> bytes:
    """A chunk as it would have been, had nobody asked for usage."""
    if "usage" not in data:
        return event.raw
    if data["usage"] and not data.get("choices"):
        return b""
    return sse.event({key: value for key, value in data.items() if key != "usage"}).raw


def openai_error(status: int, message: str) -> JsonObject:
    usual = ("server_error" if status >= 500 else "invalid_request_error", None)
    kind, code = {
        401: ("invalid_request_error", "invalid_api_key"),
        402: ("insufficient_quota", "insufficient_quota"),
        429: ("requests", "rate_limit_exceeded"),
    }.get(status, usual)
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


class Chat(Api):
    name = "chat"
    generating = "POST /v1/chat/completions"
    billed = "POST /v1/embeddings"
    free = f"POST /v1/moderations|GET /v1/models(/{ID})?"
    required = ("messages",)
    usage_format = ("openai", "chat", "embeddings")

    def messages(self, request: JsonObject) -> list[Any]:
        return as_objects(request.get("messages"))

    def turns(self, request: JsonObject) -> list[JsonObject]:
        return [
            {"role": message.get("role"), "content": chat_blocks(message)}
            for message in self.messages(request)
        ]

    def max_tokens(self, request: JsonObject) -> int:
        each = request.get("max_completion_tokens") or request.get("max_tokens")
        return as_count(each) * (as_count(request.get("n")) or 1)

    def prompt(self, model: str, text: str) -> tuple[str, JsonObject]:
        messages = [{"role": "user", "content": text}]
        return "/v1/chat/completions", {"model": model, "messages": messages}

    def content(self, reply: JsonObject) -> list[JsonObject]:
        return chat_blocks({**_first_message(reply), "role": "assistant"})

    def write(self, blocks: list[JsonObject], sent: int, made: int) -> JsonObject:
        message: JsonObject = {"role": "assistant", "content": content_text(blocks)}
        if calls := of_type("tool_use", blocks):
            message["content"] = message["content"] or None
            message["tool_calls"] = [
                {
                    "id": new_id("call_"),
                    "type": "function",
                    "function": {"name": call["name"], "arguments": compact(call["input"])},
                }
                for call in calls
            ]
        reason = "tool_calls" if calls else "stop"
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": sent,
                "completion_tokens": made,
                "total_tokens": sent + made,
            },
        }

    def stage(self, event: sse.Event, data: JsonObject) -> Stage:
        if event.data.strip() == _DONE:
            return Stage.LAST
        ended = any(choice.get("finish_reason") for choice in as_objects(data.get("choices")))
        return Stage.CLOSING if ended else Stage.GOING

    def assemble(self, events: list[JsonObject]) -> JsonObject:
        reply: JsonObject = {}
        parts: dict[int, list[JsonObject]] = defaultdict(list)
        for data in events:
            reply |= {key: value for key, value in data.items() if value}
            for choice in as_objects(data.get("choices")):
                parts[as_count(choice.get("index"))].append(choice)
        reply.pop("obfuscation", None)
        choices = [_join(index, parts[index]) for index in sorted(parts)]
        return {**reply, "object": "chat.completion", "choices": choices}

    def render(self, reply: JsonObject, request: JsonObject) -> list[sse.Event]:
        head = {key: value for key, value in reply.items() if key not in ("choices", "usage")}
        head["object"] = "chat.completion.chunk"
        chunks = []
        for index, choice in enumerate(as_objects(reply.get("choices"))):
            steps = [(delta, None) for delta in _deltas(object_at(choice, "message"))]
            chunks += [
                {**head, "choices": [{"index": index, "delta": delta, "finish_reason": reason}]}
                for delta, reason in [*steps, ({}, choice.get("finish_reason"))]
            ]
        if wants_usage(request):
            chunks = [{**chunk, "usage": None} for chunk in chunks]
            chunks.append({**head, "choices": [], "usage": reply.get("usage")})
        return [*map(sse.event, chunks), sse.event(_DONE)]

    def error(self, status: int, message: str) -> JsonObject:
        return openai_error(status, message)

    def tool_calls(self, reply: JsonObject) -> list[JsonObject]:
        return [call for _, call in _calls(_first_message(reply)) if "arguments" in call]


def chat_blocks(message: JsonObject) -> list[JsonObject]:
    if message.get("role") == "tool":
        return [result_block(message.get("tool_call_id"), message.get("content"))]
    text = content_text(message.get("content")) or as_text(message.get("refusal"))
    calls = [
        tool_block(call_id, call.get("name"), call.get("arguments", call.get("input")))
        for call_id, call in _calls(message)
    ]
    return [text_block(text), *calls] if text else calls


def _first_message(reply: JsonObject) -> JsonObject:
    choices = as_objects(reply.get("choices"))
    return as_object(choices[0].get("message")) if choices else {}


def _calls(message: JsonObject) -> list[tuple[Any, JsonObject]]:
    if older := object_at(message, "function_call"):
        return [("", older)]
    return [
        (call.get("id"), as_object(call.get("function") or call.get("custom")))
        for call in as_objects(message.get("tool_calls"))
    ]


def _join(index: int, parts: list[JsonObject]) -> JsonObject:
    message: JsonObject = {"role": "assistant", "content": None}
    calls: dict[int, JsonObject] = defaultdict(dict)
    reason = None
    for part in parts:
        delta = dict(object_at(part, "delta"))
        for position, call in enumerate(as_objects(delta.pop("tool_calls", None))):
            fields = {key: value for key, value in call.items() if key != "index"}
            grow(calls[as_count(call.get("index", position))], fields)
        grow(message, delta)
        reason = part.get("finish_reason") or reason
    if calls:
        message["tool_calls"] = list(calls.values())
    return {"index": index, "message": message, "finish_reason": reason}


def _deltas(message: JsonObject) -> list[JsonObject]:
    first = {key: value for key, value in message.items() if key != "tool_calls"}
    parts = pieces(as_text(message.get("content")))
    deltas = [{**first, "content": ""} if parts else first, *({"content": p} for p in parts)]
    for index, call in enumerate(as_objects(message.get("tool_calls"))):
        function = object_at(call, "function")
        opening = {**call, "function": {**function, "arguments": ""}} if function else call
        rest = [{"function": {"arguments": p}} for p in pieces(as_text(function.get("arguments")))]
        deltas += [{"tool_calls": [{"index": index, **step}]} for step in [opening, *rest]]
    return deltas
