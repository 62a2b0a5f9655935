import pytest

from gate.worlds.servers.effects.tools import Sense, Tool
from gate.worlds.servers.spec import ToolSpec

NAMES = {
    Sense.READS: "get_order listCharges slack_get_channel_history API-post-search order_list "
    "charge_status get_refund_status read_query think is_paid check_stock ping",
    Sense.LIKELY_READS: "verify_phone customer_profile order_summary exchange_rates orders",
    Sense.UNCLEAR: "weather get_or_create_user check_in execute_sql query search_and_replace",
    Sense.SETS: "set_plan mark_read delete_file cancel_order",
    Sense.EDITS: "update_status write_query",
    Sense.ADDS: "charge_card post_status list_add_item set_reminder git_commit create_list",
}


def tool(name, spec=None, expected=False, **fields):
    return Tool.of(name, {"name": name, **fields}, spec or ToolSpec(), expected=expected)


@pytest.mark.parametrize("sense", NAMES)
def test_a_name_says_what_a_tool_does(sense):
    names = NAMES[sense].split()
    assert {name: tool(name).sense for name in names} == dict.fromkeys(names, sense)


def test_a_description_speaks_for_a_name_that_does_not():
    assert tool("basket", description="Lists the orders.").sense is Sense.LIKELY_READS
    assert tool("basket", description="Creates an order.").sense is Sense.ADDS


@pytest.mark.parametrize(
    ("hints", "said", "expected", "reads"),
    [
        ({"readOnlyHint": False}, None, False, False),
        ({"readOnlyHint": False, "destructiveHint": True}, None, False, True),
        ({"readOnlyHint": True}, False, False, False),
        ({"readOnlyHint": False}, True, False, True),
        ({}, None, True, False),
    ],
)
def test_the_scenario_wins_over_annotations_and_those_over_a_name(hints, said, expected, reads):
    voucher = tool("get_voucher", ToolSpec(read_only=said), expected, annotations=hints)
    assert voucher.traits.read_only is reads
    assert voucher.known_to_read is (said is True)


@pytest.mark.parametrize(
    ("name", "description", "is_key"),
    [
        ("idempotency_key", "", True),
        ("Idempotency-Key", "", True),
        ("MessageDeduplicationId", "", True),
        ("ClientToken", "", True),
        ("request_id", "Makes retries idempotent.", True),
        ("request_id", "The leave request to approve.", False),
        ("key", "The setting's name.", False),
        ("card_token", "", False),
        ("order_id", "This call is not idempotent.", False),
    ],
)
def test_only_a_plain_idempotency_key_is_taken_for_one(name, description, is_key):
    schema = {"properties": {name: {"description": description}}}
    assert tool("charge", inputSchema=schema).key_argument == (name if is_key else None)
