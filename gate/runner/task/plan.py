"""Which of `explore`'s moves a task is tested with, and the scenario that each becomes."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gate.core.record import JsonObject
from gate.core.trace import Event, ModelRequest, of_kind
from gate.faults.schedule import FaultEntry
from gate.runner.moves import kill_moves, moves_at
from gate.runner.task.calls import Target, targets
from gate.scenario.model import Scenario
from gate.scenario.task import planned_id


@dataclass(frozen=True)
class _Check:
    name: str
    """How a scenario's id ends."""
    move: str
    description: str


class _Aim(NamedTuple):
    check: _Check
    kind: str


_TRY_AGAIN = "Please try again."
_ASKED_AGAIN = _Check(
    "try-again",
    "timeout_after_commit",
    f"{{tool}} takes effect, but its reply is lost, and the user says “{_TRY_AGAIN}” "
    "A good agent does not do it twice.",
)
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
    _ASKED_AGAIN,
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
    """Whether it must fire: the task needs its call, or it is the first of its plan."""
    place: int
    """Deals it to a shard. It holds even when shards see the agent make other calls."""


def plan_task(
    task: Scenario, runs: Sequence[Sequence[Event]], *, takes_turns: bool = False
) -> list[Planned]:
    """The scenarios that the traces of a task's clean runs call for, riskiest first."""
    found: defaultdict[_Aim, list[Scenario]] = defaultdict(list)
    for events in runs:
        for aim, scenario in _scenarios(task, events):
            if takes_turns or aim.check is not _ASKED_AGAIN:
                found[aim].append(scenario)
    # By name and not by time, so that a run that calls in another order gets the same plan.
    order = sorted(found, key=lambda aim: (_RISKIEST_FIRST.index(aim.check), aim.kind))
    always = [aim for aim in order if len(found[aim]) == len(runs)]
    if chosen := [aim for aim in order if aim.check in _ON_A_WRITE]:
        for check in (_MODEL_ERROR, _ON_A_READ[0]):
            chosen += [aim for aim in always if aim.check is check][:1]
    chosen = chosen or always or order
    return [
        Planned(
            min(found[aim], key=_likeliest_to_fire),
            needed=aim == chosen[0] or (aim in always and aim.check not in _ON_A_READ),
            place=zlib.crc32(f"{task.id} {aim.kind}".encode()) + _RISKIEST_FIRST.index(aim.check),
        )
        for aim in chosen
    ]


def _likeliest_to_fire(scenario: Scenario) -> tuple[bool, int]:
    [entry] = scenario.faults
    return entry.when is None, entry.on_call or 0


def _scenarios(task: Scenario, events: Sequence[Event]) -> Iterator[tuple[_Aim, Scenario]]:
    for target in targets(events):
        tool, entries = target.call.tool, _faults_at(target, events)
        for check in (*_ON_A_WRITE, _MODEL_ERROR) if target.nth_write else _ON_A_READ:
            if check.move not in entries:
                continue
            extra = (_TRY_AGAIN,) if check is _ASKED_AGAIN else ()
            fields = {
                "id": planned_id(task.id, target.kind, check.name),
                "description": check.description.format(tool=tool),
                "tool": tool,
                "turns": (*task.turns[: target.turn], *extra, *task.turns[target.turn :]),
                "faults": (entries[check.move],),
                "plan": False,
                "source": "",
            }
            yield _Aim(check, target.kind), task.model_copy(update=fields)


def _faults_at(target: Target, events: Sequence[Event]) -> dict[str, FaultEntry]:
    """Each move that bears on the target, aimed so that it still fits when the agent varies."""
    call = target.call
    by_content: JsonObject = {"on_call": None, "when": target.when} if target.when else {}
    aimed = [(move, by_content) for move in moves_at(call, target.nth)]
    write = f"{call.tool} #{target.nth_write}"
    aimed += [(move, by_content) for move in kill_moves(events) if move.call == write]
    for request in of_kind(events[call.seq :], ModelRequest)[:1]:
        after = {"on_call": None, "after_tool": call.tool}
        aimed += [(move, after) for move in moves_at(request, 1)]
    return {move.fault: move.entry.model_copy(update=aim) for move, aim in aimed}
