"""The faults that could hit each call that an agent really made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gate.core.calls import is_action
from gate.core.record import JsonObject
from gate.core.trace import Event, FaultFired, ModelRequest, ToolCall, of_kind
from gate.faults.schedule import MODEL_TARGET, FaultEntry
from gate.runner.points import kill_points

_Variant = tuple[str, JsonObject]

_PAST_RETRIES: JsonObject = {"outlast_retries": True}
"""An SDK retries by itself, so only a fault that outlasts it reaches the agent's own code."""

# Each list runs from the likeliest to find a bug, so that a small budget is well spent.
_ON_A_WRITE: list[_Variant] = [
    ("timeout_after_commit", _PAST_RETRIES),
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
_ONLY_OVER_MCP = ("description_injection", "annotation_lie", "stale_cache", "tool_result_injection")
"""These need a tool list, or the decoy tool in it."""
_KILL_RANK = 4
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
    return sorted([*_call_moves(clean, 0), *kill_moves(clean)], key=lambda move: move.rank)


def next_moves(first: Move, events: Sequence[Event], clean: Sequence[Event]) -> list[Move]:
    """Second faults for a trial that survived `first`. Calls that it provoked come first."""
    fired = of_kind(events, FaultFired)
    if not fired or first.entry.on_call is None:
        return []
    usual = {move.call for move in _call_moves(clean, 0)}
    kills = [] if first.entry.kind == "agent_kill" else kill_moves(events)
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


def moves_at(event: ToolCall | ModelRequest, nth: int) -> Iterator[Move]:
    """The faults that fit one call, which is the `nth` to its tool or to the model."""
    variants = _ON_THE_MODEL
    if isinstance(event, ToolCall):
        variants = _ON_A_READ if event.read_only else _ON_A_WRITE
    target = _target(event)
    for rank, (kind, params) in enumerate(variants):
        if _applies(kind, params, event):
            on_call = None if kind in _EVERY_CALL else nth
            entry = FaultEntry(kind=kind, target=target, on_call=on_call, params=params)
            yield Move(f"{target} #{nth}", _name(kind, params), entry, rank)


def kill_moves(events: Sequence[Event]) -> list[Move]:
    return [
        Move(f"{each.target} #{each.on_call}", _name(each.kind, each.params), each, _KILL_RANK)
        for each in kill_points(events)
    ]


def _call_moves(events: Sequence[Event], after_seq: int) -> Iterator[Move]:
    counts: Counter[str] = Counter()
    for event in events:
        if isinstance(event, ToolCall | ModelRequest):
            counts[_target(event)] += 1
            nth = counts[_target(event)]
            for move in moves_at(event, nth) if event.seq > after_seq else ():
                once_a_tool = move.entry.on_call is None or is_slow(move)
                if nth == 1 or not once_a_tool:
                    yield move


def _target(event: ToolCall | ModelRequest) -> str:
    return event.tool if isinstance(event, ToolCall) else MODEL_TARGET


def _name(kind: str, params: JsonObject) -> str:
    variant = "past the client's retries" if params == _PAST_RETRIES else params.get("mode")
    variant = variant or params.get("moment")
    return f"{kind} ({variant})" if variant else kind


def _applies(kind: str, params: JsonObject, event: ToolCall | ModelRequest) -> bool:
    if isinstance(event, ModelRequest):
        return kind != "model_malformed_tool_call" or bool(event.tools)
    if is_action(event.tool) and kind in _ONLY_OVER_MCP:
        return False
    if params == _PAST_RETRIES:
        return bool(event.sdk)
    # Without a key no agent can survive a double delivery, so its failure would say nothing.
    if kind == "duplicate_delivery":
        return event.key_argument is not None
    return kind != "partial_batch" or any(isinstance(arg, list) for arg in event.args.values())
