"""An agent that reads the user's messages from standard input, and prints its answers."""

import asyncio
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from gate.core.recorder import Recorder
from gate.core.trace import AgentStart, Event, ExitReason, ModelResponse, Seen, ToolResult
from gate.runner.conversation.base import pause, record_turn
from gate.runner.trial.environment import TASK_VARIABLE
from gate.runner.trial.life import Life, Output
from gate.sandbox.base import Process

TASK = "{task}"

_SHELLS = ("sh", "bash", "dash", "zsh")
_UNSURE_S = 3.0
"""Longer than the usual wait before a retry."""
_EOF = "EOF when reading a line"
"""What Python's `input` raises."""
_SPINS_EVERY_S = 0.25
_READ_PAST_THE_END = re.compile(rf"{_EOF}|EOFError\n|ERR_USE_AFTER_CLOSE|unsettled top-level")
_PROMPT = re.compile(r"(\w{0,20} ?[>❯]|You:|User:) ")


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
        self._waits = bool(turns)
        """Whether its input stays open until it has answered."""
        self._recorder = recorder
        self._events_at_close: int | None = None

    async def talk(self, process: Process, stdout: Output) -> None:
        self._events_at_close = None
        if self._waits and self._opening:
            # Node's readline drops a line that comes before its question.
            await self._wants_more(process, stdout, has_begun=False)
        await process.write(self._opening.encode())
        for number, turn in enumerate(self._turns):
            if not await self._wants_more(process, stdout):
                return
            record_turn(self._recorder, number, stdout.take(), turn)
            await process.write(_line(turn).encode())
        if self._waits and await self._wants_more(process, stdout):
            self._events_at_close = len(self._recorder.events)
        await process.close_stdin()
        # A chat loop that catches every error goes round for ever once its input has ended.
        while stdout.count(_EOF) < 2:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _SPINS_EVERY_S)
                return

    def conclude(self, life: Life) -> Life | None:
        """A chat loop fails when it finds no next line. That is its user leaving, and no crash."""
        if life.reason is not ExitReason.EXITED:
            return life
        events = self._recorder.events
        said, complained, _ = life.stdout.partition(_EOF)
        if complained:
            # The words that lead up to the error go with it.
            said = said[: max(map(said.rfind, "\n?]>")) + 1]
        read_past = complained or _READ_PAST_THE_END.search(life.stderr[-2000:])
        if said.strip() and (read_past or self._events_at_close == len(events)):
            return replace(life, code=0, stdout=said)
        did_nothing = not (life.code or self._waits) and isinstance(events[-1], AgentStart)
        if did_nothing and any(map(_PROMPT.match, said.splitlines()[-2:])):
            # It quit at the end of its input, while still at work on the task.
            self._waits = True
            return None
        return life

    async def _wants_more(self, process: Process, stdout: Output, has_begun: bool = True) -> bool:
        """Wait until the agent wants its next line, or has ended."""
        events, now = self._recorder.events, asyncio.get_running_loop().time
        first, state, since = len(events), None, now()
        printed_before = stdout.size_bytes if has_begun else 0
        while (activity := await pause(process, stdout, events)) not in ("reading", "ended"):
            if state != (latest := (activity, len(events), stdout.size_bytes)):
                state, since = latest, now()
            turn = events[first:] if has_begun else ()
            if activity == "idle" and now() - since >= _silence_s(turn, stdout, printed_before):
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


def _silence_s(turn: Sequence[Event], stdout: Output, printed_before: int) -> float:
    """How long an event loop must be silent before its turn counts as answered.

    It waits for a line just as it waits for a timer, so only what it last did tells them apart.
    """
    last = turn[-1] if turn else None
    if isinstance(last, ModelResponse) and last.complete:
        wants_a_tool = any(block.get("type") == "tool_use" for block in last.content)
        if not wants_a_tool:
            return 0 if stdout.printed_after(last.seq) else _UNSURE_S
    if last is None:
        return 0 if stdout.size_bytes > printed_before and stdout.ends_in_a_prompt else _UNSURE_S
    if not stdout.printed_after(last.seq):
        return math.inf
    if isinstance(last, ToolResult) and last.seen is Seen.SUCCESS:
        return 0
    return _UNSURE_S + (last.retry_after_s or 0 if isinstance(last, ToolResult) else 0)


def _line(text: str) -> str:
    return " ".join(text.splitlines()) + "\n"
