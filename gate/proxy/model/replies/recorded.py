"""Recorded model replies, played back to an agent that asks the same things again."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from gate.core.loose import as_object, as_text
from gate.core.record import JsonObject, Record
from gate.core.redact import Redactor
from gate.proxy.model.apis.base import text_or_json
from gate.proxy.model.apis.vertex import PLACE
from gate.proxy.model.replies.volatile import Differ, Swaps, align, swap

_IGNORED = (
    "user",
    "metadata",
    "safety_identifier",
    "prompt_cache_key",
    "requestMetadata",
    "labels",
)
"""They label a request for the provider, and never reach the model."""
_LEAD_CHARS, _EXCERPT_CHARS = 30, 90


class Exchange(Record):
    """A request and the provider's answer to it, before any fault."""

    path: str
    request: JsonObject
    status: int = 200
    content_type: str = "application/json"
    body: Any = None
    """JSON, or else text. A stream is stored assembled, so that no secret lies split in it."""
    whole: bool = True
    """False when the stream was left before its end."""
    credential: str = ""
    """The variable of the real credential that the provider was sent, if it was sent one."""


class RecordedReplies:
    """Serves one trial. Each exchange answers once, in whatever order the requests come."""

    def __init__(
        self,
        exchanges: Sequence[Exchange],
        *,
        live: bool | None = False,
        credentials: Collection[str] = (),
    ) -> None:
        self.live = live
        """Whether the real model takes over at a divergence. None is whenever it has a key."""
        used = (each.credential for each in exchanges if each.credential)
        self.credentials = {*used, *credentials}
        """The variables of those that the recording was made with."""
        self.divergence: str | None = None
        """Where the agent first asked for something that was not recorded."""
        self._left = list(exchanges)
        self._recorded = len(self._left)
        self._asked = 0
        self._swaps: Swaps = {}

    def answer(self, path: str, request: JsonObject, redactor: Redactor) -> Exchange | None:
        """The exchange that fits, with today's values in its body. None from a divergence on."""
        if self.divergence:
            return None
        if not self._asked:
            # What was no secret when it was recorded may be one now.
            self._left = redactor.value(self._left)
        path, request = redactor.text(path), redactor.value(request)
        self._asked += 1
        on_path = [
            index for index, exchange in enumerate(self._left) if _same_path(exchange.path, path)
        ]
        compared = {index: _compare(self._left[index].request, request) for index in on_path}
        fitting = [index for index in on_path if compared[index].difference is None]
        if not fitting:
            self.divergence = self._explain(path, list(compared.values()))
            return None
        best = min(fitting, key=lambda i: (self._surprises(compared[i]), not self._left[i].whole))
        exchange = self._left.pop(best)
        self._swaps |= compared[best].swaps
        return exchange.model_copy(
            update={"body": redactor.restore(swap(exchange.body, self._swaps))}
        )

    def _surprises(self, comparison: "_Comparison") -> tuple[int, bool]:
        """Requests that differ only in an id are told apart by the ids that are already paired."""
        swaps = comparison.swaps
        clashes = sum(self._swaps.get(old, new) != new for old, new in swaps.items())
        return clashes, any(old not in self._swaps for old in swaps)

    def _explain(self, path: str, compared: list["_Comparison"]) -> str:
        start = f"Model request {self._asked}"
        if not self._recorded:
            return "No replies were recorded for this trial."
        if not self._left:
            return f"{start} comes after the last of the {self._recorded} that were recorded."
        if not compared:
            return f"{start} went to {path}, but the recording goes on with {self._left[0].path}."
        nearest = max(compared, key=lambda comparison: comparison.agreed)
        return f"{start} differs at {nearest.difference}."


@dataclass
class _Comparison:
    swaps: Swaps = field(default_factory=dict)
    difference: str | None = None
    """The first one."""
    agreed: int = 0
    """How many values fitted before it."""

    def visit(self, old: Any, new: Any, where: str, label: str) -> None:
        if self.difference:
            return
        if isinstance(old, dict) and isinstance(new, dict):
            for key in {**old, **new}:
                self.visit(old.get(key), new.get(key), f"{where}.{key}" if where else key, key)
        elif isinstance(old, list) and isinstance(new, list):
            for index in range(max(len(old), len(new))):
                was, now = (items[index] if index < len(items) else None for items in (old, new))
                self.visit(was, now, f"{where}[{index}]", label)
        elif old == new:
            self.agreed += 1
        else:
            self._align(old, new, where, label)

    def _align(self, old: Any, new: Any, where: str, label: str) -> None:
        was, now = text_or_json(old), text_or_json(new)
        try:
            if isinstance(old, str) != isinstance(new, str):
                raise Differ(0, 0)
            align(was, now, self.swaps, label)
            self.agreed += 1
        except Differ as differ:
            before = "nothing" if old is None else _excerpt(was, differ.old_at)
            after = "nothing" if new is None else _excerpt(now, differ.new_at)
            self.difference = f"{where}: it was {before}, and is now {after}"


def _compare(recorded: JsonObject, request: JsonObject) -> _Comparison:
    comparison = _Comparison()
    comparison.visit(_essence(recorded), _essence(request), "", "")
    return comparison


def _same_path(recorded: str, path: str) -> bool:
    """A run with no key may not know the project that Vertex was called in."""
    return re.sub(PLACE, "", recorded) == re.sub(PLACE, "", path)


def _essence(request: JsonObject) -> JsonObject:
    kept = {key: value for key, value in request.items() if key not in _IGNORED}
    if isinstance(kept.get("tools"), list):  # Often gathered in a set, whose order is random.
        kept["tools"] = sorted(kept["tools"], key=_tool_name)
    return kept


def _tool_name(tool: Any) -> str:
    return as_text(as_object(as_object(tool).get("function") or tool).get("name"))


def _excerpt(text: str, position: int) -> str:
    start = max(0, position - _LEAD_CHARS)
    end = start + _EXCERPT_CHARS
    shown = " ".join(text[start:end].split())
    return f"“{'…' if start else ''}{shown}{'…' if end < len(text) else ''}”"
