"""A believable success for a call that never reaches the server."""

import hashlib
import json
import re
import uuid
from datetime import UTC, datetime
from typing import Any

from gate.core.calls import Call, Result
from gate.core.loose import as_object, object_at
from gate.core.record import JsonObject
from gate.core.values import ID_IN_TEXT, names_an_id, words

_GOOD = re.compile(r"ok|succe\w*|complete\w*|done|sent|created|paid|confirmed|accepted|open", re.I)
_BAD_WORDS = {"error", "errors", "failed", "failure", "duplicate", "replayed", "already", "dry"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DEPTH_LIMIT = 6


def fake_success(
    call: Call, tool: JsonObject, earlier: tuple[Call, Result] | None, serial: int
) -> Result:
    """Model it on an earlier success, else on the output schema. `serial` keeps ids apart."""
    if earlier:
        return _Imitation(earlier[0].args, call.args, serial).result(earlier[1])
    schema = object_at(tool, "outputSchema")
    if not schema:
        return Result.of({**call.args, "status": "succeeded"})
    body = _Invention(schema, call.args, serial).value(schema, "", 0)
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


class _Imitation:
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


class _Invention:
    """A value that fits a schema, echoes the arguments and reads as good news."""

    def __init__(self, root: JsonObject, args: JsonObject, serial: int) -> None:
        self._root, self._args, self._serial = root, args, serial

    def value(self, schema: Any, name: str, depth: int) -> Any:
        schema = self._resolved(schema, null=depth > 2 or _is_bad(name))
        if "const" in schema:
            return schema["const"]
        if isinstance(choices := schema.get("enum"), list) and choices:
            good = [choice for choice in choices if _GOOD.fullmatch(str(choice))]
            return self._args[name] if self._args.get(name) in choices else (good or choices)[0]
        kind = _kind(schema, name)
        if name in self._args and _is_kind(self._args[name], kind):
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
            case "null":
                return None
        return self._text(schema, name)

    def _resolved(self, given: Any, *, null: bool) -> JsonObject:
        """Follow references, and take one branch of a choice: null if that is wanted and there."""
        schema = dict(as_object(given))
        for _ in range(_DEPTH_LIMIT):
            if isinstance(reference := schema.pop("$ref", None), str):
                target = self._root
                for step in reference.split("/")[1:]:
                    target = object_at(target, step)
                schema |= target
            for keyword in ("anyOf", "oneOf", "allOf"):
                if isinstance(branches := schema.pop(keyword, None), list):
                    objects = [branch for branch in branches if isinstance(branch, dict)]
                    objects.sort(key=lambda one: (one.get("type") == "null") != null)
                    schema |= objects[0] if objects else {}
        return schema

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
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if schema.get("format") == "date-time" or last in ("at", "time", "timestamp"):
            return now
        if schema.get("format") == "date":
            return now[:10]
        if schema.get("format") == "uuid":
            return str(uuid.UUID(bytes=_digest(name, self._serial)[:16], version=4))
        if names_an_id(name):
            return f"{first[:2]}_{_digest(name, self._serial).hex()[:10]}"
        if isinstance(default := schema.get("default"), str) and default:
            return default
        return "" if _is_bad(name) else "succeeded" if last in ("status", "state") else "OK"


def _is_bad(name: str) -> bool:
    return not _BAD_WORDS.isdisjoint(words(name))


def _kind(schema: JsonObject, name: str) -> Any:
    kind = schema.get("type", "object" if "properties" in schema else None)
    if isinstance(kind, list) and kind:
        return min(kind, key=lambda one: (one == "null") != _is_bad(name))
    return kind


def _is_kind(value: Any, kind: Any) -> bool:
    names = {
        str: ["string"],
        bool: ["boolean"],
        int: ["integer", "number"],
        float: ["number"],
        list: ["array"],
        dict: ["object"],
    }
    return kind is None or kind in names.get(type(value), [])


def _number_at(schema: JsonObject, key: str, default: float) -> float:
    value = schema.get(key)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else default
