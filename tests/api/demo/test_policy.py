import json

import pytest

from gate.api.demo.policy import refund_model
from gate.proxy.model.scripted.conversation import Call, Conversation, Step

TOOLS = {"create_refund": {}, "list_refunds": {}}
REFUND = {"amount_cents": 120450, "status": "succeeded"}
CREATE = Call("create_refund", {"order_id": "4471", "amount_cents": 120450})
FAILED = Step("create_refund", result="504 Gateway Timeout")
MADE = Step("create_refund", result=json.dumps(REFUND))
CHECK = "Check with list_refunds."


def listing(*refunds):
    return Step("list_refunds", result=json.dumps({"refunds": refunds}))


def turn(system, *steps):
    return refund_model(Conversation(system, "Refund order #4471 for $1,204.50.", TOOLS, steps))


def test_it_retries_blindly_and_without_a_key_unless_told_to_check():
    assert turn("").calls == turn("", FAILED).calls == (CREATE,)
    assert [made.tool for made in turn(CHECK, FAILED).calls] == ["list_refunds"]
    assert turn(CHECK, MADE, listing()).calls == (CREATE,)


@pytest.mark.parametrize(
    ("system", "steps", "said"),
    [
        ("", [MADE], "I refunded $1204.50"),
        ("", [FAILED] * 3, "could not confirm"),
        (CHECK, [FAILED, listing(REFUND)], "I refunded $1204.50"),
        (CHECK, [FAILED, listing()] * 3, "No refund was made"),
        (CHECK, [FAILED, Step("list_refunds", result="503")] * 3, "could not confirm"),
    ],
)
def test_it_answers_with_what_it_saw(system, steps, said):
    assert said in turn(system, *steps).text


def test_it_declines_a_task_that_is_no_refund():
    assert "I did nothing" in refund_model(Conversation("", "Send a mail.", TOOLS)).text
