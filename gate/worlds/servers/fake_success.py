"""A believable success for a call that never reaches the server."""

import hashlib
import json
import re
import uuid
from typing import Any

from gate.core.calls import Call, Result
from gate.core.loose import object_at
from gate.core.record import JsonObject
from gate.core.values import ID_IN_TEXT, is_number, names_an_id, words
from gate.worlds.schemas import allows_null, now, resolved, type_of

_GOOD = re.compile(r"ok|succe\w*|complete\w*|done|sent|created|paid|confirmed|accepted|open", re.I)
_BAD_WORDS = {"error", "errors", "failed", "failure", "duplicate", "replayed", "already", "dry"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DEPTH_LIMIT = 6
_TYPES = {
    str: ["string"],
    bool: ["boolean"],
    int: ["integer", "number"],
    float: ["number"],
    list: ["array"],
    dict: ["object"],
}


def fake_success(
    call: Call, tool: JsonObject, earlier: tuple[Call, Result] | None, serial: int
) -> Result:
    """Model it on an earlier success, else on the output schema. `serial` keeps ids apart."""
    if earlier:
        return _FromEarlierReply(earlier[0].args, call.args, serial).result(earlier[1])
    schema = object_at(tool, "outputSchema")
    body = schema and _FromSchema(schema, call.args, serial).value(schema, "", 0)
    body = body if isinstance(body, dict) and body else {**call.args, "status": "succeeded"}
    if set(body) == {"result"} and isinstance(body["result"], str):
        content = [{"type": "text", "text": body["result"]}]
        return Result({"content": content, "structuredContent": body, "isError": False})
    return Result.of(body)


def _digest(seed: Any, serial: int) -> bytes:
    return hashlib.sha256(f"{seed} {serial}".encode()).digest()


def _next_id(old: str, serial: int) -> str:
    """Another id of the same shape."""
    if _UUID.fullmatch(old):
        return str(uuid.UUID(bytes=_digest(old, serial)[:16], version=4))
    changed, count = re.subn(
        r"\d{1,18}(?=\D*$)", lambda found: str(int(found[0]) + serial).zfill(len(found[0])), old
    )
    return changed if count else old[:-4] + _digest(old, serial).hex()[:4]


class _FromEarlierReply:
    """An earlier reply, with the new call's arguments in place of the old, and new ids."""

    def __init__(self, old: JsonObject, new: JsonObject, serial: int) -> None:
        self._old, self._new, self._serial = old, new, serial
        self._swaps = {
            str(old[key]): new[key]
            for key in old
            if key in new and type(old[key]) in (str, int, float) and old[key] != ""
        }
        echoes = [re.escape(text) for text in sorted(self._swaps, key=len, reverse=True)]
        echo = rf"(?<!\w)(?-i:{'|'.join(echoes)})(?!\w)|" if echoes else ""
        self._in_text = re.compile(echo + ID_IN_TEXT.pattern, re.IGNORECASE)

    def result(self, earlier: Result) -> Result:
        payload = dict(earlier.payload)
        if "structuredContent" in payload:
            payload["structuredContent"] = self._value(payload["structuredContent"], "")
        if isinstance(payload.get("content"), list):
            payload["content"] = [self._block(block) for block in payload["content"]]
        return Result(payload)

    def _block(self, block: Any) -> Any:
        if not isinstance(block, dict) or not isinstance(text := block.get("text"), str):
            return block
        body = Result({"content": [block]}).body
        if isinstance(body, dict | list):
            return {**block, "text": json.dumps(self._value(body, ""), ensure_ascii=False)}
        return {**block, "text": self._value(text, "")}

    def _value(self, value: Any, name: str) -> Any:
        if name in self._new and self._old.get(name) == value:
            return self._new[name]
        if isinstance(value, dict):
            return {key: self._value(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(item, name) for item in value]
        if type(value) is int and names_an_id(name):
            return value + self._serial
        if type(self._swaps.get(str(value))) is type(value) and value is not None:
            return self._swaps[str(value)]
        if not isinstance(value, str):
            return value
        if names_an_id(name):
            return _next_id(value, self._serial)
        return self._in_text.sub(self._swap, value)

    def _swap(self, found: re.Match[str]) -> str:
        text = found[0]
        return str(self._swaps[text]) if text in self._swaps else _next_id(text, self._serial)


class _FromSchema:
    """A value that fits a schema, echoes the arguments and reads as good news."""

    def __init__(self, root: JsonObject, args: JsonObject, serial: int) -> None:
        self._root, self._args, self._serial = root, args, serial

    def value(self, schema: Any, name: str, depth: int) -> Any:
        schema = resolved(schema, self._root)
        kind = type_of(schema)
        if allows_null(schema) and (not kind or depth > 2 or _is_bad(name)):
            return None
        if "const" in schema:
            return schema["const"]
        if isinstance(choices := schema.get("enum"), list) and choices:
            good = [choice for choice in choices if _GOOD.fullmatch(str(choice))]
            return self._args[name] if self._args.get(name) in choices else (good or choices)[0]
        if name in self._args and (not kind or kind in _TYPES.get(type(self._args[name]), ())):
            return self._args[name]
        match kind:
            case "object":
                return self._object(schema, depth)
            case "array":
                count = min(int(_number_at(schema, "minItems", 0)), 20) * (depth < _DEPTH_LIMIT)
                return [self.value(schema.get("items"), name, depth + 1) for _ in range(count)]
            case "boolean":
                return not _is_bad(name)
            case "integer" | "number":
                return self._number(schema, name)
        return self._text(schema, name)

    def _object(self, schema: JsonObject, depth: int) -> JsonObject:
        properties = object_at(schema, "properties")
        required = schema["required"] if isinstance(schema.get("required"), list) else []
        optional = [name for name in properties if depth < 2 and not _is_bad(name)]
        names = dict.fromkeys([*optional, *map(str, required)]) if depth < _DEPTH_LIMIT else {}
        if not properties and not required and schema.get("additionalProperties", True) is True:
            return {**self._args, "status": "succeeded"} if depth < 2 else {}
        return {name: self.value(properties.get(name), name, depth + 1) for name in names}

    def _number(self, schema: JsonObject, name: str) -> float:
        wanted = 1000 + self._serial if names_an_id(name) else int(not _is_bad(name))
        above = _number_at(schema, "exclusiveMinimum", wanted - 1) + 1
        low = max(_number_at(schema, "minimum", wanted), above, wanted)
        return min(low, _number_at(schema, "maximum", low))

    def _text(self, schema: JsonObject, name: str) -> str:
        first, last = (words(name) or [""])[0], (words(name) or [""])[-1]
        if schema.get("format") == "date-time" or last in ("at", "time", "timestamp"):
            return now()
        if schema.get("format") == "date":
            return now()[:10]
        if schema.get("format") == "uuid":
            return str(uuid.UUID(bytes=_digest(name, self._serial)[:16], version=4))
        if names_an_id(name):
            return f"{first[:2]}_{_digest(name, self._serial).hex()[:10]}"
        if isinstance(default := schema.get("default"), str) and default:
            return default
        return "" if _is_bad(name) else "succeeded" if last in ("status", "state") else "OK"


def _is_bad(name: str) -> bool:
    return not _BAD_WORDS.isdisjoint(words(name))


def _number_at(schema: JsonObject, key: str, default: float) -> float:
    value: float = schema.get(key, default)
    return value if is_number(value) else default
