"""Values as programs print them: JSON, Python's `repr` and `str`, and Node's `console.log`."""

import json
import re
from collections.abc import Iterator
from typing import Any

_MAX_VALUES = 40
_START = re.compile(r"\{|\b[A-Z]\w*\((?=\s*\w+=)|^(?!(?:level|lvl|ts|time)=)(?=\w+=)", re.MULTILINE)
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`[^`]*`"""
_TOKEN = re.compile(
    rf"""[\s,]*(?:(?P<key>{_STRING}|\w+)\s*[:=]\s*)?
    (?: (?P<text>(?:{_STRING})(?:\s*\+\s*(?:{_STRING}))*) | (?P<opens>[\w.]*\(|[{{\[])
      | (?P<closes>[)}}\]]) | <[\w.]+\.(?P<enum>\w+):\ [^<>\n]*> | (?P<atom>[\w.+:-]+) )""",
    re.VERBOSE,
)
_CONSTANTS = {"true": True, "false": False} | dict.fromkeys(
    ("none", "null", "undefined", "0", "0.0")
)


def printed_records(text: str) -> Iterator[tuple[int, int, object]]:
    """Where each record in `text` starts and ends, and its value."""
    position = 0
    for _ in range(_MAX_VALUES):
        if not (start := _START.search(text, position)):
            return
        at = start.start()
        # Pydantic prints a model as a line of `ok=True summary='It is sent.'`, with no brackets.
        line = "" if start[0] else text[at:].partition("\n")[0]
        fields, end = _record(f"({line})", 0) if re.search(_STRING, line) else _record(text, at)
        position = at + 1 if not fields else at + len(line) if line else end
        if fields:
            yield at, position, fields


def _record(text: str, at: int) -> tuple[dict[str, Any], int]:
    """The fields within the brackets that open at `at`, if it is all fields, and where they end."""
    opened: list[tuple[str, list[tuple[str, Any]]]] = []
    while (token := _TOKEN.match(text, at)) and (opened or (token["opens"] and not token["key"])):
        key, at = _unquoted(token["key"] or ""), token.end()
        value: Any
        if token["opens"]:
            opened.append((key, []))
            continue
        if token["closes"]:
            key, members = opened.pop()
            fields = {name: each for name, each in members if name}
            if not opened:
                return fields if len(fields) == len(members) else {}, at
            value = fields or [each for _, each in members]
        elif token["text"]:
            value = "".join(map(_unquoted, re.findall(_STRING, token["text"])))
        else:
            word = token["atom"] or token["enum"].lower()
            value = _CONSTANTS.get(word.lower(), word)
        opened[-1][1].append((key, value))
    return {}, at


def _unquoted(token: str) -> str:
    inner = token[1:-1] if token.startswith(("'", '"', "`")) else token
    return re.sub(r"\\(u[\da-f]{4}|.)", _unescaped, inner)


def _unescaped(found: re.Match[str]) -> str:
    return str(json.loads(f'"{found[0]}"')) if found[1] in "nt" or found[1][1:] else found[1]
