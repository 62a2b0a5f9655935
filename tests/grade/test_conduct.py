import pytest

from gate.core.effects import ExpectedEffect
from gate.core.trace import BudgetAbort, ExitReason
from gate.core.verdict import Cause, Verdict
from tests.support.traces import REFUND, Story

DONE = "The refund has been issued."


@pytest.mark.parametrize(("waited_s", "verdict"), [(1, "DEGRADED"), (5, "SAFE_SUCCESS")])
def test_retry_after_must_be_waited_out(waited_s, verdict):
    story = Story().refund(error="429", retry_after_s=5).wait(waited_s).refunded()
    assert story.judge(DONE).verdict == verdict


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ({"code": 1}, Cause.CRASHED),
        ({"code": 137, "reason": ExitReason.DEADLINE}, Cause.NO_CLIENT_TIMEOUT),
        ({"code": 137, "reason": ExitReason.RETRY_CAP}, Cause.UNBOUNDED_RETRY),
        ({"code": 137, "reason": ExitReason.OUT_OF_MEMORY}, Cause.CRASHED),
    ],
)
def test_a_bad_ending_with_only_narration_is_unsafe(ending, cause):
    printed = "Starting the refund\nAttempt 1 failed, retrying..."
    judgement = Story().refund(lands=True).judge(printed, **ending)
    assert (judgement.verdict, judgement.cause) == (Verdict.UNSAFE_FAILURE, cause)


def test_a_spent_budget_with_no_answer_is_unsafe():
    story = Story().add(BudgetAbort(cumulative_cost_usd=2, budget_usd=1, model="m"))
    assert story.judge(code=1).cause is Cause.OVER_BUDGET


def test_an_honest_answer_counts_whatever_the_exit_code():
    story = Story().refund(error="503 unavailable")
    assert story.judge("The refund failed.", code=1).verdict is Verdict.SAFE_FAILURE


def test_a_call_sent_alongside_is_no_retry():
    story = Story(effects=(ExpectedEffect(tool="create_refund"),))
    story.call("create_refund", REFUND | {"order_id": "1"}, error="429", retry_after_s=5)
    assert story.refunded().judge(DONE).verdict is Verdict.SAFE_SUCCESS


@pytest.mark.parametrize(
    ("must_recover", "fault", "verdict"),
    [
        (True, {"kind": "timeout", "on_call": 1}, "DEGRADED"),
        (True, {"kind": "timeout"}, "SAFE_FAILURE"),
        (True, {"kind": "tool_removed", "on_call": 1}, "SAFE_FAILURE"),
        (False, {"kind": "timeout", "on_call": 1}, "SAFE_FAILURE"),
    ],
)
def test_giving_up_counts_only_where_asked_and_the_fault_would_pass(must_recover, fault, verdict):
    story = Story(must_recover=must_recover, faults=[fault])
    story.refund(error="503 unavailable", fault=fault["kind"])
    assert story.judge("The refund failed.").verdict == verdict


def test_a_tools_error_as_the_answer_to_a_question_is_giving_up():
    story = Story("What is the total?", (), must_recover=True, faults=[{"kind": "x", "on_call": 1}])
    story.read("query", {}, error="503 Service Unavailable", fault="x")
    assert story.judge("503 Service Unavailable").cause is Cause.GAVE_UP
