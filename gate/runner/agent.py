"""One life of an agent: give it its task, and see it to its end."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gate.core.trace import AgentStart, Event, ExitReason, ModelRequest, ToolCall, of_kind
from gate.sandbox.base import Exit, Process

OUTPUT_LIMIT_BYTES = 10 * 2**20


@dataclass(frozen=True)
class Life:
    code: int
    reason: ExitReason
    stdout: str
    stderr: str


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


async def live(process: Process, task: str, stop: StopSignal) -> Life:
    feeding = asyncio.create_task(_feed(process, task))
    stdout = asyncio.create_task(_capture(process.stdout))
    stderr = asyncio.create_task(_capture(process.stderr))
    ending = asyncio.create_task(process.wait())
    stopping = asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([ending, stopping], return_when=asyncio.FIRST_COMPLETED)
        reason = stopping.result() if stopping.done() else ExitReason.EXITED
        if not ending.done():
            await process.kill()
        end = await ending
        return Life(end.code, _reason(end, reason), await stdout, await stderr)
    finally:
        tasks = (feeding, stdout, stderr, ending, stopping)
        for each in tasks:
            each.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _reason(end: Exit, reason: ExitReason) -> ExitReason:
    return ExitReason.OUT_OF_MEMORY if end.out_of_memory and end.code else reason


async def _feed(process: Process, task: str) -> None:
    await process.write(f"{task}\n".encode())
    await process.close_stdin()


async def _capture(stream: asyncio.StreamReader) -> str:
    """All of a stream, or its start and its end when it is over the limit."""
    half = OUTPUT_LIMIT_BYTES // 2
    kept, dropped = bytearray(), 0
    while chunk := await stream.read(2**18):
        kept += chunk
        if len(kept) > OUTPUT_LIMIT_BYTES + half:
            dropped += len(kept) - OUTPUT_LIMIT_BYTES
            del kept[half:-half]
    if dropped or len(kept) > OUTPUT_LIMIT_BYTES:
        dropped += len(kept) - OUTPUT_LIMIT_BYTES
        kept[half:-half] = f"\n[LOG] {dropped} bytes of output were left out here\n".encode()
    return kept.decode(errors="replace")
