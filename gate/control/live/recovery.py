"""Recovery time: from a fault to the agent's next call that works."""

import math
from bisect import bisect_right
from collections.abc import Iterable

from gate.core import trace
from gate.core.record import JsonObject
from gate.faults.schedule import MODEL_TARGET

_BUCKETS_MS = (10, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000)


class Outage:
    """Follows one trial. Faults that come before it has recovered belong to the same outage."""

    def __init__(self) -> None:
        self.cause: trace.FaultFired | None = None
        """The fault that the agent has yet to recover from."""

    def follow(self, event: trace.Event) -> int | None:
        """The outage's length in milliseconds, when `event` ends one."""
        cause = self.cause
        if cause is None:
            self.cause = event if isinstance(event, trace.FaultFired) else None
            return None
        on_model = cause.fault.tool == MODEL_TARGET
        match event:
            case trace.ToolResult(seen=trace.Seen.SUCCESS) if not on_model:
                unnoticed = event.injected is not None and cause.call_id in (event.id, None)
            case trace.ModelResponse(complete=True, status=200) if on_model:
                unnoticed = event.injected is not None
            case _:
                return None
        self.cause = None
        # A fault that looks like success leaves the agent nothing to recover from.
        return None if unnoticed else event.t - cause.t


def summarize(samples_ms: Iterable[int]) -> JsonObject:
    """Percentiles are by nearest rank. Each bucket counts what the one before it left."""
    ordered = sorted(samples_ms)
    count = len(ordered)

    def rank(share: float) -> int | None:
        return ordered[max(0, math.ceil(share * count) - 1)] if ordered else None

    reached = [0, *(bisect_right(ordered, edge) for edge in _BUCKETS_MS), count]
    return {
        "count": count,
        "min": rank(0),
        "mean": round(sum(ordered) / count, 1) if ordered else None,
        "max": rank(1),
        "p50": rank(0.5),
        "p90": rank(0.9),
        "p99": rank(0.99),
        "histogram": [
            {"upToMs": edge, "count": reached[index + 1] - reached[index]}
            for index, edge in enumerate((*_BUCKETS_MS, None))
        ],
    }
