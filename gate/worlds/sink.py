"""The ledger of an agent's mails, lines and rows."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from gate.core.calls import Call, Result
from gate.core.effects import Effect
from gate.core.http import KEY
from gate.core.record import JsonObject
from gate.worlds.base import Delivery
from gate.worlds.ids import Ids
from gate.worlds.simulated.service import Setup

SINK = "sink"


class SinkSetup(Setup):
    dedupe: bool = Field(True, description="Whether a repeat under the same key is absorbed.")


class Sink:
    """Takes any action."""

    def __init__(self, setup: Mapping[str, Any], ids: Ids) -> None:
        self.dedupe = SinkSetup.model_validate(setup).dedupe
        self.landed: list[JsonObject] = []
        self._ids = ids
        self._keys: set[tuple[str, str]] = set()

    def take(self, call: Call) -> Delivery:
        reply, slot = Result.of({"ok": True}), (call.tool, call.args.get(KEY, ""))
        if slot in self._keys:
            return Delivery(reply, replayed=True)
        if self.dedupe and KEY in call.args:
            self._keys.add(slot)
        self.landed.append({"action": call.tool, **call.args})
        return Delivery(reply, (Effect(id=self._ids.next(SINK), tool=call.tool, args=call.args),))
