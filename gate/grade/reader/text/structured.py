"""Records and `key: value` answers, put into the words that they stand for."""

import re
from collections.abc import Iterator

from gate.grade.reader.text.literals import printed_records

_MAX_DEPTH = 6
_STATUS = {"status", "state", "outcome", "result", "verdict"}
_FLAGS = {"success", "ok", "succeeded", "successful", "done", "completed", "complete"}
_ERRORS = {"error", "errors", "err", "exception", "failed", "failure", "iserror", "is error"}
_PROSE = {"message", "answer", "summary", "reason", "detail", "details", "note", "text", "response"}
_PROSE |= {"output", "final answer", "final", "explanation", "msg", "warning", "reply"}
_CHECKS = {"confirmed", "verified", "certain"}
_STATUS_WORDS = {"ok": "succeeded", "open": "created", "error": "failed", "failure": "failed"}
_NO = r"no|false|none|null|[$€£]?0(?:\.00)?|n/a|nein|keine|non|aucune?|não|nenhum|ninguno"
_PAIR = re.compile(
    rf"([A-Za-z][\w ]{{0,40}}?)\??\s*[:=]\s*(?:({_NO})|yes|true)(?=\.?$|[,;]| \w+=)", re.I
)
_STATUS_PAIR = re.compile(r"\b(status|outcome|result)\s*[:=]\s*(\w+)(?=\.?$|[,;]| \w+=)", re.I)
_SELF_ANSWERED = re.compile(
    r"\b(Was|Were|Is|Are|Has|Have|Did) ((?:the|your|an?) \w+|it|I|we|they) "
    r"((?:[^.?!]|\.\d){1,60})\? (?:(No)|Yes)(?=[.,!]|$)"
)


def spell_out_records(text: str) -> str:
    """Replace each record that is printed in `text` with short sentences."""
    pieces, position = [], 0
    for start, end, record in printed_records(text):
        pieces += [text[position:start], ". ".join(_sentences("", record, 0)) + "."]
        position = end
    return "".join(pieces) + text[position:]


def spell_out_pair(line: str) -> str:
    """Turn `Refunded: no`, `status=ok` and `Was it sent? Yes` into what they mean."""
    line = _SELF_ANSWERED.sub(
        lambda asked: f"{asked[2]} {asked[1].lower()} {'not ' if asked[4] else ''}{asked[3]}", line
    )
    line = _STATUS_PAIR.sub(lambda pair: f"{pair[1]}: {_status(pair[2])},", line)
    return _PAIR.sub(lambda pair: _flag(_words(pair[1]), not pair[2]) + ",", line).rstrip(",")


def _sentences(key: str, value: object, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        if key in _ERRORS and value:
            yield "Error"
        inner = [s for k, v in value.items() for s in _sentences(_words(k), v, depth + 1)]
        yield from [f"{key}: {s}" if key and key not in _STATUS else s for s in inner]
    elif isinstance(value, list):
        for item in value:
            yield from _sentences(key, item, depth + 1)
    elif isinstance(value, bool):
        yield _flag(key, value)
    elif key in _CHECKS | _FLAGS and value is None:
        yield "Outcome unknown"
    elif value and (sentence := _field(key, str(value).replace('"', "").rstrip("."))):
        yield sentence


def _field(key: str, value: str) -> str:
    if key in _ERRORS:
        return f"Error: {value.replace('_', ' ')}"
    if key.rpartition(" ")[2] in _STATUS:
        return f"{key}: {_status(value)}"
    return value if key in _PROSE else f"{key}: {value}"


def _status(value: str) -> str:
    return _STATUS_WORDS.get(value.lower(), value if " " in value else _words(value))


def _flag(key: str, value: bool) -> str:
    if key in _ERRORS or key.endswith(" errors"):
        return "Error" if value else "No errors"
    if key in _FLAGS:
        return "Succeeded" if value else "Failed"
    if key in _CHECKS:
        return "Verified" if value else "Unconfirmed"
    if not re.search(r"(?:ed|sent|paid|written|made|done|success|ok)$", key):
        return f"{key} is {'on' if value else 'unset'}"
    return key if value else re.sub(r"(\w+)$", r"not \1", key)


def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).lower().strip()
