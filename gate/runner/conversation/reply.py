"""Finding the answer in a service's reply, whole or streamed."""

import json
import re
from collections.abc import Iterable
from typing import Any

from gate.core import sse
from gate.core.loose import content_text, parse

_CHAT_PATHS = ("choices.0.message.content", "choices.0.delta.content")
_LINES = ("ndjson", "jsonl", "json-lines", "jsonlines")
_LONGER_THAN_A_TOKEN = 12


def answer_in(body: bytes, content_type: str, path: str | None) -> str | None:
    """The text at the dotted `path`, by default in OpenAI's chat shape. None when there is none."""
    paths = [path] if path else _CHAT_PATHS
    text = body.decode(errors="replace")
    if content_type == sse.CONTENT_TYPE:
        parser = sse.Parser()
        events = [*parser.feed(body), *parser.close()]
        chunks = [event.data for event in events if event.data not in ("", "[DONE]")]
        if any(isinstance(parse(chunk), dict) for chunk in chunks):
            return _joined(_at(parse(chunk), paths) for chunk in chunks)
        return _joined(chunks)
    if not content_type.endswith(_LINES) and (document := parse(text)) is not None:
        return document if isinstance(document, str) else _at(document, paths)
    if content_type.endswith(_LINES) or path:
        return _joined(_at(parse(line), paths) for line in text.split("\n"))
    return text or None


def text_paths(value: Any, prefix: str = "") -> list[str]:
    """Where a JSON value holds text, to tell a user which paths there are."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [path for key, item in items for path in text_paths(item, f"{prefix}{key}.")]
    return [prefix[:-1]] if isinstance(value, str) and prefix else []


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


def _joined(chunks: Iterable[str | None]) -> str | None:
    """A stream gives the answer in pieces, or all of it so far, or the pieces and then all."""
    text = None
    for chunk in chunks:
        if chunk is None:
            continue
        so_far: str = text or ""
        repeats = chunk.startswith(so_far) and (
            chunk != so_far or len(chunk) > _LONGER_THAN_A_TOKEN
        )
        text = chunk if repeats else so_far + chunk
    return text
