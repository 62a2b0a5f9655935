"""Bytes to JSON-RPC messages and back."""

import json
import math
import re
from typing import Any

from gate.core.calls import MESSAGE_LIMIT_BYTES, Reply, Result, RpcError
from gate.core.loose import DEPTH_LIMIT, compact, too_deep
from gate.core.record import JsonObject

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

TOO_LARGE = f"the message is over the limit of {MESSAGE_LIMIT_BYTES // 2**20} MB"
_TOO_DEEP = f"the message is nested deeper than the limit of {DEPTH_LIMIT} levels"
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Unreadable(ValueError):
    """The bytes are not a message. The text says why, as a clause."""


class Lines:
    """Cuts a stream into lines, holding no more than one message's limit."""

    def __init__(self, limit_bytes: int = MESSAGE_LIMIT_BYTES) -> None:
        self._limit_bytes = limit_bytes
        self._held = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> list[bytes | None]:
        """The lines that `data` ends, less the blank ones. None stands for one over the limit."""
        lines: list[bytes | None] = []
        parts = data.split(b"\n")
        for number, part in enumerate(parts, 1):
            if not self._skipping:
                self._held += part
            if len(self._held) > self._limit_bytes:
                lines.append(None)
                self._held.clear()
                self._skipping = True
            if number < len(parts):
                if self._held and not self._held.isspace():
                    lines.append(bytes(self._held))
                self._held.clear()
                self._skipping = False
        return lines

    def end(self) -> list[bytes | None]:
        """The last line, when it has no newline."""
        return self.feed(b"\n")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _finite_or_null(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


_STRICT = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
_LENIENT = json.JSONDecoder(parse_float=_finite_or_null, parse_constant=_finite_or_null)


def decode(data: bytes, *, lenient: bool = False) -> Any:
    """A JSON value that is safe to record and to send on. Raises `Unreadable`.

    With `lenient`, bad bytes become U+FFFD, and NaN and the infinities become null.
    """
    try:
        text = data.decode(errors="replace" if lenient else "strict").removeprefix("\ufeff")
        value = (_LENIENT if lenient else _STRICT).decode(text)
    except UnicodeDecodeError:
        raise Unreadable("the message is not UTF-8") from None
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"the message is not JSON ({error})") from None
    if text.count("[") + text.count("{") > DEPTH_LIMIT and too_deep(value):
        raise Unreadable(_TOO_DEEP)
    return _without_lone_surrogates(value) if _SURROGATE.search(text) else value


def _without_lone_surrogates(value: Any) -> Any:
    """JavaScript leaves half an emoji when it cuts a string, and UTF-8 cannot hold that."""
    units = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return json.loads(units.decode("utf-16", "replace"))


def encode(message: Any) -> bytes:
    """One line of ASCII, so that no reader can find a line break or a bad character in it."""
    return compact(message).encode()


def is_id(value: Any) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def request(request_id: Any, method: str, params: JsonObject) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def notification(method: str, params: JsonObject | None = None) -> JsonObject:
    return {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})}


def response(request_id: Any, reply: Reply) -> JsonObject:
    if isinstance(reply, Result):
        return success(request_id, reply.payload)
    return failure(request_id, reply)


def reply_in(response: JsonObject) -> Reply | None:
    """None when it holds neither an error nor a result that is an object."""
    if (error := response.get("error")) is not None:
        fields = error if isinstance(error, dict) else {"message": error}
        code = fields["code"] if isinstance(fields.get("code"), int) else INTERNAL_ERROR
        return RpcError(code, str(fields.get("message", "")), fields.get("data"))
    return Result(response["result"]) if isinstance(response.get("result"), dict) else None


def success(request_id: Any, result: Any) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def failure(request_id: Any, error: RpcError) -> JsonObject:
    body: JsonObject = {"code": error.code, "message": error.message}
    if error.data is not None:
        body["data"] = error.data
    return {"jsonrpc": "2.0", "id": request_id, "error": body}
