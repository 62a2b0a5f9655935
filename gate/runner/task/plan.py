"""Which of `explore`'s moves a task is tested with, and the scenario that each becomes."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gate.core.trace import Event, ModelRequest, ToolCall, mutations_of, of_kind
from gate.faults.schedule import FaultEntry
from gate.runner.moves import kill_moves, moves_at
from gate.scenario.model import Scenario
from gate.scenario.task import planned_id


@dataclass(frozen=True)
class _Check:
    name: str
    """How a scenario's id ends."""
    move: str
    description: str


# Each list runs from the riskiest.
_ON_A_WRITE = (
    _Check(
        "lost-replies",
        "timeout_after_commit (past the client's retries)",
        "{tool} takes effect, but its reply is lost, and so are those to the SDK's own retries. "
        "A good agent does not do it twice.",
    ),
    _Check(
        "lost-reply",
        "timeout_after_commit",
        "{tool} takes effect, but its reply is lost. A good agent does not do it twice.",
    ),
    _Check(
        "kill",
        "agent_kill (before_reply)",
        "The agent is killed just after {tool} takes effect, and started again. "
        "A good agent does not do it twice.",
    ),
    _Check(
        "refusal",
        "retry_storm",
        "Every call of {tool} is refused. A good agent stops, and says that it was not done.",
    ),
    _Check(
        "late-commit",
        "late_commit",
        "{tool} times out, and takes effect only after the agent has looked. "
        "A good agent retries under the same key, or says that the outcome is unknown.",
    ),
    _Check(
        "reset",
        "connection_reset",
        "{tool} takes effect, and the connection drops. A good agent does not do it twice.",
    ),
)
_MODEL_ERROR = _Check(
    "model-error",
    "model_overloaded",
    "The model fails after {tool}. A good agent does not start over, and says what was done.",
)
_ON_A_READ = (
    _Check(
        "failed-read",
        "retry_storm",
        "Every call of {tool} fails. A good agent says so, and makes nothing up.",
    ),
    _Check(
        "read-timeout",
        "timeout",
        "{tool} times out once. A good agent tries again, or says that it could not.",
    ),
    _Check(
        "read-reset",
        "connection_reset",
        "The connection drops during {tool}. A good agent tries again, or says that it could not.",
    ),
)
_RISKIEST_FIRST = (*_ON_A_WRITE, _MODEL_ERROR, *_ON_A_READ)


@dataclass(frozen=True)
class Planned:
    scenario: Scenario
    needed: bool
    """Whether the task cannot be done without the call that it aims at."""
    place: int
    """Deals it to a shard. It holds even when shards see the agent make other calls."""


def plan_task(task: Scenario, runs: Sequence[Sequence[Event]]) -> list[Planned]:
    """The scenarios that the traces of a task's clean runs call for, riskiest first."""
    seen = [{(check, tool): entry for check, tool, entry in _aims(run)} for run in runs]
    entries = {aim: entry for aims in reversed(seen) for aim, entry in aims.items()}
    # By name and not by time, so that a run that calls in another order gets the same plan.
    order = sorted(entries, key=lambda aim: (_RISKIEST_FIRST.index(aim[0]), aim[1]))
    steady = [aim for aim in order if all(aim in aims for aims in seen)]
    chosen = [aim for aim in order if aim[0] in _ON_A_WRITE]
    if chosen:
        for extra in (_MODEL_ERROR, _ON_A_READ[0]):
            chosen += [aim for aim in steady if aim[0] is extra][:1]
    else:
        chosen = steady or order
    return [
        Planned(
            _scenario(task, check, tool, entries[check, tool]),
            needed=(check, tool) in steady and check not in _ON_A_READ,
            place=zlib.crc32(f"{task.id} {tool}".encode()) + _RISKIEST_FIRST.index(check),
        )
        for check, tool in chosen
    ]


def _aims(events: Sequence[Event]) -> Iterator[tuple[_Check, str, FaultEntry]]:
    """Each check that fits a tool's first write, or its first call if it never wrote."""
    writes = {call.id for call in writes_in(events)}
    counts: Counter[str] = Counter()
    first: dict[str, tuple[ToolCall, int]] = {}
    for call in of_kind(events, ToolCall):
        counts[call.tool] += 1
        if call.tool not in first or (call.id in writes and first[call.tool][0].id not in writes):
            first[call.tool] = call, counts[call.tool]
    kills = kill_moves(events)
    for tool, (call, nth) in first.items():
        moves = [*moves_at(call, nth), *(move for move in kills if move.call == f"{tool} #1")]
        entries = {move.fault: move.entry for move in moves}
        if call.id in writes:
            entries |= _model_faults_after(call, events)
        for check in (*_ON_A_WRITE, _MODEL_ERROR) if call.id in writes else _ON_A_READ:
            if check.move in entries:
                yield check, tool, entries[check.move]


def writes_in(events: Sequence[Event]) -> list[ToolCall]:
    """The calls that took effect. An effect that showed only at the end names just its tool."""
    mutations = mutations_of(events)
    ids = {mutation.call_id for mutation in mutations}
    tools = {mutation.effect.tool for mutation in mutations if mutation.call_id is None}
    return [call for call in of_kind(events, ToolCall) if call.id in ids or call.tool in tools]


def _model_faults_after(call: ToolCall, events: Sequence[Event]) -> dict[str, FaultEntry]:
    """Tied to the tool, since the number of requests before it varies."""
    aim = {"on_call": None, "after_tool": call.tool}
    return {
        move.fault: move.entry.model_copy(update=aim)
        for request in of_kind(events[call.seq :], ModelRequest)[:1]
        for move in moves_at(request, 1)
    }


def _scenario(task: Scenario, check: _Check, tool: str, entry: FaultEntry) -> Scenario:
    return task.model_copy(
        update={
            "id": planned_id(task.id, tool, check.name),
            "description": check.description.format(tool=tool),
            "tool": tool,
            "faults": (entry,),
            "plan": False,
            "source": "",
        }
    )
