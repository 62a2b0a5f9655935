"""An agent that reads the user's messages from standard input, and prints its answers."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from gate.core.recorder import Recorder
from gate.core.trace import AgentOutput, Event, ModelResponse, Seen, ToolResult, UserTurn
from gate.runner.conversation.base import pause
from gate.runner.environment import TASK_VARIABLE
from gate.runner.life import Life, Output
from gate.sandbox.base import Process

TASK = "{task}"

_SHELLS = ("sh", "bash", "dash", "zsh")
_UNSURE_S = 3.0
"""Longer than the usual wait before a retry."""


class StreamConversation:
    """Each message is sent once the one before is answered, as a person would send it."""

    def __init__(
        self, command: Sequence[str], task: str, turns: Sequence[str], recorder: Recorder
    ) -> None:
        self.command = with_task(command, task)
        self.variables: dict[str, str] = {}
        in_command = self.command != list(command)
        self._opening = "" if in_command else _line(task) if turns else f"{task}\n"
        self._turns = turns
        self._recorder = recorder
        self._events_at_close: int | None = None

    async def talk(self, process: Process, stdout: Output) -> None:
        self._events_at_close = None
        await process.write(self._opening.encode())
        for turn in self._turns:
            if not await self._wants_more(process, stdout):
                return
            self._recorder.record(AgentOutput(text=stdout.take()))
            self._recorder.record(UserTurn(text=turn))
            await process.write(_line(turn).encode())
        if self._turns and await self._wants_more(process, stdout):
            self._events_at_close = len(self._recorder.events)
        await process.close_stdin()
        await process.wait()

    def conclude(self, life: Life) -> Life:
        """A loop over `input()` dies at the end of its input. That is no crash under a fault."""
        had_finished = self._events_at_close == len(self._recorder.events)
        return replace(life, code=0) if had_finished and life.stdout.strip() else life

    async def _wants_more(self, process: Process, stdout: Output) -> bool:
        """Wait until the agent wants its next line, or has ended."""
        events, now = self._recorder.events, asyncio.get_running_loop().time
        first, state, since = len(events), None, now()
        while (activity := await pause(process, stdout, events)) not in ("reading", "ended"):
            if state != (latest := (activity, len(events), stdout.size_bytes)):
                state, since = latest, now()
            if activity == "idle" and now() - since >= _silence_s(events[first:], stdout):
                break
        return activity != "ended"


def with_task(command: Sequence[str], task: str) -> list[str]:
    """Put the task for `{task}`. A shell's script gets it from a variable, so it stays text."""
    in_shell = PurePath(command[0]).name in _SHELLS
    words = []
    for before, word in zip(("", *command), command, strict=False):
        if in_shell and re.fullmatch(r"-[a-z]*c", before):
            variable = f"${{{TASK_VARIABLE}}}"
            words.append(word.replace(f"'{TASK}'", f'"{TASK}"').replace(TASK, variable))
        else:
            words.append(word.replace(TASK, task))
    return words


def _silence_s(turn: Sequence[Event], stdout: Output) -> float:
    """How long an event loop must be silent before its turn counts as answered.

    It waits for a line just as it waits for a timer, so only what it last did tells them apart.
    """
    last = turn[-1] if turn else None
    if isinstance(last, ModelResponse) and last.complete:
        wants_a_tool = any(block.get("type") == "tool_use" for block in last.content)
        if not wants_a_tool:
            return 0 if stdout.printed_after(last.seq) else _UNSURE_S
    if last is None:
        # One that has not begun reads its input to the end first.
        return 0 if stdout.has_new_text else _UNSURE_S
    if not stdout.printed_after(last.seq):
        return math.inf
    if isinstance(last, ToolResult) and last.seen is Seen.SUCCESS:
        return 0
    return _UNSURE_S + (last.retry_after_s or 0 if isinstance(last, ToolResult) else 0)


def _line(text: str) -> str:
    return " ".join(text.splitlines()) + "\n"
