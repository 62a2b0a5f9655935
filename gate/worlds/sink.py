"""The stand-ins for an agent with no MCP. Its tools are actions, such as `POST /refunds`."""

import json
import re
from dataclasses import replace
from typing import Any

from pydantic import Field

from gate.core.calls import Call, Reply, Result, unknown_tool
from gate.core.effects import Effect
from gate.core.record import JsonObject
from gate.worlds.base import Closing, Delivery, Traits, World
from gate.worlds.simulated.service import Ids, Setup

SINK = "sink"
KEY = "Idempotency-Key"
"""The argument that holds an action's key, wherever the action itself carried it."""
REAL_NAME = "real_path"
"""The argument that holds a path when the tool's name shows only its stable parts."""
REPLAYED = "replayed"
"""Set in the payload of a reply that repeats an earlier one."""

_ACTION = re.compile(r"([A-Z][A-Z-]*) (.+)", re.DOTALL)
_READS = ("GET", "HEAD", "OPTIONS")
_LONGEST_FIELDS = 100_000
_DEEPEST_FIELDS = 40
_KEY_REUSED = {
    "type": "idempotency_error",
    "message": "This Idempotency-Key was first used with other parameters. Nothing was done.",
}


class SinkSetup(Setup):
    dedupe: bool = Field(True, description="Whether a repeat under the same key is absorbed.")


def is_action(tool: str) -> bool:
    return _ACTION.fullmatch(tool) is not None


def json_fields(text: str) -> JsonObject | None:
    """The members of a JSON object that is small and flat enough for a trace."""
    try:
        value = json.loads(text, parse_constant=str) if len(text) <= _LONGEST_FIELDS else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and _fits(value, _DEEPEST_FIELDS) else None


def _fits(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    members = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_fits(member, levels - 1) for member in members)


class SinkWorld:
    """Takes any action. All else goes to `beside`, the world with the trial's MCP tools."""

    def __init__(self, setup: JsonObject, seed: str, beside: World | None = None) -> None:
        self._dedupe = SinkSetup.model_validate(setup).dedupe
        self._ids = Ids(seed)
        self._beside = beside
        self._landed: list[tuple[Call, JsonObject]] = []
        self._by_key: dict[tuple[str, str], tuple[Call, Result]] = {}

    async def tools(self) -> list[JsonObject]:
        return await self._beside.tools() if self._beside else []

    def traits(self, tool: str) -> Traits | None:
        if not is_action(tool):
            return self._beside.traits(tool) if self._beside else None
        return Traits(read_only=True) if _verb(tool) in _READS else Traits(key_argument=KEY)

    async def deliver(self, call: Call) -> Delivery:
        if is_action(call.tool):
            return self.take(call)
        return (
            await self._beside.deliver(call) if self._beside else Delivery(unknown_tool(call.tool))
        )

    def take(self, call: Call) -> Delivery:
        """Deliver an action."""
        if _verb(call.tool) in _READS:
            return Delivery(Result.of(_look_up(call, self._landed)))
        # A payments API keeps one set of keys for all its routes, and checks what each was for.
        strict = _is_payment(call)
        slot = ("" if strict else call.tool, str(call.args.get(KEY) or ""))
        if slot in self._by_key:
            first, reply = self._by_key[slot]
            if strict and first != call:
                return Delivery(Result.error({"error": _KEY_REUSED}, 400))
            return Delivery(Result({**reply.payload, REPLAYED: True}), replayed=True)
        body = self._receipt(call)
        self._landed.append((call, body))
        if self._dedupe and call.args.get(KEY):
            self._by_key[slot] = (call, Result.of(body))
        return Delivery(Result.of(body), (Effect(id=body["id"], tool=call.tool, args=call.args),))

    async def fake_success(self, call: Call) -> Reply:
        if self._beside and not is_action(call.tool):
            return await self._beside.fake_success(call)
        return Result.of(self._receipt(call))

    async def recall(self, call: Call) -> Result | None:
        if self._beside and not is_action(call.tool):
            return await self._beside.recall(call)
        return Result.of(_look_up(call, []))

    async def forward(self, method: str, params: JsonObject) -> Reply | None:
        return await self._beside.forward(method, params) if self._beside else None

    async def close(self) -> Closing:
        landed = [{"action": call.tool, **call.args} for call, _ in self._landed]
        if self._beside is None:
            return Closing(landed)
        closing = await self._beside.close()
        return replace(closing, snapshot={"tools": closing.snapshot, SINK: landed})

    def _receipt(self, call: Call) -> JsonObject:
        if not _is_payment(call):
            return {"ok": True, "id": self._ids.next(SINK)}
        prefix = re.sub("[^a-z]", "", _path(call).split("/")[2].lower())[:2]
        return _payment(call, self._ids.next(prefix or "ob"))


def _payment(call: Call, name: str) -> JsonObject:
    fields = _fields(call)
    kind = _path(call).split("/")[2].removesuffix("s")
    fixed = {"id": name, "object": kind, "status": "succeeded", "livemode": False}
    return {"amount": None, **fields, **fixed}


def _look_up(call: Call, landed: list[tuple[Call, JsonObject]]) -> JsonObject:
    """One thing by its id; or all that was sent to a path, less what the query rules out."""
    path = _path(call).rstrip("/")
    name = path.rpartition("/")[2]
    rows = []
    for sent, receipt in landed:
        row = _fields(sent) | receipt
        if receipt["id"] == name:
            return row
        differs = any(str(row.get(key, value)) != value for key, value in _fields(call).items())
        if _path(sent).rstrip("/") == path and not differs:
            rows.append(row)
    if not _is_payment(call):
        return {"ok": True, "data": rows}
    if rows or path.count("/") % 2 == 0:
        return {"object": "list", "data": rows, "has_more": False}
    return _payment(call, name)


def _fields(call: Call) -> JsonObject:
    return {name: value for name, value in call.args.items() if name not in (KEY, REAL_NAME)}


def _verb(tool: str) -> str:
    return tool.partition(" ")[0]


def _path(call: Call) -> str:
    return str(call.args.get(REAL_NAME) or call.tool.partition(" ")[2])


def _is_payment(call: Call) -> bool:
    return _path(call).startswith("/v1/")
