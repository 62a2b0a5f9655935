"""Values as programs print them: JSON, Python's `repr` and `str`, and Node's `console.log`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

_MAX_DEPTH = 12
_MAX_VALUES = 40
_START = re.compile(r"\{|\b[A-Z]\w*\((?=\s*\w+=)|^(?!(?:level|lvl|ts|time)=)(?=\w+=)", re.MULTILINE)
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`[^`]*`"""
_STRINGS = re.compile(rf"(?:{_STRING})(?:\s*\+\s*(?:{_STRING}))*")
_KEY = re.compile(rf"({_STRING}|\w+)\s*[:=]\s*")
_OPENING = re.compile(r"[\w.]*\(|[{\[]")
_ENUM = re.compile(r"<[\w.]+\.(\w+): [^<>\n]*>")
_ATOM = re.compile(r"[\w.+:-]+")
_GAP = re.compile(r"[\s,]*")
_ESCAPE = re.compile(r"\\(.)")
_CLOSING = {"(": ")", "{": "}", "[": "]"}
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None, "undefined": None}


def printed_records(text: str) -> Iterator[tuple[int, int, object]]:
    """Where each record in `text` starts and ends, and its value."""
    position = 0
    for _ in range(_MAX_VALUES):
        if not (start := _START.search(text, position)):
            return
        value, end = _record_at(text, start.start(), bare=not start[0])
        if isinstance(value, dict) and value:
            yield start.start(), end, value
            position = end
        else:
            position = start.start() + 1


def _record_at(text: str, start: int, *, bare: bool) -> tuple[object, int]:
    parser = _Parser(text, start)
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(text, start)
    with suppress(ValueError):
        value = parser.line_of_fields() if bare else parser.value(0)
        return value, parser.at
    return None, start


class _Parser:
    """Raises `ValueError` where the text is no value."""

    def __init__(self, text: str, at: int) -> None:
        self._text = text
        self.at = at

    def line_of_fields(self) -> dict[str, object]:
        """`ok=True summary='It is sent.'`, as Pydantic prints a model."""
        start, fields = self.at, {}
        while key := self._take(_KEY):
            fields[_unquoted(key[1])] = self.value(1)
            self.at += self._text.startswith(" ", self.at)
        ends_the_line = self._text[self.at : self.at + 1] in ("", "\n")
        if not ends_the_line or not _STRINGS.search(self._text, start, self.at):
            raise ValueError
        return fields

    def value(self, depth: int) -> object:
        if strings := self._take(_STRINGS):
            return "".join(map(_unquoted, re.findall(_STRING, strings[0])))
        if depth < _MAX_DEPTH and (opening := self._take(_OPENING)):
            return self._members(_CLOSING[opening[0][-1]], depth + 1)
        if enum := self._take(_ENUM):
            return enum[1].lower()
        if atom := self._take(_ATOM):
            return None if atom[0] in ("0", "0.0") else _CONSTANTS.get(atom[0].lower(), atom[0])
        raise ValueError

    def _members(self, closing: str, depth: int) -> object:
        fields, items = {}, []
        while self._take(_GAP) and not self._text.startswith(closing, self.at):
            if key := self._take(_KEY):
                fields[_unquoted(key[1])] = self.value(depth)
            elif closing == "}":
                raise ValueError
            else:
                items.append(self.value(depth))
        self.at += 1
        return fields or items

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self.at)
        self.at = found.end() if found else self.at
        return found


def _unquoted(token: str) -> str:
    if token[0] not in "'\"`":
        return token
    return _ESCAPE.sub(lambda found: {"n": "\n", "t": " "}.get(found[1], found[1]), token[1:-1])
