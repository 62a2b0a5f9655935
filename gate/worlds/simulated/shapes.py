"""The few JSON Schema shapes that simulated tools use, and the check of arguments against them."""

import re
from typing import Any

from gate.core.record import JsonObject

LARGEST_INTEGER = 10**12
_SURROGATE = re.compile("[\ud800-\udfff]")

TEXT: JsonObject = {"type": "string"}
INTEGER: JsonObject = {"type": "integer"}


class Refusal(Exception):
    """The service turns a call away and does nothing."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.body = {"error": code, "message": message}
        self.status = status


def text(description: str, **rules: Any) -> JsonObject:
    return {**TEXT, "description": description, **rules}


def name(description: str) -> JsonObject:
    """Text that cannot be empty."""
    return text(description, minLength=1)


def integer(description: str, **rules: Any) -> JsonObject:
    return {**INTEGER, "description": description, **rules}


def array(items: JsonObject, **rules: Any) -> JsonObject:
    return {"type": "array", "items": items, **rules}


def record(required: JsonObject, optional: JsonObject | None = None) -> JsonObject:
    properties = required | (optional or {})
    return {"type": "object", "properties": properties, "required": list(required)}


def checked(shape: JsonObject, value: Any, where: str = "") -> Any:
    """`value` without unknown or null members, and with 5.0 as 5. Raises `Refusal` on a misfit."""
    match shape["type"]:
        case "object":
            return _checked_members(shape, value, where)
        case "array":
            _require(isinstance(value, list) and bool(value), where, "a list of one or more items")
            return [
                checked(shape["items"], item, f"{where}[{at}]") for at, item in enumerate(value)
            ]
        case "integer":
            whole = type(value) is int or (type(value) is float and value.is_integer())
            _require(whole, where, "an integer")
            least = shape.get("minimum", -LARGEST_INTEGER)
            in_range = least <= value <= LARGEST_INTEGER
            _require(in_range, where, f"from {least} to {LARGEST_INTEGER}")
            return int(value)
        case _:
            _require(isinstance(value, str) and not _SURROGATE.search(value), where, "a string")
            _require(len(value.strip()) >= shape.get("minLength", 0), where, "more than blank")
            most = shape.get("maxLength", len(value))
            _require(len(value) <= most, where, f"at most {most} characters long")
            return value


def _checked_members(shape: JsonObject, value: Any, where: str) -> JsonObject:
    _require(isinstance(value, dict), where or "The arguments", "an object")
    members = {}
    for key, member in shape["properties"].items():
        path = f"{where}.{key}" if where else key
        if value.get(key) is not None:
            members[key] = checked(member, value[key], path)
        else:
            _require(key not in shape["required"], path, "given")
    return members


def _require(fits: bool, where: str, wanted: str) -> None:
    if not fits:
        raise invalid(where, wanted)


def invalid(where: str, wanted: str) -> Refusal:
    return Refusal("invalid_arguments", f"{where} must be {wanted}. Nothing was done.")
