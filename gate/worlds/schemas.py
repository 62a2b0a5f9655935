"""Reading a JSON Schema, in order to make up a value that fits it."""

from datetime import UTC, datetime
from typing import Any

from gate.core.loose import as_object, as_objects, object_at
from gate.core.record import JsonObject

_MOST_REFERENCES = 20


def resolved(schema: Any, document: JsonObject, depth: int = 0) -> JsonObject:
    """With its `$ref` followed, its `allOf` merged and the first of its alternatives taken.

    A null alternative goes into `type`. A `$ref` into another file reads as "any value".
    """
    schema = as_object(schema) if depth < _MOST_REFERENCES else {}
    if isinstance(ref := schema.get("$ref"), str):
        target = document if ref.startswith("#") else {}
        for step in ref.split("/")[1:]:
            target = object_at(target, step.replace("~1", "/").replace("~0", "~"))
        return resolved(target, document, depth + 1)
    choices = as_objects(schema.get("oneOf") or schema.get("anyOf"))
    others = [one for one in choices if one.get("type") != "null"]
    for part in [*as_objects(schema.get("allOf")), *others[:1]]:
        part = resolved(part, document, depth + 1)
        properties = object_at(part, "properties") | object_at(schema, "properties")
        schema = part | schema | ({"properties": properties} if properties else {})
    whole = {key: schema[key] for key in schema if key not in ("allOf", "anyOf", "oneOf")}
    return whole if others == choices else whole | {"type": [*listed(whole.get("type")), "null"]}


def type_of(schema: JsonObject) -> str:
    """The first that is not null. Empty when it has none."""
    kinds = [one for one in listed(schema.get("type")) if one != "null"]
    kinds += ["object"] * ("properties" in schema) + ["array"] * ("items" in schema)
    return str(kinds[0]).lower() if kinds else ""


def allows_null(schema: JsonObject) -> bool:
    return "null" in listed(schema.get("type"))


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def now() -> str:
    """In the format `date-time`."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
