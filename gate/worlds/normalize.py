"""Taking clocks and random ids out of names and data, so that two runs of an agent compare."""

import json
import re
from typing import Any

from gate.core.record import JsonObject

_MASK = "{id}"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CLOCK = re.compile(
    r"\d{4}-?\d\d-?\d\d[T _-]\d\d[:-]?\d\d[:-]?\d\d(?:[.,-]\d{3,9})?(?:Z|[+-]\d\d:?\d\d)?"
    r"|(?<![a-z\d])(?<!\d\.)1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![a-z\d])",
    re.IGNORECASE,
)
_ISSUED_ID = re.compile(r"\b[a-z]+_\d+_[a-z0-9]{6}\b")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{8,}")
_HEX = re.compile(r"[0-9a-f]+", re.IGNORECASE)
_WORD_AND_NUMBER = re.compile(r"[A-Za-z]+\d{0,7}|\d{1,7}[A-Za-z]*")
_CLOCK_FIELD = re.compile(r"^(?:at|ts|time|timestamp)$|_at$|[a-z]At$")


def normalize_name(name: str) -> str:
    """A path or an address with `{id}` for each part that another run would spell differently.

    To mask too much only counts two actions as one kind, so a long number is masked as well.
    """
    name = _ISSUED_ID.sub(_MASK, _without_clocks_and_uuids(name))
    return _LONG_WORD.sub(lambda word: _MASK if _is_id(word[0]) else word[0], name)


def normalize_text(text: str) -> str:
    """Like `normalize_name`, but a number that is no clock stays: it may be an amount."""
    text = _without_clocks_and_uuids(text)
    return _LONG_WORD.sub(
        lambda word: _MASK if _is_id(word[0]) and not word[0].isdigit() else word[0], text
    )


def normalize_fields(fields: JsonObject) -> str:
    kept: dict[str, Any] = {
        name: _MASK if value and _CLOCK_FIELD.search(name) else value
        for name, value in fields.items()
    }
    return normalize_text(json.dumps(kept, sort_keys=True, ensure_ascii=False))


def _without_clocks_and_uuids(text: str) -> str:
    """UUIDs go first, since one can begin with what looks like the end of a clock."""
    return _CLOCK.sub(_MASK, _UUID.sub(_MASK, text))


def _is_id(word: str) -> bool:
    if _HEX.fullmatch(word):
        return True
    if not _WORD_AND_NUMBER.fullmatch(word):
        return True
    # Too many changes of case for camel case.
    return len(re.findall("[a-z][A-Z]|[A-Z]{2}[a-z]", word)) * 4 >= len(word)
