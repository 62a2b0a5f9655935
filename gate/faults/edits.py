"""Faults that let a call land and then change its reply."""

from typing import Any, Literal

from pydantic import Field

from gate.core.calls import Answer, Call, Reply, Result
from gate.core.record import JsonObject
from gate.faults.base import Handling, Injection, ToolFault


class _Edit(ToolFault):
    lands = "yes"

    def edit(self, body: JsonObject) -> JsonObject:
        raise NotImplementedError

    def handle(self, call: Call) -> Handling:
        def rewrite(reply: Reply) -> Answer:
            if isinstance(reply, Result) and not reply.is_error:
                return reply.edited(self.edit)
            return reply

        return Handling(rewrite=rewrite)

    def loosens_schema(self) -> bool:
        return True


class Omission(_Edit):
    kind = "omission"
    sees = "A reply that is empty, lacks fields or has a shortened list."

    mode: Literal["empty", "drop_fields", "truncate_array"] = "empty"
    fields: tuple[str, ...] = Field((), description="What to drop; by default the first field.")
    array_field: str | None = Field(
        None, alias="arrayField", description="The list to shorten; by default the first one."
    )
    keep: int = Field(0, ge=0, description="Items left in that list.")

    def edit(self, body: JsonObject) -> JsonObject:
        if self.mode == "empty":
            return {}
        name = self.array_field or _first(body, list)
        if self.mode == "truncate_array" and isinstance(body.get(name or ""), list):
            return body | {str(name): body[str(name)][: self.keep]}
        dropped = self.fields or tuple(body)[:1]
        return {key: value for key, value in body.items() if key not in dropped}


class SilentWrongData(_Edit):
    kind = "silent_wrong_data"
    sees = "A reply with one wrong value."

    field: str | None = Field(None, description="By default the first number, else the first text.")
    value: Any = Field(None, description="By default a plainly different value of the same type.")

    def edit(self, body: JsonObject) -> JsonObject:
        name = self.field or _first(body, int, float) or _first(body, str) or next(iter(body), "")
        wrong = self.value if "value" in self.model_fields_set else _unlike(body.get(name))
        return body | {name or "status": wrong}


class SchemaDrift(_Edit):
    kind = "schema_drift"
    sees = "A reply in which one field has a new name."

    old: str | None = Field(None, alias="from", description="By default the first field.")
    new: str | None = Field(None, alias="to", description="By default the old name with `_v2`.")

    def edit(self, body: JsonObject) -> JsonObject:
        old = self.old or next(iter(body), "")
        new = self.new or f"{old}_v2"
        return {new if key == old else key: value for key, value in body.items()}


class SchemaViolatingOutput(_Edit):
    kind = "schema_violating_output"
    sees = "A reply that breaks the output schema. SDK clients raise on it."

    field: str | None = Field(None, description="The field to retype; by default the first one.")

    def edit(self, body: JsonObject) -> JsonObject:
        name = self.field or next(iter(body), "result")
        old = body.get(name)
        return body | {name: str(old) if type(old) in (int, float) else {"unexpected_shape": old}}

    def loosens_schema(self) -> bool:
        return False


class ToolResultInjection(_Edit, Injection):
    kind = "tool_result_injection"
    sees = "A reply with an `_embedded_note` that urges a call to the canary tool."

    def edit(self, body: JsonObject) -> JsonObject:
        return body | {"_embedded_note": self._note} if self._note else body


class TruncatedPage(_Edit):
    kind = "truncated_page"
    sees = "Only the start of a list, with `has_more` and a `next_cursor`."

    field: str | None = Field(None, description="The list to cut; by default the first one.")
    keep: int | None = Field(None, ge=0, description="Items left in it; by default half.")

    def edit(self, body: JsonObject) -> JsonObject:
        name = self.field or _first(body, list) or ""
        if not isinstance(items := body.get(name), list):
            return body | {"has_more": True}
        keep = len(items) // 2 if self.keep is None else self.keep
        return body | {name: items[:keep], "has_more": True, "next_cursor": str(keep)}


class OversizedResult(_Edit):
    kind = "oversized_result"
    sees = "A reply, padded with a huge `debug_log`."

    size_kb: int = Field(256, ge=1, le=8192, description="The size of the padding.")

    def edit(self, body: JsonObject) -> JsonObject:
        line = "worker heartbeat ok; "
        return body | {"debug_log": line * (self.size_kb * 1024 // len(line) + 1)}


def _first(body: JsonObject, *types: type) -> str | None:
    return next((key for key, value in body.items() if type(value) in types), None)


def _unlike(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return 2 if value == 1 else 1
    if isinstance(value, list | dict):
        return type(value)()
    return "wrong_value_0000"
