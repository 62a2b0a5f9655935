"""When faults fire. Every counter and every draw belongs to one trial."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from gate.core.calls import Call
from gate.core.record import JsonObject
from gate.core.trace import Injected
from gate.faults.base import Fault, ModelFault, ToolFault
from gate.faults.catalog import FAULTS
from gate.faults.when import holds

MODEL_TARGET = "model"


class FaultEntry(BaseModel):
    """A fault with its target and triggers, all of which must hold."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    kind: str
    target: str = "*"
    """A tool's name or `*`; `model` for a model fault."""
    on_call: int | None = None
    """From 1: among calls to one tool, or to the model. With `after_tool`, counted from there."""
    after_tool: str | None = None
    """Holds once the agent has called this tool; `*` for any tool."""
    probability: float | None = None
    when: str | JsonObject | None = None
    params: JsonObject = {}

    @cached_property
    def fault(self) -> Fault:
        return FAULTS[self.kind].model_validate(self.params)

    def when_holds(self, call: Call) -> bool:
        return self.when is None or holds(self.when, call.args)

    def is_drawn(self, seed: str) -> bool:
        return self.probability is None or random.Random(seed).random() < self.probability

    def injected(self, tool: str) -> Injected:
        return Injected(kind=self.kind, tool=tool, params=self.params)

    def with_params(self, **params: object) -> "FaultEntry":
        return FaultEntry.model_validate({**self.model_dump(), "params": {**self.params, **params}})

    def to_json(self) -> JsonObject:
        return self.model_dump(mode="json", exclude_none=True)


class Schedule:
    """The first entry that fits a call wins."""

    def __init__(self, entries: Sequence[FaultEntry], seed: str) -> None:
        self.entries = list(entries)
        self._seed = seed
        self._called: set[str] = set()
        self._counts: Counter[tuple[int, str]] = Counter()
        self._model_hits: Counter[int] = Counter()
        self._model_due: list[int] = []

    def for_tool(self, call: Call, read_only: bool) -> FaultEntry | None:
        """Count a tool call, and give the entry that hits it."""
        aims = ("any", "reads" if read_only else "writes")
        fitting = [
            entry
            for index, entry in enumerate(self.entries)
            if isinstance(entry.fault, ToolFault)
            and entry.fault.aims_at in aims
            and call.is_named(entry.target)
            and self._triggers(index, call.tool if entry.target == "*" else entry.target)
            and entry.when_holds(call)
        ]
        self._called |= {
            entry.after_tool
            for entry in self.entries
            if entry.after_tool and call.is_named(entry.after_tool)
        }
        return fitting[0] if fitting else None

    def for_model(self) -> FaultEntry | None:
        """Count a model request, and give the entry that is due. Call `spend` if it then hits.

        An entry that has triggered stays due until it has hit `times` times.
        """
        for index, entry in enumerate(self.entries):
            if not isinstance(entry.fault, ModelFault) or not self._triggers(index, MODEL_TARGET):
                continue
            if index not in self._model_due and not self._model_hits[index]:
                self._model_due.append(index)
        return self.entries[self._model_due[0]] if self._model_due else None

    def spend(self, entry: FaultEntry) -> None:
        for index in self._model_due:
            if self.entries[index] is entry and isinstance(entry.fault, ModelFault):
                self._model_hits[index] += 1
                if self._model_hits[index] >= entry.fault.times:
                    self._model_due.remove(index)
                return

    def _triggers(self, index: int, subject: str) -> bool:
        entry = self.entries[index]
        if entry.after_tool is not None and entry.after_tool not in self._called:
            return False
        self._counts[index, subject] += 1
        count = self._counts[index, subject]
        if entry.on_call not in (None, count):
            return False
        # A draw of its own for each call, so that calls to other tools cannot shift it.
        return entry.is_drawn(f"{self._seed}/{index}/{subject}/{count}")
