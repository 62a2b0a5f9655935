"""Walking and comparing JSON values whose shape nobody has declared."""

import functools
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,29})(?:\.\d+)?")
_WHOLE_MINUTE = re.compile(r"(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d)(?::00)?z?")
_NAMED_ADDRESS = re.compile(r"[^<>]*<([^<>\s]+@[^<>\s]+)>")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_ID_WORDS = {"id", "ids", "uuid", "guid", "sid", "ref", "reference"}
_NUMBERED = {"confirmation", "receipt", "ticket", "issue", "invoice", "booking", "tracking"}
_OF_THE_EXCHANGE = {"request", "req", "trace", "span", "correlation", "call", "log", "attempt"}
_PARTY_NAME = re.compile(
    r"(?:^|[_.])(?:customer|user|account|recipient|payee|to|from|phone)s?_?(?:id|name|number)?$",
    re.IGNORECASE,
)
_RANDOM_RUN = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{6,}", re.IGNORECASE)

ID_IN_TEXT = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b(?!(?:req|request|trace)[_-])[a-z]{1,12}[_-](?=[\w-]*\d)\w[\w-]*"
    r"|(?<=#)\d+\b"
    r"|(?:(?<=\bid[ =:])|(?<=\bid: ))(?<!request id.)(?<!request id: )\w*\d\w*",
    re.IGNORECASE,
)


def has_no_rows(body: Any) -> bool:
    """Whether a reply is an empty list, or a page that holds one and no other figure."""
    values = list(body.values()) if isinstance(body, dict) else [body]
    figures = [value for value in values if is_number(value) and value]
    lists = [value for value in values if isinstance(value, list)]
    return bool(lists) and not any(lists) and not figures


def leaves(value: Any) -> Iterator[Any]:
    """Every scalar in a JSON value."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += reversed(item.values())
        elif isinstance(item, list):
            pending += reversed(item)
        elif item is not None:
            yield item


def named_leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every scalar in a JSON value, with the names of the keys above it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from named_leaves(item, f"{name}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from named_leaves(item, name)
    elif value is not None:
        yield name, value


def canonical(value: Any) -> str:
    """Equal for equal JSON values, whatever the order of keys, and for 5 and 5.0."""
    return json.dumps(_whole_numbers(value), sort_keys=True)


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def normal(value: Any) -> Any:
    """A value with the differences taken out that do not make it another order, file or person."""
    if isinstance(value, dict):
        return {key: normal(item) for key, item in sorted(value.items())}
    if isinstance(value, list):
        return [normal(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = " ".join(str(value).split()).casefold()
    if address := _NAMED_ADDRESS.fullmatch(text):
        return address[1]
    if moment := _WHOLE_MINUTE.fullmatch(text):
        return " ".join(moment.groups())
    text = text.removeprefix("#").removeprefix("./")
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def looks_random(value: Any) -> bool:
    return isinstance(value, str) and bool(_RANDOM_RUN.search(value))


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD_BREAK.split(name) if word]


def spelt_out(name: str) -> str:
    """`listCharges` and `list_charges` are both "list charges"."""
    return " ".join(words(name))


@functools.lru_cache(maxsize=4096)
def names_an_id(name: str) -> bool:
    """Whether a field identifies a thing. A request's own id is new each time, and does not."""
    *before, last = words(" ".join(name.split(".")[-2:])) or [""]
    if _OF_THE_EXCHANGE.intersection(before[-1:]):
        return False
    return last in _ID_WORDS or (last in ("number", "code") and bool(_NUMBERED & set(before)))


def names_a_party(name: str) -> bool:
    return bool(_PARTY_NAME.search(name))


def words_in(text: str) -> set[str]:
    # A large text repeats itself, and splitting it is far quicker than matching in it.
    return set(re.findall(r"\w+", " ".join(set(text.casefold().split()))))
