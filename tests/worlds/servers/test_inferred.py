import pytest

from gate.core.calls import Call, Result, RpcError
from gate.worlds.base import Traits
from gate.worlds.servers.inferred import Repeats, Reversals, is_rehearsal, succeeded, traits_of
from gate.worlds.servers.spec import ToolSpec


def reply(body):
    if isinstance(body, dict):
        return Result.of(body)
    return Result({"content": [{"type": "text", "text": body}]})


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
        ("order_id", "This call is not idempotent.", False),
    ],
)
def test_only_a_plain_idempotency_key_is_taken_for_one(name, description, is_key):
    tool = {"inputSchema": {"properties": {name: {"description": description}}}}
    assert traits_of(tool, None).key_argument == (name if is_key else None)


@pytest.mark.parametrize(
    ("first", "second", "absorbed"),
    [
        ({"id": 1}, {"id": 1, "replayed": True}, True),
        ({"id": 1}, {"id": 2}, False),
        ({"charge": {"chargeId": "a"}}, {"charge": {"chargeId": "b"}}, False),
        ({"ticket_number": 7}, {"ticket_number": 8}, False),
        ({"id": 1, "request_id": "a", "at": 1}, {"id": 1, "request_id": "b", "at": 2}, True),
        ({"id": 1}, {"status": "already done"}, True),
        ("Charged ch_1 for #44", "Charged ch_2 for #44", False),
        ("Charged ch_1 for #44", "Already charged: ch_1", True),
        ("Created, id: 17", "Created, id: 18", False),
        ("Done at 10:01 (req_1)", "Done at 10:02 (req_2)", True),
        ({"result": "Opened TK-1"}, {"result": "Opened TK-2"}, False),
    ],
)
def test_a_new_id_shows_that_the_server_did_it_again(first, second, absorbed):
    repeats, call, traits = Repeats(), Call("t", {"k": "x"}), Traits(key_argument="k")
    assert not repeats.absorbed(call, reply(first), {}, traits)
    assert repeats.absorbed(call, reply(second), {}, traits) is absorbed


@pytest.mark.parametrize(
    ("hint", "second", "absorbed"),
    [
        (True, Call("t", {"k": "", "n": 1.0}), True),
        (True, Call("t", {"k": "", "n": 2}), False),
        (True, Call("other", {"k": "", "n": 1}), False),
        (False, Call("t", {"k": "", "n": 1}), False),
    ],
)
def test_with_no_key_only_an_idempotent_tool_absorbs_the_same_call(hint, second, absorbed):
    repeats, traits = Repeats(), Traits(key_argument="k")
    tool = {"annotations": {"idempotentHint": hint}}
    repeats.absorbed(Call("t", {"n": 1, "k": ""}), reply("ok"), tool, traits)
    assert repeats.absorbed(second, reply("ok"), tool, traits) is absorbed


@pytest.mark.parametrize(
    "other", [Result.error("no"), RpcError(-1, "no"), Result({"resultType": "input_required"})]
)
def test_an_error_or_a_question_is_no_success(other):
    assert not succeeded(other)


@pytest.mark.parametrize(
    ("hint", "said", "traits"),
    [
        (None, None, Traits()),
        (False, None, Traits(identity=())),
        (True, False, Traits(identity=())),
        (False, True, Traits(read_only=True)),
    ],
)
def test_a_tool_that_is_said_to_write_has_an_identity(hint, said, traits):
    assert traits_of({"annotations": {"readOnlyHint": hint}}, ToolSpec(read_only=said)) == traits


@pytest.mark.parametrize(
    ("offered", "args", "second", "absorbed"),
    [
        ("n", {}, {"id": 1}, False),
        ("n", {}, {"id": 1, "duplicate": True}, True),
        ("n", {}, {"id": 2, "duplicate": True}, False),
        ("request_id", {"request_id": "a"}, {"id": 1}, True),
        ("request_id", {"request_id": "a"}, {"ok": True}, False),
        ("n", {"idempotency_key": "a"}, {"id": 1}, False),
    ],
)
def test_an_equal_id_shows_a_replay_only_beside_a_key_or_a_flag(offered, args, second, absorbed):
    repeats, call = Repeats(), Call("t", args)
    tool = {"inputSchema": {"properties": {offered: {}}}}
    repeats.absorbed(call, reply({"id": 1}), tool, Traits())
    assert repeats.absorbed(call, reply(second), tool, Traits()) is absorbed


@pytest.mark.parametrize(
    ("call", "undone"),
    [
        (Call("void_charge", {"charge_id": "ch_1"}), "first"),
        (Call("refund_charge", {"charge_id": "ch_1", "amount": 1}), None),
        (Call("capture_charge", {"charge_id": "ch_1"}), None),
        (Call("void_charge", {"customer_id": "cus_7"}), None),
    ],
)
def test_only_a_whole_reversal_of_what_a_call_made_undoes_it(call, undone):
    reversals, args = Reversals(), {"customer_id": "cus_7", "amount": 500}
    reversals.undone_by(Call("process_charge", args), reply({"id": "ch_1", **args}), "first")
    assert reversals.undone_by(call, reply("ok"), "second") == undone


def test_a_dry_run_counts_only_where_the_tool_offers_one():
    call = Call("t", {"dry_run": True})
    assert is_rehearsal(call, {"inputSchema": {"properties": {"dry_run": {}}}})
    assert not is_rehearsal(call, {})


@pytest.mark.parametrize(
    ("name", "hint", "second", "absorbed"),
    [
        ("set_plan", None, {"id": 1}, True),
        ("set_plan", None, {"id": 2}, False),
        ("set_plan", False, {"id": 1}, False),
        ("setReminder", None, {"id": 1}, False),
        ("settle_invoice", None, {"id": 1}, False),
    ],
)
def test_a_tool_that_is_named_for_setting_a_state_absorbs_a_repeat(name, hint, second, absorbed):
    repeats, call = Repeats(), Call(name, {"to": "pro"})
    tool = {"annotations": {"idempotentHint": hint}}
    repeats.absorbed(call, reply({"id": 1}), tool, Traits())
    assert repeats.absorbed(call, reply(second), tool, Traits()) is absorbed
