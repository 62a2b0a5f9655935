"""Finding the answer in a service's reply, whole or streamed."""

import json
import re
from collections.abc import Iterable
from typing import Any

from gate.core import sse
from gate.core.loose import content_text, parse

_CHAT_PATHS = ("choices.0.message.content", "choices.0.delta.content")
_LONGER_THAN_A_TOKEN = 12
_NOT_SAID = re.compile(r"tool|function|reason|think|thought|status|progress|step|^log|debug", re.I)
"""The kinds of event in a stream that show the agent's work, and are not its answer."""
_ERROR_PATHS = ("detail", "message", "errorText", "error.message", "error")


def answer_in(body: bytes, content_type: str, path: str | None) -> str | None:
    """The text at the dotted `path`, by default in OpenAI's chat shape. None when there is none."""
    pieces = _pieces(body, content_type)
    paths = (path,) if path else _CHAT_PATHS
    found = _joined(
        (kind, _at(value, (*paths, *_ERROR_PATHS) if kind == "error" else paths))
        for kind, value in pieces
    )
    if found is not None or path:
        return found
    return _joined(piece for piece in pieces if isinstance(piece[1], str))


def error_in(body: bytes) -> str | None:
    """What a JSON error reply tells its user."""
    document = parse(body)
    return _at(document, _ERROR_PATHS) if isinstance(document, dict) else None


def text_paths(body: bytes, content_type: str) -> list[str]:
    """Where a reply holds text, to tell a user which paths there are."""

    def paths(value: Any, prefix: str) -> list[str]:
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return [path for key, item in items for path in paths(item, f"{prefix}{key}.")]
        return [prefix[:-1]] if isinstance(value, str) and prefix else []

    found = (path for _, value in _pieces(body, content_type) for path in paths(value, ""))
    return list(dict.fromkeys(found))


def _pieces(body: bytes, content_type: str) -> list[tuple[str, Any]]:
    """The whole reply or each event that speaks to the user: its kind, and its JSON or text."""
    if content_type == sse.CONTENT_TYPE:
        parser = sse.Parser()
        events = [(each.name, each.data) for each in (*parser.feed(body), *parser.close())]
    else:
        text = body.decode(errors="replace")
        lines = list(filter(str.strip, text.split("\n")))
        if parse(text) is not None or not all(isinstance(parse(line), dict) for line in lines):
            return [("", _value(text))]
        events = [("", line) for line in lines]
    values = [(name, _value(data)) for name, data in events if data not in ("", "[DONE]")]
    kinds = [(_at(value, ("type", "event")) or name, value) for name, value in values]
    return [(kind, value) for kind, value in kinds if not _NOT_SAID.search(kind)]


def _value(text: str) -> Any:
    value = parse(text)
    return value if isinstance(value, dict | list | str) else text


def _at(document: Any, paths: Iterable[str]) -> str | None:
    for path in paths:
        value = document
        for step in re.findall(r"[^.\[\]]+", path.removeprefix("$")):
            value = _child(value, step)
        if value is not None:
            return value if isinstance(value, str) else content_text(value) or json.dumps(value)
    return None


def _child(parent: Any, step: str) -> Any:
    if isinstance(parent, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
        return parent[int(step)] if -len(parent) <= int(step) < len(parent) else None
    return parent.get(step) if isinstance(parent, dict) else None


def _joined(pieces: Iterable[tuple[str, str | None]]) -> str | None:
    """A stream gives the answer in pieces, or all of it so far, or the pieces and then all."""
    text, last_kind = None, None
    for kind, piece in pieces:
        if piece is None:
            continue
        so_far: str = text or ""
        if piece.startswith(so_far) and (piece != so_far or len(piece) > _LONGER_THAN_A_TOKEN):
            text = piece
        else:
            text = so_far + ("\n" if piece and kind != last_kind else "") + piece
        last_kind = kind
    return text
