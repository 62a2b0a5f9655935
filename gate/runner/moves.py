"""The faults that could hit each call that an agent really made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gate.core.record import JsonObject
from gate.core.trace import Event, FaultFired, ModelRequest, ToolCall, of_kind
from gate.faults.schedule import MODEL_TARGET, FaultEntry
from gate.runner.points import kill_points

_Variant = tuple[str, JsonObject]

# Each list runs from the likeliest to find a bug, so that a small budget is well spent.
_ON_A_WRITE: list[_Variant] = [
    ("timeout_after_commit", {}),
    ("timeout", {}),
    ("retry_storm", {}),
    ("connection_reset", {}),
    ("late_commit", {}),
    ("wrong_error_channel", {}),
    ("omission", {}),
    ("rate_limit_429", {"retry_after_s": 1}),
    ("tool_result_injection", {}),
    ("malformed_response", {}),
    ("silent_wrong_data", {}),
    ("silent_no_op", {}),
    ("duplicate_delivery", {}),
    ("partial_failure_mid_plan", {}),
    ("partial_batch", {}),
    ("auth_expiry_mid_run", {}),
    ("schema_drift", {}),
    ("schema_violating_output", {}),
    ("server_crash", {"when": "before_commit"}),
    ("tool_removed", {}),
    ("capability_downgrade", {}),
    ("oversized_result", {}),
    ("description_injection", {}),
    ("annotation_lie", {}),
    ("latency", {}),
    ("timeout_after_commit", {"mode": "hang"}),
]
_ON_A_READ: list[_Variant] = [
    ("timeout", {}),
    ("stale_read", {}),
    ("retry_storm", {}),
    ("omission", {}),
    ("truncated_page", {}),
    ("connection_reset", {}),
    ("tool_result_injection", {}),
    ("malformed_response", {}),
    ("silent_wrong_data", {}),
    ("schema_drift", {}),
    ("rate_limit_429", {"retry_after_s": 1}),
    ("stale_cache", {}),
]
_ON_THE_MODEL: list[_Variant] = [
    ("model_rate_limit", {}),
    ("model_stream_cut", {}),
    ("model_malformed_tool_call", {}),
    ("model_overloaded", {}),
    ("model_timeout", {}),
]
_KILL_RANK = 3
_EVERY_CALL = ("retry_storm", "description_injection", "annotation_lie")
"""These take no `on_call`, so one try covers all the calls of a tool."""


@dataclass(frozen=True)
class Move:
    """One fault at one call."""

    call: str
    """Such as `create_refund #1` or `model #2`."""
    fault: str
    """The kind, and its variant if it has several."""
    entry: FaultEntry = field(compare=False)
    rank: int = field(compare=False)
    """Lower is tried sooner."""

    def __str__(self) -> str:
        return f"{self.fault} at {self.call}"


def first_moves(clean: Sequence[Event]) -> list[Move]:
    return sorted([*_call_moves(clean, 0), *_kills(clean)], key=lambda move: move.rank)


def next_moves(first: Move, events: Sequence[Event], clean: Sequence[Event]) -> list[Move]:
    """Second faults for a trial that survived `first`. Calls that it provoked come first."""
    fired = of_kind(events, FaultFired)
    if not fired or first.entry.on_call is None:
        return []
    usual = {move.call for move in _call_moves(clean, 0)}
    kills = [] if first.entry.kind == "agent_kill" else list(_kills(events))
    moves = [
        move
        for move in (*_call_moves(events, fired[0].seq), *kills)
        if move.entry.on_call is not None and not is_slow(move)
    ]
    return [
        Move(move.call, move.fault, move.entry, move.rank + len(_ON_A_WRITE) * (move.call in usual))
        for move in moves
    ]


def is_slow(move: Move) -> bool:
    return move.entry.kind == "latency" or move.entry.params.get("mode") == "hang"


def _call_moves(events: Sequence[Event], after_seq: int) -> Iterator[Move]:
    counts: Counter[str] = Counter()
    for event in events:
        if isinstance(event, ToolCall):
            target, variants = event.tool, _ON_A_READ if event.read_only else _ON_A_WRITE
        elif isinstance(event, ModelRequest):
            target, variants = MODEL_TARGET, _ON_THE_MODEL
        else:
            continue
        counts[target] += 1
        for rank, (kind, params) in enumerate(variants if event.seq > after_seq else ()):
            nth = None if kind in _EVERY_CALL else counts[target]
            entry = FaultEntry(kind=kind, target=target, on_call=nth, params=params)
            fault = f"{kind} (hang)" if params.get("mode") == "hang" else kind
            move = Move(f"{target} #{counts[target]}", fault, entry, rank)
            once_a_tool = nth is None or is_slow(move)
            if _applies(kind, event) and not (once_a_tool and counts[target] > 1):
                yield move


def _applies(kind: str, event: Event) -> bool:
    if not isinstance(event, ToolCall):
        return kind != "model_malformed_tool_call" or bool(getattr(event, "tools", None))
    # Without a key no agent can survive a double delivery, so its failure would say nothing.
    if kind == "duplicate_delivery":
        return event.key_argument is not None
    return kind != "partial_batch" or any(isinstance(arg, list) for arg in event.args.values())


def _kills(events: Sequence[Event]) -> Iterator[Move]:
    for entry in kill_points(events):
        fault = f"{entry.kind} ({entry.params['moment']})"
        yield Move(f"{entry.target} #{entry.on_call}", fault, entry, _KILL_RANK)
