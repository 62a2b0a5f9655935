"""A tool call and what can come back, whatever protocol carries them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from gate.core.http import METHODS, HttpRequest, Sender, match
from gate.core.record import JsonObject

if TYPE_CHECKING:
    import asyncio

MESSAGE_LIMIT_BYTES = 32 * 2**20

_ACTION = re.compile(r"[A-Z][A-Z-]* .+", re.DOTALL)


class Caller(Protocol):
    """The agent's end of a request or a connection, for a server that speaks back to it."""

    def tell(self, method: str, params: JsonObject) -> None: ...

    async def ask(self, method: str, params: JsonObject) -> "Reply":
        """An error when the agent cannot answer, or has gone."""


@dataclass(frozen=True)
class Call:
    tool: str
    args: JsonObject
    extra: JsonObject = field(default_factory=dict)
    """The request's other parameters, such as `_meta`, for a team's own server."""

    caller: Caller | None = field(default=None, compare=False, repr=False)
    cancelled: "asyncio.Future[None] | None" = field(default=None, compare=False, repr=False)
    """Done once the agent has cancelled. To hang up or be killed is not always that."""
    http: HttpRequest | None = field(default=None, compare=False)
    sender: Sender | None = field(default=None, compare=False)

    @property
    def is_sdk_retry(self) -> bool:
        return bool(self.sender and self.sender.retry_fix)

    def is_named(self, target: str) -> bool:
        """By `*` or its name. A request also goes by its real path, or a pattern that fits it."""
        if target in ("*", self.tool):
            return True
        return self.http is not None and match(target, self.http.name) is not None


@dataclass(frozen=True)
class Result:
    """A tool's result, as the MCP `CallToolResult` in `payload`."""

    payload: JsonObject
    status: int | None = None
    """The status that a plain HTTP front sends for it, when that is not the usual one."""
    retry_after_s: float | None = None
    refusal: bool = False
    """Its body says that the call failed, although `isError` does not."""

    headers: Mapping[str, str] = field(default_factory=dict)
    raw: bytes | None = None
    """The body that an HTTP service sent, for as long as no fault has edited it."""

    @classmethod
    def http(
        cls,
        status: int,
        body: Any,
        headers: Mapping[str, str] = {},
        *,
        raw: bytes | None = None,
        failed: bool = False,
    ) -> "Result":
        """An HTTP service's reply. `failed` is for one that says so only in its body."""
        block = _text_block("" if body is None else body)
        payload = {"content": [block], "isError": failed or status >= 400}
        if isinstance(body, dict):
            payload["structuredContent"] = json.loads(block["text"])
        sent = block["text"].encode(errors="replace") if raw is None else raw
        return cls(payload, status, headers=headers, raw=sent)

    @classmethod
    def of(cls, body: JsonObject) -> "Result":
        return cls({"content": [_text_block(body)], "structuredContent": body, "isError": False})

    @classmethod
    def error(
        cls, body: str | JsonObject, status: int | None = None, retry_after_s: float | None = None
    ) -> "Result":
        return cls({"content": [_text_block(body)], "isError": True}, status, retry_after_s)

    @property
    def is_error(self) -> bool:
        return self.refusal or bool(self.payload.get("isError"))

    @cached_property
    def body(self) -> Any:
        """The JSON of the first text block, else the structured copy, else all the text."""
        texts = [block["text"] for block in self._blocks() if _is_text(block)]
        values = [_parsed(text) for text in texts]
        if len(values) == 1 and isinstance(values[0], dict | list):
            return values[0]
        structured = self.payload.get("structuredContent")
        return "\n".join(texts) if structured is None else structured

    def edited(self, edit: Callable[[JsonObject], JsonObject]) -> "Result":
        """Edit the text and `structuredContent` alike: clients show one or the other.

        Text that is no JSON object is edited as `{"result": TEXT}`, the way servers wrap it.
        """
        payload, blocks = dict(self.payload), self._blocks()
        if isinstance(structured := payload.get("structuredContent"), dict):
            payload["structuredContent"] = edit(dict(structured))
        at = next((index for index, block in enumerate(blocks) if _is_text(block)), None)
        if at is None:
            blocks.append(_text_block(payload.get("structuredContent") or edit({})))
        elif isinstance(value := _parsed(blocks[at]["text"]), dict):
            blocks[at] = _text_block(edit(value))
        else:
            wrapped = edit({"result": value})
            blocks[at] = _text_block(wrapped["result"] if set(wrapped) == {"result"} else wrapped)
        return replace(self, payload={**payload, "content": blocks}, raw=None)

    def _blocks(self) -> list[Any]:
        content = self.payload.get("content")
        return list(content) if isinstance(content, list) else []


@dataclass(frozen=True)
class RpcError:
    """A JSON-RPC error."""

    code: int
    message: str
    data: Any = None
    status: int = 500
    """The status that a plain HTTP front sends for it."""


@dataclass(frozen=True)
class Garbled:
    """A cut-off reply. MCP sends `text` as a JSON string where the result object belongs."""

    text: str


@dataclass(frozen=True)
class Hang:
    """No reply, ever. The connection stays open."""


@dataclass(frozen=True)
class Reset:
    """The connection drops with no reply. With `everyone`, the server's others drop too."""

    everyone: bool = False


Reply = Result | RpcError
"""What a world gives."""
Answer = Result | RpcError | Garbled | Hang | Reset
"""What an agent gets, once a fault has had its say."""


def is_action(tool: str) -> bool:
    """Whether it names a request, a mail, a line or a row, such as `POST /refunds`."""
    return _ACTION.fullmatch(tool) is not None


def host_of(tool: str) -> str:
    """The host in a name such as `POST api.stripe.com/v1/refunds`. Any other name has none."""
    method, _, where = tool.partition(" ")
    return where.partition("/")[0] if method in METHODS and "/" in where else ""


def unknown_tool(name: str) -> RpcError:
    return RpcError(-32602, f"Unknown tool: {name}", status=404)


def _text_block(body: Any) -> JsonObject:
    text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
    return {"type": "text", "text": text}


def _is_text(block: Any) -> bool:
    return (
        isinstance(block, dict)
        and block.get("type") == "text"
        and isinstance(block.get("text"), str)
    )


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
