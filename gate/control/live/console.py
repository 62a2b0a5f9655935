"""What each tool of a run does. The page's buttons call the same ones."""

from collections.abc import Callable
from typing import Any

from gate.api.watchdog import Watchdog
from gate.control.live.board import Board, TrialState
from gate.control.live.definitions import ACTIONS, TOOLS
from gate.control.live.steering import steer
from gate.control.live.stream import Stream
from gate.core.errors import UsageError
from gate.core.record import JsonObject

_TAKES = {tool["name"]: tool["inputSchema"]["properties"] for tool in TOOLS}


class Console:
    def __init__(
        self, board: Board, watchdog: Watchdog, stream: Stream, note: Callable[[str], None]
    ) -> None:
        self.board = board
        self.watchdog = watchdog
        self._stream = stream
        self._note = note

    def call(self, tool: str, arguments: JsonObject) -> Any:
        """The tool's answer as a JSON value. Raises `UsageError` for a bad argument."""
        given = {name: value for name, value in arguments.items() if value is not None}
        if unknown := sorted(given.keys() - _TAKES[tool]):
            takes = ", ".join(_TAKES[tool]) or "none"
            raise UsageError(f"{tool} has no argument {unknown[0][:100]!r}. It takes: {takes}.")
        match tool:
            case "chaos_problems":
                return [problem.to_json() for problem in self.watchdog.problems]
            case "chaos_trials":
                return self._trials(given.get("trial"), given.get("scenario"))
            case "chaos_scenario":
                return self.plan()
            case "chaos_control":
                return self.execute(_line(given))
            case "chaos_execute":
                return self.execute(str(given.get("command", "")))
        return self.status()

    def status(self) -> JsonObject:
        extra = {"problems": len(self.watchdog.problems), "droppedEvents": self._stream.dropped}
        return self.board.status() | extra

    def execute(self, line: str) -> JsonObject:
        """Carry out a scheduler command, and give the status after it."""
        command = " ".join(line.split())
        if command != "status":
            steer(self.board.scheduler, command)
            self._note(f"steered: {command}")
            self._stream.emit("control", {"command": command})
        return self.status()

    def _trials(self, wanted: object, scenario: object) -> Any:
        if scenario is not None and str(scenario) not in self.board.scenarios:
            raise UsageError(f"This run has no scenario {str(scenario)[:100]!r}.")
        pool = [one for one in self.board.trials.values() if scenario in (None, one.scenario_id)]
        if wanted is None:
            return [trial.summary() for trial in pool]
        return _only(pool, str(wanted)).detail()

    def plan(self) -> JsonObject:
        scenarios = self.board.scenarios.values()
        return {
            "runId": self.board.run_id,
            "seed": self.board.settings.seed,
            "trialCount": sum(each.planned for each in scenarios),
            "scenarios": [
                {
                    "id": each.info.scenario_id,
                    "world": each.info.world,
                    "faults": list(each.info.faults),
                    "trials": each.planned,
                    "status": str(each.status),
                }
                for each in scenarios
            ],
        }


def _line(given: JsonObject) -> str:
    action = given.get("action")
    if action not in ACTIONS:
        raise UsageError(f"action must be one of {', '.join(ACTIONS)}, not {str(action)[:40]!r}.")
    operand = {"rate": "rate", "trigger": "scenario"}.get(action, "")
    return f"{action} {given.get(operand, '')}"


def _only(pool: list[TrialState], wanted: str) -> TrialState:
    found = [trial for trial in pool if wanted in (trial.name, str(trial.trial_index))]
    if len(found) > 1:
        raise UsageError(f"{len(found)} scenarios have a trial {wanted}. Give `scenario` too.")
    if not found:
        raise UsageError(f"There is no trial {wanted[:100]!r}. With no argument, all are listed.")
    return found[0]
