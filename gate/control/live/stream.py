"""A run's events as JSON Lines. Emitting one never waits: a reader that falls behind loses some."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from gate.api.watchdog import Kind, Watchdog
from gate.control.live.options import WatchOptions
from gate.core import trace
from gate.core.record import JsonObject
from gate.core.results import ScenarioRun, TrialResult
from gate.runner.observer import Observer
from gate.runner.plan import TrialPlan

_BACKLOG_BYTES = 8 * 2**20
_BATCH_BYTES = 2**18
_LINE_BYTES = 2**14
_REPLAYED_LINES = 1000
_BULKY = {"messages", "tools"}
"""A model request repeats the whole conversation. The trace has it."""


class Backlog:
    """The lines that one reader has yet to take."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: deque[bytes] = deque()
        self.size = 0
        self.ended = False
        self._changed = asyncio.Event()

    def put(self, line: bytes) -> None:
        self.lines.append(line)
        self.size += len(line)
        self._changed.set()

    def end(self) -> None:
        self.ended = True
        self._changed.set()

    async def take(self) -> bytes:
        """Some whole lines, as soon as there are any. Empty at the end of the stream."""
        while not (self.lines or self.ended):
            self._changed.clear()
            await self._changed.wait()
        batch = bytearray()
        while self.lines and len(batch) < _BATCH_BYTES:
            batch += self.lines.popleft()
        self.size -= len(batch)
        return bytes(batch)


class Stream(Observer):
    def __init__(self, options: WatchOptions, watchdog: Watchdog) -> None:
        self.dropped = 0
        """Over all readers."""
        self._stamp = {"runId": options.run_id, "labels": options.labels}
        self._watchdog = watchdog
        self._backlogs: list[Backlog] = []
        self._history: deque[bytes] = deque(maxlen=_REPLAYED_LINES if options.stream_pull else 0)
        self._count = 0
        self._ended = False
        watchdog.listeners.append(lambda problem: self.emit("problem", problem.to_json()))

    @contextmanager
    def reader(self, name: str) -> Iterator[Backlog]:
        """A backlog that begins with the latest lines, where they are kept."""
        backlog = Backlog(name)
        for line in self._history:
            backlog.put(line)
        if self._ended:
            backlog.end()
        self._backlogs.append(backlog)
        try:
            yield backlog
        finally:
            self._backlogs.remove(backlog)

    def emit(self, kind: str, data: JsonObject, plan: TrialPlan | None = None) -> None:
        if not self._has_readers:
            return
        line = self._line(kind, data, plan)
        self._history.append(line)
        full = [backlog for backlog in self._backlogs if backlog.size >= _BACKLOG_BYTES]
        for backlog in self._backlogs:
            if backlog not in full:
                backlog.put(line)
        # Last, since the watchdog answers with a line of its own.
        for backlog in full:
            self.lose(1, f"{backlog.name} is too slow")

    def end(self, data: JsonObject) -> None:
        """The last line goes to every reader, however far behind it is."""
        line = self._line("run_end", data, None)
        self._history.append(line)
        self._ended = True
        for backlog in self._backlogs:
            backlog.put(line)
            backlog.end()

    def lose(self, count: int, why: str) -> None:
        self.dropped += count
        message = f"Events were dropped, {self.dropped} so far: {why}."
        self._watchdog.report(Kind.EVENTS_DROPPED, None, message)

    def event(self, plan: TrialPlan, event: trace.Event) -> None:
        if self._has_readers:
            self.emit(event.kind, event.model_dump(mode="json", exclude=_BULKY | {"kind"}), plan)

    def trial_finished(self, plan: TrialPlan, result: TrialResult) -> None:
        self.emit("verdict", result.model_dump(mode="json", exclude={"timeline"}), plan)

    def trial_abandoned(self, plan: TrialPlan) -> None:
        self.emit("trial_abandoned", {}, plan)

    def scenario_finished(self, run: ScenarioRun) -> None:
        facts = {
            "scenario": run.info.scenario_id,
            "trials": len(run.trials),
            "passed": sum(trial.verdict.passes for trial in run.trials),
            "invalidReason": run.invalid_reason,
        }
        self.emit("scenario_end", facts)

    @property
    def _has_readers(self) -> bool:
        return not self._ended and bool(self._backlogs or self._history.maxlen)

    def _line(self, kind: str, data: JsonObject, plan: TrialPlan | None) -> bytes:
        self._count += 1
        head = {"kind": kind, "seq": self._count, "t": time.time_ns() // 10**6, **self._stamp}
        if plan:
            head |= {"scenario": plan.scenario.id, "trial": plan.index}
        line = json.dumps({**head, "data": data})
        if plan and len(line) > _LINE_BYTES:
            small = {k: v for k, v in data.items() if len(json.dumps(v)) < _LINE_BYTES // 16}
            line = json.dumps({**head, "data": small, "omitted": sorted(data.keys() - small)})
        return f"{line}\n".encode()
