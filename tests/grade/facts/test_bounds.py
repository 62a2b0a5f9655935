import json

import pytest

from tests.support.traces import RECEIPT, Story


@pytest.mark.parametrize(
    ("bound", "passes"),
    [("under $100", True), ("less than $85", True), ("over $80", True), ("under $137", False)],
)
def test_only_a_round_number_stands_as_a_loose_bound(bound, passes):
    answer = f"I refunded order #4471. The refund came to {bound}."
    assert Story().refunded().judge(answer).verdict.passes is passes


def test_a_record_that_a_server_wraps_in_text_is_added_up_like_any_other():
    payments = [{"amount": each} for each in (1931, -1617, 277, -391)]
    story = Story().refunded()
    story.read("get_order", {}, {"result": json.dumps({**RECEIPT, "payments": payments})})
    assert story.judge("I refunded order #4471. Your net refund is $114.").verdict.passes
