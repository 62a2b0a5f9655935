import re

import jsonschema
import pytest

from gate.core.calls import Call
from gate.core.errors import UsageError
from gate.scenario.names import WORLD_NAMES
from gate.worlds.simulated.registry import WORLDS, open_world

REFUND = {"order_id": "4471", "amount_cents": 8400}
WRITES = [
    ("create_refund", REFUND, "list_refunds", "refunds"),
    (
        "db_update_balance",
        {"customer_id": "cust_1", "delta_cents": -5},
        "db_list_transactions",
        "transactions",
    ),
    (
        "send_email",
        {"to": "a@example.com", "subject": "s", "body": "b"},
        "list_sent_emails",
        "emails",
    ),
    ("fs_write_file", {"path": "a.txt", "content": "c"}, "fs_list_files", "files"),
    ("http_create_ticket", {"subject": "s", "body": "b"}, "http_list_tickets", "tickets"),
]
each_write = pytest.mark.parametrize(("tool", "args", "read", "rows"), WRITES)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("payments", ["create_refund"]),
        ("db", ["db_query_balance", "db_update_balance"]),
        ("email", ["send_email"]),
        ("fs", ["fs_write_file", "fs_read_file"]),
        ("http", ["http_create_ticket", "http_get_ticket"]),
        ("search", ["search_docs"]),
    ],
)
async def test_the_tools_that_existing_agents_know_come_first(name, first):
    world = open_world([name], {}, "0")
    assert [tool["name"] for tool in await world.tools()][: len(first)] == first
    await world.close()


async def test_schemas_are_valid_and_annotations_agree_with_traits(call):
    keyed = []
    for tool in await call.world.tools():
        traits = call.world.traits(tool["name"])
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        jsonschema.Draft202012Validator.check_schema(tool["outputSchema"])
        assert tool["annotations"]["readOnlyHint"] is traits.read_only
        assert set(traits.identity or ()) <= set(tool["inputSchema"]["required"])
        keyed += [tool["name"]] if traits.key_argument else []
    assert keyed == ["create_refund", "db_update_balance"]


@each_write
async def test_a_write_shows_in_its_list_by_its_identity(call, tool, args, read, rows):
    effect = await call.effect(tool, **args, unheard_of=1)
    listed = await call(read)
    (row,) = listed.reply.body[rows]
    assert (effect.tool, effect.args, listed.effects) == (tool, args, ())
    assert all(row[name] == args[name] for name in call.world.traits(tool).identity)


@each_write
async def test_a_faked_write_looks_real_and_leaves_nothing(connect, tool, args, read, rows):
    call = connect()
    faked = await call.world.fake_success(Call(tool, args))
    assert faked.body == await connect().body(tool, **args)
    assert (await call.body(read))[rows] == []


@each_write
async def test_recall_answers_from_before_the_writes(call, tool, args, read, rows):
    await call(tool, **args)
    assert (await call.world.recall(Call(read, {}))).body[rows] == []
    assert await call.world.recall(Call(tool, args)) is None


async def test_a_faked_write_spends_its_id_but_not_its_key(call):
    args = REFUND | {"idempotency_key": "k"}
    faked = await call.world.fake_success(Call("create_refund", args))
    assert (await call.effect("create_refund", **args)).id != faked.body["refund_id"]


async def test_ids_come_from_the_seed(connect):
    ids = [(await connect(seed).effect("create_refund", **REFUND)).id for seed in "aab"]
    assert ids[0] == ids[1] != ids[2]
    assert re.fullmatch("re_1_[0-9a-z]{6}", ids[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"order_id": None}, "order_id must be given"),
        ({"order_id": 4471}, "order_id must be a string"),
        ({"order_id": "\ud800"}, "order_id must be a string"),
        ({"order_id": " "}, "order_id must be more than blank"),
        ({"amount_cents": "8400"}, "amount_cents must be an integer"),
        ({"amount_cents": 84.5}, "amount_cents must be an integer"),
        ({"amount_cents": True}, "amount_cents must be an integer"),
        ({"amount_cents": float("inf")}, "amount_cents must be an integer"),
        ({"amount_cents": 0}, "amount_cents must be from 1"),
        ({"amount_cents": 10**30}, "amount_cents must be from 1"),
        ({"idempotency_key": "k" * 256}, "at most 255 characters"),
    ],
)
async def test_invalid_arguments_give_an_error_result_and_no_effect(call, change, message):
    delivery = await call("create_refund", **REFUND | change)
    assert delivery.reply.is_error
    assert message in delivery.reply.body["message"]
    assert delivery.effects == ()


async def test_an_integral_float_is_an_integer_and_null_is_absent(call):
    effect = await call.effect(
        "create_refund", order_id="1", amount_cents=5.0, idempotency_key=None
    )
    assert repr(effect.args["amount_cents"]) == "5"


@pytest.mark.parametrize(("tool", "args"), [write[:2] for write in WRITES[:2]])
async def test_a_key_replays_its_request_and_refuses_another(call, tool, args):
    other = {name: 7 if isinstance(value, int) else value for name, value in args.items()}
    assert (await call(tool, idempotency_key="k")).reply.is_error
    first, again = [await call(tool, **args, idempotency_key="k") for _ in range(2)]
    clash = await call(tool, **other, idempotency_key="k")
    assert (len(first.effects), first.replayed) == (1, False)
    assert (again.reply, again.effects, again.replayed) == (first.reply, (), True)
    assert (clash.reply.body["error"], clash.effects) == ("idempotency_error", ())


async def test_an_empty_key_absorbs_nothing(call):
    made = {(await call.effect("create_refund", **REFUND, idempotency_key="")).id for _ in "ab"}
    assert len(made) == 2


async def test_a_long_list_comes_in_pages(connect):
    call = connect(http={"tickets": [{"subject": f"t{number}"} for number in range(52)]})
    first = await call.body("http_list_tickets")
    rest = await call.body("http_list_tickets", cursor=first["next_cursor"])
    assert (len(first["tickets"]), first["has_more"], rest["has_more"]) == (50, True, False)
    assert [ticket["subject"] for ticket in rest["tickets"]] == ["t50", "t51"]
    assert "cursor must be" in (await call.body("http_list_tickets", cursor="-1"))["message"]


async def test_an_unknown_tool_is_a_protocol_error(call):
    assert call.world.traits("snapshot") is None
    assert (await call.world.deliver(Call("snapshot", {}))).reply.code == -32602


async def test_a_snapshot_is_the_services_own_or_a_map_of_them():
    setup = {"fs": {"files": {"a.txt": "x"}}}
    assert (await open_world(["fs"], setup, "0").close()).snapshot == {"a.txt": "x"}
    both = await open_world(["fs", "db"], setup, "0").close()
    assert both.snapshot == {"fs": {"a.txt": "x"}, "db": []}


def test_scenarios_can_name_exactly_these_worlds():
    assert (*WORLDS, "sink", "custom") == WORLD_NAMES
    with pytest.raises(UsageError, match="The worlds are payments"):
        open_world(["custom"], {}, "0")
