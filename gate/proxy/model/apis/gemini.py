"""Google's `generateContent`, as the Gemini API and Vertex AI serve it."""

from typing import Any

from pydantic.alias_generators import to_snake

from gate.core import sse
from gate.core.loose import as_count, as_object, as_objects, as_text, object_at
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import (
    Api,
    Stage,
    new_id,
    pieces,
    result_block,
    text_block,
    text_or_json,
    tool_block,
)

VERSION = r"/v1(alpha|beta1?)?"
MODEL = r"(?P<model>[A-Za-z0-9]([A-Za-z0-9_.@-]|%40)*)"
_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    402: "FAILED_PRECONDITION",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_WRAPPERS = ("output", "result", "content", "error")
"""A function's response must be an object, so agents put any other result under such a key."""
GENERATE = ":(generateContent|(?P<stream>streamGenerateContent))"


class Gemini(Api):
    name = "gemini"
    generating = f"POST {VERSION}/(models|tunedModels)/{MODEL}{GENERATE}"
    billed = f"POST {VERSION}/models/{MODEL}:(embedContent|batchEmbedContents)"
    free = f"(GET|POST(?=.*:countTokens)) {VERSION}/models(/{MODEL}(:countTokens)?)?"
    required = ("contents",)
    arguments_key = "args"
    usage_key = "usageMetadata"
    model_key = "modelVersion"
    usage_format = ("google", "default")

    def messages(self, request: JsonObject) -> list[Any]:
        rules = _blocks(_field(request, "systemInstruction"))
        turns = [
            {
                "role": "assistant" if each.get("role") == "model" else "user",
                "content": _blocks(each),
            }
            for each in _contents(request)
        ]
        return [{"role": "system", "content": rules}, *turns] if rules else turns

    def tools(self, request: JsonObject) -> list[JsonObject]:
        return [
            {
                "name": each.get("name"),
                "description": each.get("description"),
                "input_schema": _field(each, "parametersJsonSchema") or each.get("parameters"),
            }
            for tool in as_objects(request.get("tools"))
            for each in as_objects(_field(tool, "functionDeclarations"))
        ]

    def max_tokens(self, request: JsonObject) -> int:
        config = as_object(_field(request, "generationConfig"))
        candidates = as_count(_field(config, "candidateCount")) or 1
        return as_count(_field(config, "maxOutputTokens")) * candidates

    def comparable(self, request: JsonObject) -> JsonObject:
        return {**request, "contents": _contents(request)}

    def prompt(self, model: str, text: str) -> tuple[str, JsonObject]:
        contents = [{"role": "user", "parts": [{"text": text}]}]
        return f"/v1beta/models/{model}:generateContent", {"contents": contents}

    def content(self, reply: JsonObject) -> list[JsonObject]:
        return _blocks(_first_candidate(reply).get("content"))

    def write(self, blocks: list[JsonObject], sent: int, made: int) -> JsonObject:
        parts = [
            {"text": block["text"]}
            if block["type"] == "text"
            else {"functionCall": {"name": block["name"], "args": block["input"]}}
            for block in blocks
        ]
        content = {"role": "model", "parts": parts}
        return {
            "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
            "usageMetadata": {
                "promptTokenCount": sent,
                "candidatesTokenCount": made,
                "totalTokenCount": sent + made,
            },
            "responseId": new_id(""),
        }

    def stage(self, event: sse.Event, data: JsonObject) -> Stage:
        blocked = object_at(data, "promptFeedback").get("blockReason")
        ended = blocked or _first_candidate(data).get("finishReason")
        return Stage.CLOSING if ended else Stage.GOING

    def assemble(self, events: list[JsonObject]) -> JsonObject:
        reply: JsonObject = {}
        candidates: dict[int, JsonObject] = {}
        for data in events:
            reply |= data
            for candidate in as_objects(data.get("candidates")):
                index = as_count(candidate.get("index"))
                before = candidates.get(index, {})
                parts = _joined([*_parts(before.get("content")), *_parts(candidate.get("content"))])
                content = {"role": "model", "parts": parts}
                candidates[index] = {**before, **candidate, "content": content}
        return {**reply, "candidates": list(candidates.values())}

    def render(self, reply: JsonObject, request: JsonObject) -> list[sse.Event]:
        def chunk(part: JsonObject, fields: JsonObject) -> JsonObject:
            return {**fields, "content": {"role": "model", "parts": [part]}}

        head = {key: value for key, value in reply.items() if key != self.usage_key}
        candidates = as_objects(reply.get("candidates"))
        chunks = [
            {**head, "candidates": [chunk(piece, {"index": index})]}
            for index, candidate in enumerate(candidates)
            for part in _parts(candidate.get("content"))
            for piece in _split(part)
        ]
        ending = {**reply, "candidates": [chunk({"text": ""}, each) for each in candidates]}
        return [sse.event(each) for each in (*chunks, ending)]

    def error(self, status: int, message: str) -> JsonObject:
        name = _STATUSES.get(status, "INTERNAL" if status >= 500 else "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": name}}

    def tool_calls(self, reply: JsonObject) -> list[JsonObject]:
        parts = _parts(_first_candidate(reply).get("content"))
        return [call for part in parts if (call := object_at(part, "functionCall"))]


def _field(parent: JsonObject, name: str) -> Any:
    """A request may spell each field in camel case or snake case."""
    return parent.get(name) or parent.get(to_snake(name))


def _first_candidate(reply: JsonObject) -> JsonObject:
    return next(iter(as_objects(reply.get("candidates"))), {})


def _parts(content: Any) -> list[JsonObject]:
    return as_objects(as_object(content).get("parts"))


def _contents(request: JsonObject) -> list[JsonObject]:
    """A chat keeps each event of a streamed reply as a turn of its own. Here they are one."""
    contents: list[JsonObject] = []
    for content in as_objects(request.get("contents")):
        goes_on = contents and contents[-1].get("role") == content.get("role") == "model"
        before = _parts(contents.pop()) if goes_on else []
        parts = [*before, *_parts(content)]
        contents.append(
            {**content, "parts": _joined(parts) if content.get("role") == "model" else parts}
        )
    return contents


def _joined(parts: list[JsonObject]) -> list[JsonObject]:
    """With each run of text as one part. A signature comes with the last piece of its text."""
    joined: list[JsonObject] = []
    for part in parts:
        last = joined[-1] if joined else {}
        both_text = isinstance(last.get("text"), str) and isinstance(part.get("text"), str)
        if both_text and last.get("thought") == part.get("thought") and len(last) <= len(part):
            joined[-1] = {**part, "text": last["text"] + part["text"]}
        elif part != {"text": ""}:
            joined.append(part)
    return joined


def _split(part: JsonObject) -> list[JsonObject]:
    *early, last = pieces(as_text(part.get("text"))) or [""]
    plain = {key: part[key] for key in part.keys() & {"thought"}}
    return [*({**plain, "text": text} for text in early), {**part, "text": last} if last else part]


def _blocks(content: Any) -> list[JsonObject]:
    """Calls need have no id, and then a result names its call by the function."""
    blocks = []
    for part in _parts(content):
        if call := as_object(_field(part, "functionCall")):
            name = call.get("name")
            blocks.append(tool_block(call.get("id") or name, name, call.get("args") or {}))
        elif result := as_object(_field(part, "functionResponse")):
            blocks.append(_result(result))
        elif as_text(part.get("text")) and not part.get("thought"):
            blocks.append(text_block(part["text"]))
    return blocks


def _result(result: JsonObject) -> JsonObject:
    response = object_at(result, "response")
    key = next(iter(response)) if len(response) == 1 else None
    words = text_or_json(response[key] if key in _WRAPPERS else response)
    return result_block(result.get("id") or result.get("name"), words, is_error=key == "error")
