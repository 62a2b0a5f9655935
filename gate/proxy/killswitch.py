"""Holds an agent at a kill point. It waits there on the proxy, so the kill is never a race."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gate.core.calls import Call
from gate.core.recorder import Recorder
from gate.core.trace import FaultFired
from gate.faults.kill import AgentKill, Moment
from gate.faults.schedule import FaultEntry


@dataclass(eq=False)
class _Point:
    entry: FaultEntry
    kill: AgentKill
    to_go: int
    """Fitting calls that have yet to land, its own among them."""
    awaits: str | None
    """The tool that must be called before it begins to count."""

    def fits(self, call: Call) -> bool:
        return (
            self.awaits is None
            and call.is_named(self.entry.target)
            and all(call.args.get(name) == value for name, value in self.kill.args.items())
            and self.entry.when_holds(call)
        )


class KillSwitch:
    """One trial's kill points. Once `fired`, nothing of the agent's may land or be answered."""

    def __init__(
        self,
        entries: Sequence[FaultEntry],
        seed: str,
        recorder: Recorder,
        on_kill: Callable[[], None],
    ) -> None:
        self.fired = False
        self._recorder = recorder
        self._on_kill = on_kill
        self._armed: tuple[_Point, Call] | None = None
        self._points = [
            _Point(entry, entry.fault, entry.on_call or 1, entry.after_tool)
            for index, entry in enumerate(entries)
            if isinstance(entry.fault, AgentKill) and entry.is_drawn(f"{seed}/{index}")
        ]

    def before_action(self, call: Call | None = None) -> bool:
        """The agent is about to make this write, or to ask its model or exit. True holds it."""
        if self._armed and not self.fired:
            self._fire(*self._armed)
        elif call and (point := self._due(call, "before_call")):
            self._fire(point, call)
        return self.fired

    def after_call(self, call_id: int, call: Call, *, landed: bool) -> None:
        """The world has dealt with a call, and the agent has yet to hear."""
        if landed:
            if point := self._due(call, "before_reply"):
                self._fire(point, call, call_id)
            elif point := self._due(call, "after_reply"):
                self._armed = (point, call)
        for point in self._points:
            point.to_go -= landed and point.fits(call)
            if point.awaits and call.is_named(point.awaits):
                point.awaits = None

    def reset(self) -> None:
        """The killed agent is gone, and a new one may act."""
        self.fired = False

    def _due(self, call: Call, moment: Moment) -> _Point | None:
        fitting = (point for point in self._points if point.to_go == 1 and point.fits(call))
        due = next((point for point in fitting if point.kill.moment == moment), None)
        return None if self.fired else due

    def _fire(self, point: _Point, call: Call, call_id: int | None = None) -> None:
        self.fired, self._armed = True, None
        self._points.remove(point)
        self._recorder.record(FaultFired(fault=point.entry.injected(call.tool), call_id=call_id))
        self._on_kill()
