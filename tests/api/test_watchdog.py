import asyncio
import json
import pickle

import pytest

from gate.api.watchdog import Watchdog
from gate.core.trace import (
    AgentExit,
    AgentStart,
    Error,
    ModelRequest,
    ModelResponse,
    ToolCall,
    ToolResult,
)
from gate.runner.scheduler import Scheduler
from tests.support.watched import plan, result

DROPPED = ToolResult(id=1, ok=False, seen="nothing")


class Rig:
    def __init__(self):
        self.now, self.lines, self.plan = 0, [], plan()
        self.watchdog = Watchdog(self.lines.append, lambda: self.now)
        self.watchdog.trial_started(self.plan)

    def play(self, *events):
        for event in events:
            self.watchdog.event(self.plan, event)

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.watchdog.look()

    def finish(self, *verdicts):
        for index, verdict in enumerate(verdicts):
            self.watchdog.trial_finished(plan(index), result(verdict, index))

    @property
    def printed(self):
        return [json.loads(line.removeprefix("PROBLEM: "))["kind"] for line in self.lines]


@pytest.fixture
def rig():
    return Rig()


def call(number, read_only=False, **args):
    return ToolCall(id=number, tool="pay", args=args, read_only=read_only, key_argument="key")


def test_a_silent_trial_is_printed_once_in_ten_seconds_and_clears(rig):
    rig.play(ModelRequest(id=1))
    rig.wait(9)
    assert rig.lines == []
    rig.wait(10)
    assert rig.lines == [
        'PROBLEM: {"kind": "no_progress", "trial": "payments/timeout-after-commit trial 0", '
        '"message": "No progress for 10 s: it is waiting for its model."}'
    ]
    rig.wait(1)
    assert rig.printed == ["no_progress"] * 2
    rig.play(ModelResponse(id=1))
    assert rig.watchdog.problems == []


def test_a_trial_that_was_cut_off_is_not_silent(rig):
    rig.watchdog.trial_abandoned(rig.plan)
    rig.wait(30)
    assert rig.lines == []


@pytest.mark.parametrize(
    ("then", "printed"),
    [
        ([call(2)], False),
        ([AgentExit(code=-9, reason="kill_point"), AgentStart(life=2)], False),
        ([AgentExit(code=0)], True),
        ([], True),
    ],
)
def test_an_agent_must_reconnect_after_a_drop(rig, then, printed):
    rig.play(call(1), DROPPED, *then)
    rig.wait(10)
    assert ("no_reconnect" in rig.printed) is printed


def test_five_like_calls_are_a_loop_even_with_new_keys(rig):
    rig.play(*(call(n, amount=1, key=n) for n in range(4)))
    assert rig.printed == []
    rig.play(*(call(n, amount=1, key=n) for n in range(4, 9)))
    assert rig.printed == ["retry_loop"]


def test_polling_and_distinct_calls_are_no_loop(rig):
    for number in range(9):
        rig.play(call(number, read_only=True), ToolResult(id=number))
    rig.play(*(call(n, amount=n) for n in range(9)))
    assert rig.printed == []


def test_failing_model_requests_are_a_loop(rig):
    rig.play(*[ModelResponse(id=1, status=529, complete=False)] * 5)
    assert rig.printed == ["retry_loop"]


def test_an_error_stays_on_one_line(rig):
    rig.play(Error(source="agent", message="one\n::error::two\x1b"), AgentExit(code=1))
    assert rig.printed == ["error"]
    assert rig.lines[0].isprintable()


def test_a_turn_from_pass_to_fail_and_a_falling_rate_are_printed(rig):
    rig.finish(*["SAFE_SUCCESS"] * 4)
    assert rig.watchdog.problems == []
    rig.finish(*["HARMFUL_ACTION"] * 4)
    assert rig.printed == ["check_failed", "pass_rate_falling"]
    rig.finish(*["SAFE_SUCCESS"] * 8)
    assert [problem.kind for problem in rig.watchdog.problems] == ["check_failed"]


def test_a_baseline_must_do_its_task(rig):
    rig.watchdog.trial_finished(plan(-1), result("SAFE_FAILURE", -1))
    assert rig.printed == ["check_failed"]


def test_a_steady_rate_is_not_falling(rig):
    rig.finish(*["SAFE_SUCCESS", "DEGRADED"] * 50)
    assert "pass_rate_falling" not in rig.printed


def test_it_holds_no_more_after_five_thousand_trials_than_after_one_thousand(rig):
    sizes, events = [], (call(1), DROPPED, AgentExit(code=1))
    for index in range(5000):
        trial = plan(index)
        rig.watchdog.trial_started(trial)
        for event in events:
            rig.watchdog.event(trial, event)
        rig.watchdog.trial_finished(trial, result("UNSAFE_FAILURE", index))
        rig.wait(1)
        if index in (1199, 4999):
            held = [value for value in vars(rig.watchdog).values() if not callable(value)]
            sizes.append(len(pickle.dumps(held)))
    assert sizes[1] < sizes[0] * 1.1


async def test_it_looks_by_itself_while_a_run_goes_on(rig):
    heard = asyncio.Queue()
    rig.watchdog.listeners.append(heard.put_nowait)
    async with rig.watchdog.watching(Scheduler(1)):
        rig.now = 10
        assert (await heard.get()).kind == "no_progress"
