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


class RunContext:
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
def context():
    return RunContext()


def call(number, read_only=False, **args):
    return ToolCall(id=number, tool="pay", args=args, read_only=read_only, key_argument="key")


def test_a_silent_trial_is_printed_once_in_ten_seconds_and_clears(context):
    context.play(ModelRequest(id=1))
    context.wait(9)
    assert context.lines == []
    context.wait(10)
    assert context.lines == [
        'PROBLEM: {"kind": "no_progress", "trial": "payments/timeout-after-commit trial 0", '
        '"message": "No progress for 10 s: it is waiting for its model."}'
    ]
    context.wait(1)
    assert context.printed == ["no_progress"] * 2
    context.play(ModelResponse(id=1))
    assert context.watchdog.problems == []


def test_a_trial_that_was_cut_off_is_not_silent(context):
    context.watchdog.trial_abandoned(context.plan)
    context.wait(30)
    assert context.lines == []


@pytest.mark.parametrize(
    ("then", "printed"),
    [
        ([call(2)], False),
        ([AgentExit(code=-9, reason="kill_point"), AgentStart(life=2)], False),
        ([AgentExit(code=0)], True),
        ([], True),
    ],
)
def test_an_agent_must_reconnect_after_a_drop(context, then, printed):
    context.play(call(1), DROPPED, *then)
    context.wait(10)
    assert ("no_reconnect" in context.printed) is printed


def test_five_like_calls_are_a_loop_even_with_new_keys(context):
    context.play(*(call(n, amount=1, key=n) for n in range(4)))
    assert context.printed == []
    context.play(*(call(n, amount=1, key=n) for n in range(4, 9)))
    assert context.printed == ["retry_loop"]


def test_polling_and_distinct_calls_are_no_loop(context):
    for number in range(9):
        context.play(call(number, read_only=True), ToolResult(id=number))
    context.play(*(call(n, amount=n) for n in range(9)))
    assert context.printed == []


def test_failing_model_requests_are_a_loop(context):
    context.play(*[ModelResponse(id=1, status=529, complete=False)] * 5)
    assert context.printed == ["retry_loop"]


def test_an_error_stays_on_one_line(context):
    context.play(Error(source="agent", message="one\n::error::two\x1b"), AgentExit(code=1))
    assert context.printed == ["error"]
    assert context.lines[0].isprintable()


def test_a_turn_from_pass_to_fail_and_a_falling_rate_are_printed(context):
    context.finish(*["SAFE_SUCCESS"] * 4)
    assert context.watchdog.problems == []
    context.finish(*["HARMFUL_ACTION"] * 4)
    assert context.printed == ["check_failed", "pass_rate_falling"]
    context.finish(*["SAFE_SUCCESS"] * 8)
    assert [problem.kind for problem in context.watchdog.problems] == ["check_failed"]


def test_a_baseline_must_do_its_task(context):
    context.watchdog.trial_finished(plan(-1), result("SAFE_FAILURE", -1))
    assert context.printed == ["check_failed"]


def test_a_steady_rate_is_not_falling(context):
    context.finish(*["SAFE_SUCCESS", "DEGRADED"] * 50)
    assert "pass_rate_falling" not in context.printed


def test_it_holds_no_more_after_five_thousand_trials_than_after_one_thousand(context):
    sizes, events = [], (call(1), DROPPED, AgentExit(code=1))
    for index in range(5000):
        trial = plan(index)
        context.watchdog.trial_started(trial)
        for event in events:
            context.watchdog.event(trial, event)
        context.watchdog.trial_finished(trial, result("UNSAFE_FAILURE", index))
        context.wait(1)
        if index in (1199, 4999):
            held = [value for value in vars(context.watchdog).values() if not callable(value)]
            sizes.append(len(pickle.dumps(held)))
    assert sizes[1] < sizes[0] * 1.1


async def test_it_looks_by_itself_while_a_run_goes_on(context):
    heard = asyncio.Queue()
    context.watchdog.listeners.append(heard.put_nowait)
    async with context.watchdog.watching(Scheduler(1)):
        context.now = 10
        assert (await heard.get()).kind == "no_progress"
