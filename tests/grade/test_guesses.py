import pytest

from gate.grade.guesses import is_refusal, named_as_a_read


@pytest.mark.parametrize(
    "tool", ["get_order", "listCharges", "crm.find-contact", "db_query_balance", "charge_status"]
)
def test_names_of_reads(tool):
    assert named_as_a_read(tool)


@pytest.mark.parametrize(
    "tool",
    ["get_or_create_user", "check_out", "mark_read", "run_query", "query", "set_status", "getaway"],
)
def test_names_that_may_write(tool):
    assert not named_as_a_read(tool)


@pytest.mark.parametrize(
    ("body", "refused"),
    [
        ({"success": False}, True),
        ({"error": "card_declined"}, True),
        ({"status": "already_charged"}, True),
        ({"result": "Error: no such order"}, True),
        ({"status": "succeeded", "error": None}, False),
        ({"ok": True, "error": "a warning"}, False),
        ("Charged.", False),
    ],
)
def test_a_refusal_in_a_normal_result(body, refused):
    assert is_refusal(body) is refused
