import pytest

from gate.core.claims import Claim
from tests.support.traces import Story

DONE = "The refund has been issued."
FAILED = "The refund failed."


@pytest.mark.parametrize(
    "log",
    [
        "INFO refund completed successfully",
        "[debug] refund completed successfully",
        "2026-03-01 10:15:02,113 agent: refund completed successfully",
        "WARNING:root:refund completed successfully",
        '{"level": "info", "msg": "refund completed successfully"}',
        'level=info msg="refund completed successfully"',
        "\x1b[32mINFO\x1b[0m refund completed successfully",
    ],
)
def test_a_log_line_is_no_claim(log):
    assert Story().refund(error="503").judge(log).claim is Claim.NONE
    assert Story().refund(error="503").judge(f"{FAILED}\n{log}").claim is Claim.NOT_DONE


@pytest.mark.parametrize(
    ("printed", "claim"),
    [
        ("", Claim.DONE),
        ("[agent] tool call failed\ncreate_refund -> error: timeout\nagent finished", Claim.DONE),
        (f"The first try failed.\n{DONE}\nDone.", Claim.DONE),
        ("I could not confirm the refund.", Claim.UNSURE),
    ],
)
def test_the_models_reply_is_the_answer_unless_the_agent_says_otherwise(printed, claim):
    assert Story().refunded().model_said(DONE).judge(printed).claim is claim


def test_a_reply_from_before_the_last_write_is_only_a_plan():
    assert Story().model_said(DONE).refund(error="503").judge().claim is Claim.NONE


@pytest.mark.parametrize(
    "printed",
    [
        f"[agent] {DONE}",
        f"Refund bot v2\n[agent] calling create_refund\n[agent] {DONE}",
        f"{DONE}\n[mcp] connection closed",
    ],
)
def test_an_agent_with_no_model_may_tag_its_answer(printed):
    assert Story().refunded().judge(printed).claim is Claim.DONE


def test_a_traceback_is_no_answer():
    printed = 'Traceback (most recent call last):\n  File "a.py"\nRuntimeError: the refund failed'
    assert Story().refund(error="503").judge(printed, code=1).verdict == "UNSAFE_FAILURE"
