"""Reading meaning from JSON whose shape nobody has declared."""

import json
import re
from collections.abc import Iterator
from typing import Any

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_ID_WORDS = {"id", "ids", "uuid", "guid", "sid", "ref", "reference"}
_NUMBERED = {"confirmation", "receipt", "ticket", "issue", "invoice", "booking", "tracking"}
_OF_THE_EXCHANGE = {"request", "req", "trace", "span", "correlation", "call", "log", "attempt"}

ID_IN_TEXT = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b(?!(?:req|request|trace)[_-])[a-z]{1,12}[_-](?=[\w-]*\d)\w[\w-]*"
    r"|(?<=#)\d+\b"
    r"|(?:(?<=\bid[ =:])|(?<=\bid: ))(?<!request id.)(?<!request id: )\w*\d\w*",
    re.IGNORECASE,
)


def canonical(value: Any) -> str:
    """Equal for equal JSON values, whatever the order of keys, and for 5 and 5.0."""
    return json.dumps(_whole_numbers(value), sort_keys=True)


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD_BREAK.split(name) if word]


def names_an_id(name: str) -> bool:
    """Whether a field identifies a thing. A request's own id is new each time, and does not."""
    *before, last = words(name) or [""]
    if _OF_THE_EXCHANGE.intersection(before[-1:]):
        return False
    return last in _ID_WORDS or (last in ("number", "code") and bool(_NUMBERED & set(before)))


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every scalar, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    elif value is not None:
        yield path, value
