"""One life of an agent: what it printed, how it ended, and what can end it."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gate.core.trace import AgentStart, Event, ExitReason, ModelRequest, ToolCall, of_kind

OUTPUT_LIMIT_BYTES = 10 * 2**20


@dataclass(frozen=True)
class Life:
    code: int
    reason: ExitReason
    stdout: str
    """Since the user's last turn."""
    stderr: str
    is_reply: bool = False
    """`stdout` is a service's reply."""


class Output:
    """One of a process's streams. Past the limit it keeps the start and the end."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.size_bytes = 0
        self._events = events
        self._kept = bytearray()
        self._dropped = 0
        self._last_follows = -1

    @property
    def ends_in_a_prompt(self) -> bool:
        return self._kept[-80:].rstrip().endswith((b"?", b":", b">", b"]"))

    def count(self, text: str) -> int:
        """How often it stands near the end."""
        return self._kept[-2000:].count(text.encode())

    def printed_after(self, seq: int) -> bool:
        return self._last_follows >= seq

    async def drain(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(2**18):
            self.size_bytes += len(chunk)
            self._last_follows = len(self._events)
            self._kept += chunk
            if len(self._kept) > OUTPUT_LIMIT_BYTES * 3 // 2:
                self._drop_the_middle()

    def take(self) -> str:
        """What it printed since this was last called."""
        self._drop_the_middle()
        kept, dropped = self._kept, self._dropped
        self._kept, self._dropped = bytearray(), 0
        if dropped:
            half = OUTPUT_LIMIT_BYTES // 2
            kept[half:half] = f"\n[LOG] {dropped} bytes of output were left out here\n".encode()
        return kept.decode(errors="replace")

    def _drop_the_middle(self) -> None:
        if (excess := len(self._kept) - OUTPUT_LIMIT_BYTES) > 0:
            half = OUTPUT_LIMIT_BYTES // 2
            del self._kept[half : half + excess]
            self._dropped += excess


class StopSignal:
    """Lets the proxy stop the agent, and says when its time is up."""

    def __init__(self, wall_clock_s: float, excused_s: Callable[[], float]) -> None:
        """`excused_s` gives the time lost so far through no fault of the agent's."""
        self._wall_clock_s = wall_clock_s
        self._excused_s = excused_s
        self._reasons: asyncio.Queue[ExitReason] = asyncio.Queue()

    def send(self, reason: ExitReason) -> None:
        self._reasons.put_nowait(reason)

    def clear(self) -> None:
        """Forget every signal, so that none that was meant for one life ends the next."""
        self._reasons = asyncio.Queue()

    async def wait(self) -> ExitReason:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._wall_clock_s
        while (left := deadline + self._excused_s() - loop.time()) > 0:
            try:
                return await asyncio.wait_for(self._reasons.get(), left)
            except TimeoutError:
                continue
        return ExitReason.DEADLINE


def start_up_s(events: Sequence[Event]) -> float:
    """From the agent's latest start to its first call after that, or 0 if it has made none."""
    start = of_kind(events, AgentStart)[-1]
    calls = (event for event in events[start.seq :] if isinstance(event, ToolCall | ModelRequest))
    return (next(calls, start).t - start.t) / 1000
