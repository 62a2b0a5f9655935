"""The calls of a clean run at which a task's faults aim: the first of each kind."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gate.core.record import JsonObject
from gate.core.trace import Event, ToolCall, UserTurn, WorldRead, mutations_of, of_kind
from gate.faults.when import holds

_OPENING_WORDS = re.compile(r"\s*((([A-Za-z_]+)(?: [A-Za-z_]+)?)(?: [A-Za-z_]+)?)")


@dataclass(frozen=True)
class Target:
    call: ToolCall
    kind: str
    """Its tool, and for a write by SQL or a shell the sort of change: `query_insert_orders`."""
    nth: int
    """Among the calls of its tool."""
    nth_write: int | None
    """Among those that took effect. None for a read."""
    when: JsonObject | None
    """Tells it from its tool's calls of other kinds, whose number may vary from run to run."""
    turn: int
    """How many of the user's later messages came before it."""


def targets(events: Sequence[Event]) -> Iterator[Target]:
    """A call that neither read nor took effect, such as one that was refused, is none."""
    by_tool: defaultdict[str, list[ToolCall]] = defaultdict(list)
    for call in of_kind(events, ToolCall):
        by_tool[call.tool].append(call)
    read_ids = {read.call_id for read in of_kind(events, WorldRead)}
    turns = of_kind(events, UserTurn)
    # An effect that showed only at the end has no call, and stands for any of its tool's.
    operations = {
        each.effect.tool if each.call_id is None else each.call_id: each.effect.operation
        for each in mutations_of(events)
    }
    for tool, calls in by_tool.items():
        reads = [call for call in calls if call.read_only or call.id in read_ids]
        unread = [call for call in calls if tool in operations and call.id not in read_ids]
        writes = [call for call in calls if call.id in operations] or unread
        kinds: defaultdict[str, list[ToolCall]] = defaultdict(list)
        for call in writes or reads:
            kinds["_".join([tool, *operations.get(call.id, "").split()])].append(call)
        for kind, (call, *_) in kinds.items():
            others = [each for other in kinds if other != kind for each in kinds[other]]
            yield Target(
                call,
                kind,
                nth=calls.index(call) + 1,
                nth_write=writes.index(call) + 1 if writes else None,
                when=_apart_from([*reads, *others], call) if writes else None,
                turn=sum(each.seq < call.seq for each in turns),
            )


def _apart_from(others: Sequence[ToolCall], call: ToolCall) -> JsonObject | None:
    """A condition on the fewest words that an argument begins with, such as `INSERT`."""
    for name, value in sorted(call.args.items()) if others else ():
        opening = _OPENING_WORDS.match(value) if isinstance(value, str) else None
        if opening and all(name in other.args for other in others):
            for words in reversed(opening.groups()):
                when = {"argPath": name, "contains": words}
                if not any(holds(when, other.args) for other in others):
                    return when
    return None
