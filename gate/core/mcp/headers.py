"""The HTTP headers in which a stateless request repeats its body."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gate.core.calls import RpcError
from gate.core.loose import object_at
from gate.core.mcp.eras import VERSION_KEY
from gate.core.mcp.wire import HEADER_MISMATCH
from gate.core.record import JsonObject

VERSION_HEADER = "MCP-Protocol-Version"
SESSION_HEADER = "Mcp-Session-Id"

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")
_PLAIN = re.compile(r"([!-~]([ -~]*[!-~])?)?")
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


def mirrored(method: str, params: JsonObject, input_schema: JsonObject) -> dict[str, str]:
    """The headers that a client must send with this request."""
    values = _values(method, params, input_schema)
    return {name: _wrap(_text(value)) for name, value in values if value is not None}


def mismatch(
    headers: Mapping[str, str], method: str, params: JsonObject, input_schema: JsonObject
) -> RpcError | None:
    """The error for the first header that disagrees with the body. `headers` ignores case."""
    for name, value in _values(method, params, input_schema):
        if not _agrees(headers.get(name), value):
            message = f"Header mismatch: {name} does not match the request's body"
            return RpcError(HEADER_MISMATCH, message, status=400)
    return None


def _values(method: str, params: JsonObject, schema: JsonObject) -> Iterator[tuple[str, Any]]:
    yield VERSION_HEADER, object_at(params, "_meta").get(VERSION_KEY)
    yield "Mcp-Method", method
    if method in _NAMED_BY and isinstance(name := params.get(_NAMED_BY[method]), str):
        yield "Mcp-Name", name
    yield from _arguments(schema, object_at(params, "arguments"))


def _arguments(schema: Any, arguments: JsonObject) -> Iterator[tuple[str, Any]]:
    for name, part in object_at(schema, "properties").items():
        token = part.get("x-mcp-header") if isinstance(part, dict) else None
        if isinstance(token, str) and _TOKEN.fullmatch(token):
            value = arguments.get(name)
            yield f"Mcp-Param-{token}", None if isinstance(value, dict | list) else value
        yield from _arguments(part, object_at(arguments, name))


def _agrees(header: str | None, value: Any) -> bool:
    if header is None or value is None:
        return header is None and value is None
    try:
        if wrapped := _WRAPPED.fullmatch(header):
            header = base64.b64decode(wrapped[1], validate=True).decode()
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return header == _text(value) or (is_number and float(header) == value)
    except ValueError:
        return False


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _wrap(text: str) -> str:
    if _PLAIN.fullmatch(text) and not _WRAPPED.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="
