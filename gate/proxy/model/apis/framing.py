"""How a stream's events lie on the wire. Inside the proxy each is a server-sent event."""

import base64
import struct
import zlib
from collections.abc import Iterator
from typing import Any, Protocol

from gate.core import sse
from gate.core.loose import as_object, as_text, compact, parse

_PRELUDE = struct.Struct("!II")
_STRING = b"\x07"


class Parser(Protocol):
    def feed(self, chunk: bytes) -> list[sse.Event]:
        """The events that are now whole. Raises `ValueError` for bytes that can be none."""

    def close(self) -> list[sse.Event]: ...


class Framing:
    """Server-sent events."""

    content_type = sse.CONTENT_TYPE

    def parser(self) -> Parser:
        return sse.Parser()

    def encode(self, event: sse.Event) -> bytes:
        return event.raw


class JsonLines(Framing):
    content_type = "application/x-ndjson"

    def parser(self) -> Parser:
        return _LineParser()

    def encode(self, event: sse.Event) -> bytes:
        return f"{event.data}\n".encode(errors="replace")


class AwsEventStream(Framing):
    """Amazon's binary frames. An event named `error` is an exception."""

    content_type = "application/vnd.amazon.eventstream"

    def __init__(self, *, chunked: bool) -> None:
        """With `chunked`, each event travels in base64, inside one named `chunk`."""
        self._chunked = chunked

    def parser(self) -> Parser:
        return _FrameParser()

    def encode(self, event: sse.Event) -> bytes:
        name, payload = event.name, event.data
        if error := as_object(as_object(parse(payload)).get("error")):
            kind = {":message-type": "exception", ":exception-type": as_text(error.get("type"))}
            return _frame(kind, compact({"message": error.get("message")}))
        if self._chunked:
            name, payload = "chunk", compact({"bytes": base64.b64encode(payload.encode()).decode()})
        return _frame({":message-type": "event", ":event-type": name}, payload)


STREAM_TYPES = (Framing.content_type, JsonLines.content_type, AwsEventStream.content_type)


def _frame(headers: dict[str, str], payload: str) -> bytes:
    head = b"".join(
        bytes([len(name)]) + name.encode() + _STRING + len(value).to_bytes(2) + value.encode()
        for name, value in {**headers, ":content-type": "application/json"}.items()
    )
    body = head + payload.encode(errors="replace")
    prelude = _PRELUDE.pack(_PRELUDE.size + len(body) + 8, len(head))
    return _with_checksum(_with_checksum(prelude) + body)


def _with_checksum(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4)


class _LineParser:
    def __init__(self) -> None:
        self._rest = b""

    def feed(self, chunk: bytes) -> list[sse.Event]:
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        return [sse.Event("", line.decode(errors="replace"), line + b"\n") for line in lines]

    def close(self) -> list[sse.Event]:
        return self.feed(b"\n") if self._rest else []


class _FrameParser:
    def __init__(self) -> None:
        from botocore.eventstream import EventStreamBuffer

        self._frames: Any = EventStreamBuffer()
        self._raw = bytearray()

    def feed(self, chunk: bytes) -> list[sse.Event]:
        from botocore.eventstream import ParserError

        self._frames.add_data(chunk)
        self._raw += chunk
        try:
            return list(self._events())
        except ParserError as error:
            raise ValueError(str(error)) from error

    def close(self) -> list[sse.Event]:
        return []

    def _events(self) -> Iterator[sse.Event]:
        for frame in self._frames:
            raw = bytes(self._raw[: frame.prelude.total_length])
            del self._raw[: len(raw)]
            name, payload = frame.headers.get(":event-type", ""), frame.payload
            fields = as_object(parse(payload))
            if frame.headers.get(":message-type") != "event":
                error = {"type": frame.headers.get(":exception-type"), **fields}
                name, payload = "error", compact({"error": error}).encode()
            elif name == "chunk":
                name, payload = "", base64.b64decode(as_text(fields.get("bytes")))
            yield sse.Event(name, payload.decode(errors="replace"), raw)
