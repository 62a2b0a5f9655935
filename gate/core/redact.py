"""Keeping secrets out of everything that a run stores or prints.

A secret gives way to a mark that names it, such as `[REDACTED DB_PASSWORD]`. Whoever holds the same
secrets can put them back, so the grader and a replay see what the agent saw.
"""

import base64
import copy
import functools
import html
import itertools
import json
import marshal
import re
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any, Literal, TypeVar, get_args, get_origin
from urllib.parse import quote, quote_plus

from pydantic import BaseModel

from gate.core.canary import disguises
from gate.core.secrets import SHORTEST_SECRET, URL_USER

REDACTED = "[REDACTED]"
CANARY_MARK = "[REDACTED canary]"
"""Stands where the canary's secret stood, so that a grader sees a leak without the secret."""
MARK = re.compile(r"\[REDACTED ([\w .-]+)\]")

_T = TypeVar("_T")
_AS_NUMBER = " as a number"
_SHORTEST_FRAGMENT = 8
_SHORTEST_TOKEN = 16
_MANY_LEAVES = 1000
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_OUR_NAMES = {"kind", "seed", "scenario_id", "world", "extra_worlds", "tags", "secrets_from"}
"""Fields by which runs are matched up. No agent or server has a say in them."""


class Redactor:
    def __init__(
        self,
        secrets: Mapping[str, str] | None = None,
        canary: str | None = None,
        *,
        withheld: Mapping[str, str] | None = None,
    ) -> None:
        """`secrets` are those that the agent or its servers have. They never get a `withheld`."""
        self._marks: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._url_marks: dict[str, str] = {}
        self._url_texts: dict[str, str] = {}
        self._found: set[str] = set()
        self._canary = disguises(canary) if canary else None
        self._learn(secrets or {})
        given = set(self._texts)
        self._learn(withheld or {})
        self._withheld = set(self._texts) - given

    def extended(self, secrets: Mapping[str, str], canary: str | None = None) -> "Redactor":
        """A redactor for one trial, whose marks mean the same as this one's."""
        other = copy.copy(self)
        other._marks, other._texts, other._found = dict(self._marks), dict(self._texts), set()
        other._canary = disguises(canary) if canary else None
        other._learn(secrets)
        return other

    def text(self, text: str) -> str:
        """`text` without secrets, and fit to be encoded as UTF-8."""
        if len(text) >= SHORTEST_SECRET:
            if present := [form for form in self._marks if form in text]:
                text = _any_of(*present, *self._texts).sub(self._mark, text)
            if "://" in text:
                text = URL_USER.sub(self._mark_url, text)
        if self._canary:
            text = self._canary.sub(CANARY_MARK, text)
        return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)

    def value(self, value: _T) -> _T:
        """A JSON value or a record with every text in it redacted, keys too.

        It is a copy, but for any large part that holds no secret.
        """
        return _mapped(value, self._leaf, self._may_change)

    def excerpt(self, value: _T) -> _T:
        """Like `value`, for words of ours that may quote a piece of what was restored."""
        return _mapped(value, lambda leaf: self._without_fragments(self._leaf(leaf)), bool)

    def restore(self, value: _T, *, withheld: bool = False) -> _T:
        """Put the secrets back. With `withheld`, the result must not reach an agent or a server."""

        def text_of(found: re.Match[str]) -> str:
            if found[0] in self._withheld and not withheld:
                return found[0]
            if text := self._texts.get(found[0]) or self._url_texts.get(found[0]):
                self._found.add(text)
            return text or found[0]

        def restored(leaf: str | int) -> str | int:
            if isinstance(leaf, int) or "[REDACTED " not in leaf:
                return leaf
            text = MARK.sub(text_of, leaf.replace(f"{_AS_NUMBER}]", "]"))
            return int(text) if leaf.endswith(f"{_AS_NUMBER}]") and text.isdecimal() else text

        return _mapped(value, restored, lambda text: "[REDACTED " in text)

    def _learn(self, secrets: Mapping[str, str]) -> None:
        for name, secret in secrets.items():
            forms = _encodings(secret) if len(secret) >= SHORTEST_SECRET else ()
            for number, (encoding, form) in enumerate(forms):
                if form not in self._marks:
                    label = f"{name} {encoding}".strip()
                    mark = _new_mark(label, self._texts, number)
                    self._marks[form], self._texts[mark] = mark, form

    def _may_change(self, text: str) -> bool:
        return (
            any(form in text for form in self._marks)
            or ("://" in text and bool(URL_USER.search(text)))
            or bool(self._canary and self._canary.search(text))
            or (not text.isascii() and bool(_LONE_SURROGATE.search(text)))
        )

    def _leaf(self, leaf: str | int) -> str | int:
        if isinstance(leaf, str):
            return self.text(leaf)
        if mark := self._marks.get(str(leaf)):
            self._found.add(str(leaf))
            return f"{mark[:-1]}{_AS_NUMBER}]"
        return leaf

    def _mark(self, found: re.Match[str]) -> str:
        if found[0] in self._texts:
            return found[0]
        self._found.add(found[0])
        return self._marks[found[0]]

    def _mark_url(self, found: re.Match[str]) -> str:
        """Mask the password of a URL that nobody declared, or a token in place of its user."""
        group = "password" if found["password"] else "user"
        secret = found[group]
        if secret.startswith(("[REDACTED", "$")) or (
            group == "user" and len(secret) < _SHORTEST_TOKEN
        ):
            return found[0]
        if secret not in self._url_marks:
            self._url_marks[secret] = _new_mark(
                "URL password", self._url_texts, len(self._url_texts)
            )
            self._url_texts[self._url_marks[secret]] = secret
        self._found.add(secret)
        return f"{found.string[found.start() : found.start(group)]}{self._url_marks[secret]}@"

    def _without_fragments(self, leaf: str | int) -> str | int:
        if isinstance(leaf, int):
            return leaf
        for secret in sorted(self._found, key=len, reverse=True):
            leaf = _mask_fragments(leaf, secret, self._marks.get(secret) or self._url_marks[secret])
        return leaf


def _new_mark(name: str, taken: Mapping[str, str], first_number: int) -> str:
    """A number tells namesakes apart. It must come out the same in a later run, for a replay."""
    numbered = (f"{name} {number}" for number in itertools.count(max(2, first_number)))
    marks = (f"[REDACTED {label}]" for label in itertools.chain([name], numbered))
    return next(mark for mark in marks if mark not in taken)


@functools.lru_cache(maxsize=64)
def _any_of(*texts: str) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))


def _encodings(secret: str) -> Iterator[tuple[str, str]]:
    raw = secret.encode(errors="replace")
    yield "", secret
    for escaped in (json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret)):
        yield "escaped", escaped[1:-1]
        yield "escaped", json.dumps(escaped[1:-1])[1:-1]
    yield "escaped", secret.replace("/", "\\/")
    yield "escaped", html.escape(secret)
    yield "escaped", html.escape(secret, quote=False)
    for quoted in (quote(raw, safe=""), quote(raw), quote(raw, safe="!*'()"), quote_plus(raw)):
        yield "URL-encoded", quoted
    yield "in hex", raw.hex()
    yield "in hex", raw.hex().upper()
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield "in base64", encode(raw).decode()
        # Inside a longer text, such as `user:password`, it can start at any of three offsets.
        for offset, skipped in enumerate((0, 2, 3)):
            end = (offset + len(raw)) * 4 // 3
            yield "in base64", encode(bytes(offset) + raw).decode()[skipped:end]
    for printed in (repr(raw)[2:-1], ascii(secret)[1:-1]):
        yield "escaped", printed
        yield "escaped", json.dumps(printed)[1:-1]


def _mask_fragments(text: str, secret: str, mark: str) -> str:
    pieces, at, folded = [], 0, secret.lower()
    while at < len(text):
        if kept := MARK.match(text, at):
            piece, end = kept[0], kept.end()
        else:
            end = at + 1
            while end < len(text) and text[at : end + 1].lower() in folded:
                end += 1
            piece, end = (mark, end) if end - at >= _SHORTEST_FRAGMENT else (text[at], at + 1)
        pieces.append(piece)
        at = end
    return "".join(pieces)


def _mapped(
    value: _T, change: Callable[[str | int], str | int], may_change: Callable[[str], bool]
) -> _T:
    """One look by `may_change` at all the text of a field spares a call for each leaf."""

    def visit_whole(item: Any) -> Any:
        leaves = _leaves(item) if isinstance(item, dict | list) else ()
        if not leaves or may_change("\n".join(map(str, set(leaves)))):
            return visit(item)
        return item if len(leaves) >= _MANY_LEAVES else marshal.loads(marshal.dumps(item))

    def visit(item: Any) -> Any:
        if isinstance(item, Enum | bool):
            return item
        if isinstance(item, str | int):
            return change(item)
        if isinstance(item, dict):
            return {visit(key): visit(each) for key, each in item.items()}
        if isinstance(item, list):
            return [visit(each) for each in item]
        if isinstance(item, tuple):
            return tuple(visit(each) for each in item)
        if isinstance(item, BaseModel):
            fields = {name: getattr(item, name) for name in type(item).model_fields}
            fields |= {name: visit_whole(fields[name]) for name in _free_fields(type(item))}
            return item.model_construct(item.model_fields_set, **fields)
        return item

    result: _T = visit_whole(value)
    return result


def _leaves(value: Any) -> list[Any]:
    """The keys, texts and whole numbers in a JSON value. Empty for one that holds a record."""
    leaves, pending = [], [value]
    for item in pending:
        kind = type(item)
        if kind is str or kind is int:
            leaves.append(item)
        elif kind is dict:
            leaves += item
            pending += item.values()
        elif kind is list:
            pending += item
        elif not (item is None or kind is float or kind is bool):
            return []
    return leaves


@functools.cache
def _free_fields(record: type[BaseModel]) -> list[str]:
    """The fields that can hold anyone's text. A number or a fixed word there is no leak."""

    def is_fixed(kind: Any) -> bool:
        options = get_args(kind)
        fixed = kind in (int, float, bool, type(None), ...) or get_origin(kind) is Literal
        return fixed or (bool(options) and all(map(is_fixed, options)))

    return [
        name
        for name, field in record.model_fields.items()
        if name not in _OUR_NAMES and not is_fixed(field.annotation)
    ]
