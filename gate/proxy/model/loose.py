"""Reading JSON whose shape nobody has checked. What is of the wrong type reads as empty."""

import json
from typing import Any

from gate.core.record import JsonObject


def parse(text: str | bytes) -> Any:
    """The value in `text`, or None when it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def as_object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: Any) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def content_text(content: Any) -> str:
    """The words of a message's content, which is a string or a list of parts in every API."""
    if isinstance(content, str):
        return content
    return "".join(
        as_text(part.get("text")) or as_text(part.get("refusal")) for part in as_objects(content)
    )
