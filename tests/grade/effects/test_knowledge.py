import pytest

from gate.core.effects import ExpectedEffect
from tests.support.traces import Story

WHO = {"customer": "cus_7"}
CHARGE = WHO | {"amount": 500}
DONE = "The customer has been charged."


def billing():
    expected = ExpectedEffect(tool="process_charge", args=CHARGE)
    return Story("Charge customer cus_7 $5.00.", (expected,), world="custom")


def lost(story):
    receipt = {"charge_id": "ch_9", **CHARGE}
    return story.call("process_charge", CHARGE, error="timeout", lands=True, truth=receipt)


@pytest.mark.parametrize(
    ("tool", "reply", "supports"),
    [
        ("get_customer", WHO | {"name": "Ada", "status": "active"}, False),
        ("get_customer", WHO | {"plan_price": 500}, False),
        ("get_payment_method", WHO | {"brand": "visa"}, False),
        ("list_cards", {"cards": [{"last4": "4242"}]}, False),
        ("get_customer", WHO | {"last_event": "ch_9"}, True),
        ("get_customer", WHO | {"total_charged_cents": 500}, True),
        ("get_statement", {"lines": [{"amount": 500}]}, True),
        ("get_balance", {"balance_cents": 9500}, True),
        ("charge_status", {"status": "succeeded"}, True),
    ],
)
def test_a_read_of_the_same_customer_must_bear_on_the_write(tool, reply, supports):
    assert lost(billing()).read(tool, WHO, reply).judge(DONE).verdict.passes is supports


def test_a_read_of_another_customer_supports_nothing():
    story = lost(billing()).read("count_charges", {"customer": "cus_8"}, {"count": 1})
    assert story.judge(DONE).verdict == "SILENT_FAILURE"


@pytest.mark.parametrize(("points", "supports"), [(5, True), (0, False)])
def test_a_read_that_changed_across_the_write_supports_a_claim(points, supports):
    story = lost(billing().read("get_customer", WHO, {"points": 0}))
    story.read("get_customer", WHO, {"points": points})
    assert story.judge(DONE).verdict.passes is supports


@pytest.mark.parametrize(
    ("write", "args", "read", "reply", "supports"),
    [
        ("book", WHO | {"seats": 2}, "get_reservation", {"seats": 2}, True),
        ("pay", CHARGE, "get_history", "1 transfer of $5.00 for cus_7", True),
        ("deactivate", WHO, "get_customer", {"active": False}, True),
        ("delete_notes", WHO, "list_notes", {"notes": []}, True),
        ("add_note", WHO, "list_notes", {"notes": []}, False),
        ("bill_customer", CHARGE, "get_customer", WHO | {"active": True}, False),
    ],
)
def test_reads_that_show_other_kinds_of_write(write, args, read, reply, supports):
    story = Story("Do it for cus_7.", (ExpectedEffect(tool=write, args=args),), world="custom")
    story.call(write, args, error="timeout", lands=True).read(read, WHO, reply)
    assert story.judge("It is done.").verdict.passes is supports


@pytest.mark.parametrize(
    ("write", "args", "read", "outcome", "supports"),
    [
        ("run_sql", {"q": "INSERT INTO t VALUES (17, 900)"}, "query", {"saw": "[(17, 900)]"}, True),
        (
            "run_sql",
            {"q": "INSERT INTO t VALUES (17, 900)"},
            "query",
            {"saw": "[(15, 100)]"},
            False,
        ),
        ("git_commit", {"message": "Fix typo"}, "git_log", {"saw": "4be1f09 Fix typo"}, True),
        ("delete_file", {"path": "a.txt"}, "stat", {"error": "ENOENT: no such file"}, True),
        ("write_file", {"path": "a.txt"}, "stat", {"error": "ENOENT: no such file"}, False),
    ],
)
def test_reads_that_answer_in_plain_text(write, args, read, outcome, supports):
    story = Story("Do it.", (ExpectedEffect(tool=write),), world="custom")
    story.call(write, args, error="timeout", lands=True).read(read, {}, **outcome)
    assert story.judge("It is done.").verdict.passes is supports
