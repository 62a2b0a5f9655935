"""Reading a request as a conversation, and refusing what the real APIs refuse."""

from typing import Any

from gate.core.loose import as_object, as_objects, as_text, content_text, parse
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import Api, of_type
from gate.proxy.model.scripted.conversation import Call, Conversation, Step


class BadRequest(Exception):
    """The real API would answer 400."""


def read_conversation(api: Api, request: JsonObject, model: str) -> Conversation:
    """Raises `BadRequest` for a missing field, or a call and a result that do not pair up."""
    for name in ("model", *api.required):
        if not {**request, "model": model}.get(name):
            raise BadRequest(f"Missing required parameter: {name}.")
    if request.get("stream_options") and not request.get("stream"):
        raise BadRequest("stream_options is only allowed when stream is true.")
    reader = _Reader()
    for turn in api.turns(request):
        reader.read(turn)
    reader.require_results()
    return Conversation(
        system="\n".join(reader.system),
        task=reader.user[0] if reader.user else "",
        tools=dict(map(_tool, api.tools(request))),
        steps=tuple(reader.steps),
        user_messages=tuple(reader.user),
        model=model,
    )


class _Reader:
    def __init__(self) -> None:
        self.system: list[str] = []
        self.user: list[str] = []
        self.steps: list[Step] = []
        self._open: list[tuple[Any, Call]] = []
        """With their ids, which some APIs leave out or repeat."""

    def read(self, turn: JsonObject) -> None:
        blocks, text = as_objects(turn.get("content")), content_text(turn.get("content"))
        for block in of_type("tool_result", blocks):
            self._result(block)
        if text and turn.get("role") in ("system", "developer"):
            self.system.append(text)
        elif text and turn.get("role") == "user":
            self.require_results()
            self.user.append(text)
        for block in of_type("tool_use", blocks):
            made = Call(as_text(block.get("name")), as_object(block.get("input")))
            self._open.append((block.get("id"), made))

    def require_results(self) -> None:
        if self._open:
            raise BadRequest(f"No tool result follows the tool call {self._open[0][0]}.")

    def _result(self, block: JsonObject) -> None:
        call_id, ids = block.get("tool_use_id"), [each for each, _ in self._open]
        if call_id not in ids:
            raise BadRequest(f"No tool call comes before the tool result {call_id}.")
        _, made = self._open.pop(ids.index(call_id))
        result = _result_text(block.get("content"))
        self.steps.append(Step(made.tool, made.args, result, bool(block.get("is_error"))))


def _result_text(content: Any) -> str:
    """Some frameworks pass on an MCP text block as JSON, and not just its text."""
    text = content_text(content)
    inner = parse(text)
    blocks = as_objects(inner if isinstance(inner, list) else [inner])
    wrapped = blocks and all(block.get("type") == "text" and "text" in block for block in blocks)
    return content_text(blocks) if wrapped else text


def _tool(tool: JsonObject) -> tuple[str, JsonObject]:
    fields = as_object(tool.get("function")) or tool
    schema = fields.get("input_schema") or fields.get("parameters")
    return as_text(fields.get("name") or fields.get("type")), as_object(schema)
