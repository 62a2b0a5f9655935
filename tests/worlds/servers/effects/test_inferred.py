import pytest
import yaml

from gate.core.calls import Call, Result, RpcError
from gate.worlds.servers.effects.inferred import (
    Inference,
    Purpose,
    as_understood,
    asks_only_to_read,
)
from gate.worlds.servers.effects.tools import Tool
from gate.worlds.servers.spec import ToolSpec

WHO = {"customer": "cus_7"}


def reply(body):
    if isinstance(body, Result | RpcError):
        return body
    if isinstance(body, dict):
        return Result.of(body)
    return Result({"content": [{"type": "text", "text": body}]})


def outcomes(name, args, *bodies, purpose=None, spec=None, offered=None, **hints):
    """What each of some equal calls did, in a word, or the line that would settle it."""
    schema = {"properties": {key: {} for key in (args if offered is None else offered)}}
    definition = {"name": name, "inputSchema": schema, "annotations": hints}
    tool = Tool.of(name, definition, spec or ToolSpec(), expected=False)
    inference, call, found = Inference(purpose or Purpose()), Call(name, args), []
    for body in bodies:
        answer = as_understood(tool, call, reply(body))
        outcome = inference.outcome(tool, call, answer)
        inference.remember(tool, call, answer)
        if asks_only_to_read(tool, call) or outcome.read:
            found.append("read")
        else:
            found.append(
                outcome.settle or outcome.basis or ("absorbed" if outcome.absorbed else "none")
            )
    return found


@pytest.mark.parametrize(
    ("tool", "args", "body"),
    [
        ("calculate", {"expression": "2 * 3"}, "6"),
        ("customer_profile", WHO, {"name": "Ada"}),
        ("verify_charge", WHO, {"found": True}),
        ("orders", WHO, {"orders": [{"id": "o_1"}], "has_more": False}),
        ("order_items", {"order": 1}, "[(1, 'tea')]"),
        ("open_orders", WHO, "Orders:\n- 1 pending\n- 2 shipped"),
        ("orders", WHO, "ord_100 toaster shipped"),
        ("audit", WHO, WHO | {"entries": []}),
        ("execute_sql", {"sql": "SELECT * FROM charges;"}, {"n": 1}),
        ("run_command", {"command": "git status && npm test 2>&1 | tail"}, "3 passed"),
        ("call_api", {"method": "GET", "path": "/orders/1"}, {"id": 1}),
        ("charge", {"dry_run": True}, {"ok": True}),
    ],
)
def test_a_read_is_known_by_its_name_its_call_or_its_reply(tool, args, body):
    assert outcomes(tool, args, body, body) == ["read", "read"]


@pytest.mark.parametrize(
    ("tool", "args", "body"),
    [
        ("execute_sql", {"sql": "SELECT 1 FROM a; DELETE FROM charges"}, {"n": 1}),
        ("capture_all", WHO, {"charges": [{"id": "ch_1"}]}),
        ("enroll", {"students": ["a"]}, {"id": "s_1"}),
        ("alert_team", WHO, {"ok": True, "errors": []}),
        ("verify_phone", WHO, "Code sent"),
        ("ping_user", WHO, {"ok": True}),
        ("dispatch_couriers", WHO, "Two were dispatched"),
        ("open_ticket", WHO, {"ticket_id": 7}),
        ("frobnicate", WHO, "None"),
        ("reject_claim", WHO, {"status": "rejected"}),
    ],
)
def test_a_write_that_is_acknowledged_is_an_inferred_effect(tool, args, body):
    assert outcomes(tool, args, body) == ["inferred"]


@pytest.mark.parametrize(
    ("purpose", "found"),
    [
        (Purpose(), "tools: {weather: {readOnly: true}}"),
        (Purpose(main_tool="weather", is_question=True), "read"),
        (Purpose(main_tool="weather"), "inferred"),
        (Purpose(reads=frozenset(["weather"])), "read"),
    ],
)
def test_the_scenario_decides_for_a_tool_that_says_nothing_of_itself(purpose, found):
    assert outcomes("weather", {"city": "Oslo"}, {"celsius": 3}, purpose=purpose) == [found]


@pytest.mark.parametrize(
    "body",
    [
        {"success": False},
        {"error": "declined"},
        {"message": "It conflicts.", "errors": {"name": ["taken"]}, "correlation_id": "26a9"},
        {"id": "ch_1", "status": "declined"},
        {"statusCode": 422, "message": "No."},
        {"result": "Error: no such order"},
        "Database error: UNIQUE constraint failed",
        "Failed to create the page",
        "[{'affected_rows': 0}]",
        Result.error("no"),
        RpcError(-1, "no"),
        Result({"resultType": "input_required"}),
    ],
)
def test_a_refusal_is_no_effect_with_or_without_its_flag(body):
    assert outcomes("create_page", WHO, body) == ["none"]


def test_a_servers_own_timeout_is_unknown_until_the_scenario_says():
    timeout = Result.error("upstream timed out")
    assert outcomes("charge", WHO, timeout) == ["tools: {charge: {atomic: true}}"]
    assert outcomes("charge", WHO, timeout, spec=ToolSpec(atomic=True)) == ["none"]


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ({"id": 1}, {"id": 1, "replayed": True}, "absorbed"),
        ({"id": 1}, {"id": 2}, "inferred"),
        ({"charge": {"chargeId": "a"}}, {"charge": {"chargeId": "b"}}, "inferred"),
        ({"ticket_number": 7}, {"ticket_number": 8}, "inferred"),
        ({"id": 1, "request_id": "a", "at": 1}, {"id": 1, "request_id": "b", "at": 2}, "absorbed"),
        ({"id": 1}, {"status": "already done"}, "absorbed"),
        ("Charged ch_1 for #44", "Charged ch_2 for #44", "inferred"),
        ("Charged ch_1 for #44", "Already charged: ch_1", "absorbed"),
        ("Created, id: 17", "Created, id: 18", "inferred"),
        ("Done at 10:01 (req_1)", "Done at 10:02 (req_2)", "absorbed"),
        ({"result": "Opened TK-1"}, {"result": "Opened TK-2"}, "inferred"),
    ],
)
def test_under_one_key_only_a_new_id_shows_that_it_was_done_again(first, second, found):
    assert outcomes("charge", {"idempotency_key": "k"}, first, second)[1] == found


@pytest.mark.parametrize(
    ("tool", "args", "body", "found"),
    [
        ("charge", {}, {"id": "ch_7f3k9q"}, "inferred"),
        ("charge_card", {"card_token": "tok_1"}, {"customer_id": "cus_9f8a7b"}, "inferred"),
        ("charge", {"reference": "r"}, {"customer_id": "cus_9f8a7b"}, "inferred"),
        ("charge", {"metadata": {"reference": "r"}}, {"id": "ch_7f3k9q"}, "absorbed"),
        ("charge", {"reference": "r"}, {"id": "ch_abc123"}, "inferred"),
        ("charge", {"request_id": "a"}, {"id": 1}, "absorbed"),
        ("charge", {"request_id": "a"}, "ok", "tools: {charge: {keyArgument: request_id}}"),
        ("set_plan", WHO, "ok", "absorbed"),
        ("setReminder", WHO, "ok", "inferred"),
        ("update_plan", WHO, "ok", "tools: {update_plan: {idempotent: true}}"),
        ("order", WHO, {"id": "o_1"}, "inferred"),
        ("account", WHO, {"id": "a_1"}, "tools: {account: {readOnly: true}}"),
        ("shell", {"command": "./build.sh"}, "ok", "tools: {shell: {idempotent: true}}"),
        ("sql", {"query": "INSERT INTO a VALUES (1)"}, "ok", "inferred"),
        ("sql", {"query": "INSERT OR IGNORE INTO a VALUES (1)"}, "ok", "absorbed"),
        ("sql", {"query": "UPDATE a SET n = n + 1"}, "ok", "inferred"),
    ],
)
def test_an_equal_call_with_an_equal_reply(tool, args, body, found):
    assert outcomes(tool, args, body, body) == ["inferred", found]


@pytest.mark.parametrize(
    ("tool", "args"),
    [("update_plan", WHO), ("a: b", WHO), ("charge", {"nonce": 1}), ("sh", {"cmd": "./go"})],
)
def test_the_line_for_an_unknown_settles_it(tool, args):
    line = outcomes(tool, args, "ok", "ok")[1]
    spec = ToolSpec.model_validate(yaml.safe_load(line)["tools"][tool])
    assert outcomes(tool, args, "ok", "ok", spec=spec)[1] in ("absorbed", "read")


def test_a_key_that_the_tool_does_not_take_absorbs_nothing():
    found = outcomes("charge", {"idempotency_key": "a"}, {"id": 1}, {"id": 1}, offered=["n"])
    assert found == ["inferred", "inferred"]


@pytest.mark.parametrize(("second", "found"), [({"id": 1}, "absorbed"), ({"id": 2}, "inferred")])
def test_a_tool_that_is_marked_idempotent_is_believed_until_it_gives_a_new_id(second, found):
    assert outcomes("charge", WHO, {"id": 1}, second, idempotentHint=True)[1] == found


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
    inference, args = Inference(Purpose()), {"customer_id": "cus_7", "amount": 500}
    inference.undone_by(Call("process_charge", args), reply({"id": "ch_1", **args}), "first")
    assert inference.undone_by(call, reply("ok"), "second") == undone
