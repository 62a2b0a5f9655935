"""Server-sent events: cutting a byte stream into events, and writing them."""

import codecs
import re
from dataclasses import dataclass

from gate.core.loose import compact
from gate.core.record import JsonObject

CONTENT_TYPE = "text/event-stream"

_LINE_END = re.compile(rb"\r\n|\n|\r")
_BLANK_LINE = re.compile(rb"(?:\r\n|\n|\r(?!\n)){2}")


@dataclass(frozen=True)
class Event:
    name: str
    data: str
    raw: bytes
    """Its bytes on the wire, comments and the closing blank line included."""
    id: str | None = None
    retry_ms: int | None = None


def event(data: JsonObject | str, name: str = "") -> Event:
    text = data if isinstance(data, str) else compact(data)
    lines = [f"event: {name}"] if name else []
    lines += [f"data: {line}" for line in text.split("\n")]
    return Event(name, text, ("\n".join(lines) + "\n\n").encode(errors="replace"))


def named(kind: str, **fields: object) -> Event:
    """An event that states its type both as its name and in its data."""
    return event({"type": kind, **fields}, kind)


class Parser:
    """Gives each event as soon as it is whole, wherever the chunks are cut. No byte is lost."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    @property
    def held_bytes(self) -> int:
        return len(self._buffer)

    def feed(self, chunk: bytes) -> list[Event]:
        # A blank line is at most four bytes, so only the buffer's end needs another look.
        position = max(0, len(self._buffer) - 3)
        self._buffer += chunk
        events, start = [], 0
        while found := _BLANK_LINE.search(self._buffer, position):
            events.append(_read(bytes(self._buffer[start : found.end()])))
            start = position = found.end()
        del self._buffer[:start]
        return events

    def close(self) -> list[Event]:
        """What is left when the stream ends without a blank line."""
        rest = bytes(self._buffer)
        self._buffer.clear()
        return [_read(rest)] if rest else []


def _read(raw: bytes) -> Event:
    fields, data = {}, []
    for line in _LINE_END.split(raw.removeprefix(codecs.BOM_UTF8)):
        field, _, value = line.decode(errors="replace").partition(":")
        fields[field] = value.removeprefix(" ")
        if field == "data":
            data.append(fields[field])
    retry = fields.get("retry", "")
    retry_ms = int(retry) if retry.isdecimal() and len(retry) < 10 else None
    return Event(fields.get("event", ""), "\n".join(data), raw, fields.get("id"), retry_ms)
