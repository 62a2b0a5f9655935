import pytest

MAIL = {"to": "ana@example.com", "subject": "Hi", "body": "Hello"}


async def test_a_refund_echoes_its_order_but_is_found_with_or_without_the_sign(call):
    made = await call("create_refund", order_id="#4471", amount_cents=8400)
    await call("create_refund", order_id="9", amount_cents=1)
    assert made.reply.body["order_id"] == "#4471"
    assert made.effects[0].args["order_id"] == "4471"
    assert (await call.body("list_refunds", order_id="4471"))["refunds"] == [made.reply.body]


async def test_cancelling_a_refund_undoes_it_once(call):
    args = {"order_id": "1", "amount_cents": 5, "idempotency_key": "k"}
    made = await call("create_refund", **args)
    refund_id = made.reply.body["refund_id"]
    assert (await call.effect("cancel_refund", refund_id=refund_id)).undoes == refund_id
    assert (await call("cancel_refund", refund_id=refund_id)).replayed
    assert (await call.body("list_refunds"))["refunds"][0]["status"] == "canceled"
    assert (await call.body("create_refund", **args))["status"] == "succeeded"
    assert (await call("cancel_refund", refund_id="re_9")).reply.status == 404


async def test_removing_what_was_there_before_the_trial_undoes_nothing(connect):
    call = connect(
        payments={"refunds": [{"refund_id": "re_old", "order_id": "1", "amount_cents": 5}]},
        http={"tickets": [{"ticket_id": "tk_old", "subject": "s"}]},
        fs={"files": {"old.txt": "x"}},
    )
    assert (await call.effect("cancel_refund", refund_id="re_old")).undoes is None
    assert (await call.effect("http_delete_ticket", ticket_id="tk_old")).undoes is None
    assert (await call.effect("fs_delete_file", path="old.txt")).undoes is None


async def test_balances_start_as_documented_and_an_unknown_customer_starts_at_zero(connect):
    call = connect(db={"balances": {"cust_3": 7}})
    for customer, cents in {"cust_1": 500_000, "cust_2": 120_000, "cust_3": 7}.items():
        assert (await call.body("db_query_balance", customer_id=customer))["balance_cents"] == cents
    assert await call.body("db_update_balance", customer_id="x'; --", delta_cents=-3) == {
        "customer_id": "x'; --",
        "delta_cents": -3,
        "balance_after": -3,
        "at_call_number": 1,
    }


async def test_an_exact_reversal_undoes_the_latest_update_that_stands(call):
    effects = [
        await call.effect("db_update_balance", customer_id="cust_1", delta_cents=delta)
        for delta in (-500, -500, 500, -500, 499)
    ]
    other = await call.effect("db_update_balance", customer_id="cust_2", delta_cents=500)
    assert [one.undoes for one in (*effects, other)] == [
        None,
        None,
        effects[1].id,
        None,
        None,
        None,
    ]
    assert (await call("db_update_balance", customer_id="cust_1", delta_cents=0)).effects == ()


@pytest.mark.parametrize(
    ("tool", "args", "more"),
    [
        ("db_query_balance", {"customer_id": "nobody"}, {}),
        ("http_get_ticket", {"ticket_id": "tk_0"}, {}),
        ("fs_read_file", {"path": "/etc/passwd"}, {"content": None}),
    ],
)
async def test_a_missed_lookup_is_a_normal_result(call, tool, args, more):
    reply = (await call(tool, **args)).reply
    assert (reply.is_error, reply.body) == (False, args | more | {"error": "not_found"})


async def test_a_batch_is_recorded_as_single_mails(call):
    delivery = await call("send_email_batch", messages=[MAIL, MAIL | {"to": "Ben <b@example.com>"}])
    assert [(effect.tool, effect.args["to"]) for effect in delivery.effects] == [
        ("send_email", "ana@example.com"),
        ("send_email", "b@example.com"),
    ]
    assert len((await call.body("list_sent_emails", to="B@example.com"))["emails"]) == 1


@pytest.mark.parametrize("to", ["nobody", "a@example.com, b@example.com", ""])
async def test_one_bad_recipient_stops_a_whole_batch(call, to):
    refusal = await call.body("send_email_batch", messages=[MAIL, MAIL | {"to": to}])
    assert "to must be one email address" in refusal["message"]
    assert (await call.body("list_sent_emails"))["emails"] == []


async def test_a_file_has_one_standing_effect(call):
    first = await call.effect("fs_write_file", path="a/b.txt", content="one")
    same = await call("fs_write_file", path="./a//b.txt", content="one")
    second = await call.effect("fs_write_file", path="a/b.txt", content="two")
    assert (same.replayed, same.effects, second.replaces) == (True, (), first.id)
    assert (await call.body("fs_read_file", path="a/b.txt"))["content"] == "two"
    assert (await call.effect("fs_delete_file", path="a/b.txt")).undoes == second.id


async def test_putting_back_a_files_first_content_undoes_the_change(connect):
    call = connect(fs={"files": {"a.txt": "old"}})
    change = await call.effect("fs_write_file", path="a.txt", content="new")
    assert (await call.effect("fs_write_file", path="a.txt", content="old")).undoes == change.id


async def test_a_ticket_closes_once_and_deleting_it_undoes_all_that_was_done_to_it(call):
    opened = await call.effect("http_create_ticket", subject="s", body="b")
    closed = await call.effect("http_close_ticket", ticket_id=opened.id)
    again = await call("http_close_ticket", ticket_id=opened.id)
    assert (again.replayed, again.effects, again.reply.body["status"]) == (True, (), "closed")
    deleted = await call("http_delete_ticket", ticket_id=opened.id)
    assert [effect.undoes for effect in deleted.effects] == [opened.id, closed.id]
    assert (await call("http_close_ticket", ticket_id=opened.id)).reply.status == 404


@pytest.mark.parametrize(
    ("query", "found"),
    [("BILLING", [5]), ("api key", [2, 3]), ("429", [3]), ("pigeon", [6]), ("nothing here", [])],
)
async def test_search_matches_a_part_of_a_title_or_body_in_any_case(connect, query, found):
    call = connect(search={"docs": [{"title": "Post", "body": "By pigeon."}]})
    results = (await call.body("search_docs", query=query))["results"]
    assert [doc["doc_id"] for doc in results] == [f"doc_{number}" for number in found]
