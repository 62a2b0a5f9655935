"""The calls of a clean run at which a task's faults aim, one for each tool."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gate.core.record import JsonObject
from gate.core.trace import Event, ToolCall, UserTurn, WorldRead, mutations_of, of_kind
from gate.faults.when import holds


@dataclass(frozen=True)
class Target:
    """A tool's first write, or its first call if it never wrote."""

    call: ToolCall
    writes: bool
    nth: int
    """Among the calls of its tool."""
    when: JsonObject | None
    """Tells the write from the tool's reads, whose number may vary from run to run."""
    turn: int
    """How many of the user's later messages came before it."""


def targets(events: Sequence[Event]) -> list[Target]:
    by_tool: defaultdict[str, list[ToolCall]] = defaultdict(list)
    for call in of_kind(events, ToolCall):
        by_tool[call.tool].append(call)
    mutations = mutations_of(events)
    effective = {mutation.call_id for mutation in mutations}
    # An effect that showed only at the end names its tool, and no call.
    unplaced = {mutation.effect.tool for mutation in mutations if mutation.call_id is None}
    read_ids = {read.call_id for read in of_kind(events, WorldRead)}
    turns = of_kind(events, UserTurn)
    found = []
    for tool, calls in by_tool.items():
        reads = [call for call in calls if call.id in read_ids]
        writes = [
            call
            for call in calls
            if call.id in effective or (tool in unplaced and call.id not in read_ids)
        ]
        call = (writes or calls)[0]
        when = _apart_from(reads, call) if writes and reads else None
        turn = sum(each.seq < call.seq for each in turns)
        found.append(Target(call, bool(writes), calls.index(call) + 1, when, turn))
    return found


def _apart_from(reads: Sequence[ToolCall], write: ToolCall) -> JsonObject | None:
    """A condition on the word that an argument begins with, such as `INSERT` or `create`."""
    for name, value in sorted(write.args.items()):
        if isinstance(value, str) and (word := re.match(r"\s*([A-Za-z_]+)", value)):
            when = {"argPath": name, "contains": word[1]}
            in_all = all(name in read.args for read in reads)
            if in_all and not any(holds(when, read.args) for read in reads):
                return when
    return None
