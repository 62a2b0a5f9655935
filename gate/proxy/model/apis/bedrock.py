"""Amazon Bedrock: Converse, and Anthropic's Messages through InvokeModel."""

from collections import defaultdict
from typing import Any
from urllib.parse import quote

from gate.core import sse
from gate.core.loose import as_count, as_object, as_objects, as_text, object_at
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import (
    Api,
    Stage,
    grow,
    new_id,
    of_type,
    parsed_arguments,
    pieces,
    result_block,
    text_block,
    text_or_json,
    tool_block,
)
from gate.proxy.model.apis.framing import AwsEventStream
from gate.proxy.model.apis.messages import Messages

# A model may be named by an ARN, whose slashes are escaped. Two dots could climb out of the path.
_MODEL = r"POST /model/(?!.*\.\.)(?P<model>[A-Za-z0-9]([A-Za-z0-9_.:-]|%3[Aa]|%2[Ff])*)"
_ERROR_TYPES = {
    401: "UnrecognizedClientException",
    402: "ServiceQuotaExceededException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
    504: "ModelTimeoutException",
}


class _Bedrock(Api):
    def error(self, status: int, message: str) -> JsonObject:
        usual = "InternalServerException" if status >= 500 else "ValidationException"
        return {"__type": _ERROR_TYPES.get(status, usual), "message": message}

    def error_event(self, message: str, position: int) -> sse.Event:
        error = {"type": "internalServerException", "message": message}
        return sse.event({"error": error}, "error")


class BedrockInvoke(_Bedrock, Messages):
    generating = rf"(?!.*(embed|rerank)){_MODEL}/invoke(?P<stream>-with-response-stream)?"
    billed = f"{_MODEL}/invoke"
    free = f"{_MODEL}/count-tokens"
    required = ("anthropic_version", *Messages.required)
    framing = AwsEventStream(chunked=True)
    overloaded_status = 503


class Converse(_Bedrock):
    name = "converse"
    generating = f"{_MODEL}/converse(?P<stream>-stream)?"
    required = ("messages",)
    framing = AwsEventStream(chunked=False)
    arguments_key = "input"
    usage_format = ("aws", "default")

    def messages(self, request: JsonObject) -> list[Any]:
        rules = _blocks(request.get("system"))
        turns = [
            {"role": message.get("role"), "content": _blocks(message.get("content"))}
            for message in as_objects(request.get("messages"))
        ]
        return [{"role": "system", "content": rules}, *turns] if rules else turns

    def tools(self, request: JsonObject) -> list[JsonObject]:
        tools = as_objects(object_at(request, "toolConfig").get("tools"))
        return [
            {
                "name": spec.get("name"),
                "description": spec.get("description"),
                "input_schema": object_at(spec, "inputSchema").get("json"),
            }
            for tool in tools
            if (spec := object_at(tool, "toolSpec"))
        ]

    def max_tokens(self, request: JsonObject) -> int:
        return as_count(object_at(request, "inferenceConfig").get("maxTokens"))

    def prompt(self, model: str, text: str) -> tuple[str, JsonObject]:
        messages = [{"role": "user", "content": [{"text": text}]}]
        return f"/model/{quote(model, safe='')}/converse", {"messages": messages}

    def content(self, reply: JsonObject) -> list[JsonObject]:
        return _blocks(_parts(reply))

    def write(self, blocks: list[JsonObject], sent: int, made: int) -> JsonObject:
        parts = [
            {"text": block["text"]}
            if block["type"] == "text"
            else {
                "toolUse": {
                    "toolUseId": new_id("tooluse_"),
                    "name": block["name"],
                    "input": block["input"],
                }
            }
            for block in blocks
        ]
        return {
            "output": {"message": {"role": "assistant", "content": parts}},
            "stopReason": "tool_use" if of_type("tool_use", blocks) else "end_turn",
            "usage": {"inputTokens": sent, "outputTokens": made, "totalTokens": sent + made},
            "metrics": {"latencyMs": 0},
        }

    def stage(self, event: sse.Event, data: JsonObject) -> Stage:
        return Stage.CLOSING if event.name == "messageStop" else Stage.GOING

    def assemble(self, events: list[JsonObject]) -> JsonObject:
        reply: JsonObject = {}
        parts: dict[int, JsonObject] = defaultdict(dict)
        for data in events:
            if data.get("type") in ("messageStop", "metadata"):
                # `p` is padding.
                reply |= {key: value for key, value in data.items() if key not in ("type", "p")}
            elif grown := as_object(data.get("start") or data.get("delta")):
                grow(parts[as_count(data.get("contentBlockIndex"))], grown)
        message = {"role": "assistant", "content": [_finished(part) for part in parts.values()]}
        return {"output": {"message": message}, **reply}

    def render(self, reply: JsonObject, request: JsonObject) -> list[sse.Event]:
        events = [sse.event({"role": "assistant"}, "messageStart")]
        for index, part in enumerate(_parts(reply)):
            where = {"contentBlockIndex": index}
            if call := object_at(part, "toolUse"):
                start = {"toolUse": {key: call.get(key) for key in ("toolUseId", "name")}}
                events.append(sse.event({**where, "start": start}, "contentBlockStart"))
            events += [sse.event({**where, "delta": d}, "contentBlockDelta") for d in _deltas(part)]
            events.append(sse.event(where, "contentBlockStop"))
        events.append(sse.event({"stopReason": reply.get("stopReason")}, "messageStop"))
        totals: JsonObject = {
            key: reply.get(key) for key in ("usage", "metrics", "model") if key in reply
        }
        return [*events, sse.event(totals, "metadata")]

    def tool_calls(self, reply: JsonObject) -> list[JsonObject]:
        return [call for part in _parts(reply) if (call := object_at(part, "toolUse"))]


def _parts(reply: JsonObject) -> list[JsonObject]:
    return as_objects(object_at(reply.get("output"), "message").get("content"))


def _blocks(parts: Any) -> list[JsonObject]:
    blocks = []
    for part in as_objects(parts):
        if call := object_at(part, "toolUse"):
            blocks.append(tool_block(call.get("toolUseId"), call.get("name"), call.get("input")))
        elif result := object_at(part, "toolResult"):
            said = as_objects(result.get("content"))
            words = "".join(text_or_json(each.get("json", each.get("text", ""))) for each in said)
            failed = result.get("status") == "error"
            blocks.append(result_block(result.get("toolUseId"), words, is_error=failed))
        elif as_text(part.get("text")):
            blocks.append(text_block(part["text"]))
    return blocks


def _finished(part: JsonObject) -> JsonObject:
    """A streamed part in the form that an unstreamed reply has."""
    if call := object_at(part, "toolUse"):
        return {"toolUse": {**call, "input": parsed_arguments(as_text(call.get("input")))}}
    if "text" in (reasoning := object_at(part, "reasoningContent")):
        return {"reasoningContent": {"reasoningText": reasoning}}
    return part


def _deltas(part: JsonObject) -> list[JsonObject]:
    if call := object_at(part, "toolUse"):
        return [{"toolUse": {"input": piece}} for piece in pieces(text_or_json(call.get("input")))]
    if reasoning := object_at(part.get("reasoningContent"), "reasoningText"):
        return [{"reasoningContent": {key: value}} for key, value in reasoning.items()]
    return [{"text": piece} for piece in pieces(as_text(part.get("text")))] or [part]
