"""What both kinds of conversation share: their interface, and telling when an agent has paused."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from gate.core.recorder import Recorder
from gate.core.trace import (
    AgentOutput,
    AgentStart,
    Event,
    FaultFired,
    ModelRequest,
    ModelResponse,
    ToolCall,
    ToolResult,
    UserTurn,
    of_kind,
)
from gate.runner.trial.life import Life, Output
from gate.sandbox.base import Activity, Process

LOOK_EVERY_S = 0.025


class Conversation(Protocol):
    """Lasts for a trial, through every restart of its agent."""

    command: list[str]
    variables: dict[str, str]

    async def talk(self, process: Process, stdout: Output) -> None:
        """Give the agent the user's messages. It returns when the agent is done or has ended."""

    def conclude(self, life: Life) -> Life | None:
        """The life with its last answer and its outcome. Raises `SetupError`.

        None when the agent did nothing, and is to be started again and talked to another way.
        """


def record_turn(
    recorder: Recorder, number: int, answer: str, turn: str, *, is_reply: bool = False
) -> None:
    """Record an answer, and the user's turn of this number that follows it.

    What is gone over again after a kill has been judged once. A second "Shall I go ahead?" would
    be read as denying what the killed life did.
    """
    if number == len(of_kind(recorder.events, UserTurn)):
        recorder.record(AgentOutput(text=answer, is_reply=is_reply))
        recorder.record(UserTurn(text=turn))


async def pause(process: Process, stdout: Output, events: Sequence[Event]) -> Activity:
    """Wait until the agent is doing nothing, and say how it waits.

    It must be so at two looks with nothing between them, since bytes may be on their way.
    """
    before = None
    while True:
        activity = await process.activity()
        now = (activity, len(events), stdout.size_bytes)
        if activity == "ended":
            return activity
        if now == before and activity != "busy" and not _is_being_served(events):
            return activity
        before = now
        await asyncio.sleep(LOOK_EVERY_S)


def _is_being_served(events: Sequence[Event]) -> bool:
    """Whether a request awaits its reply. One that a fault hit may never get any."""
    answered: set[tuple[type, int | None]] = set()
    for event in reversed(events):
        match event:
            case AgentStart():
                break
            case ToolResult():
                answered.add((ToolCall, event.id))
            case FaultFired():
                answered.add((ToolCall, event.call_id))
            case ModelResponse():
                answered.add((ModelRequest, event.id))
            case ToolCall() | ModelRequest() if (type(event), event.id) not in answered:
                return True
    return False
