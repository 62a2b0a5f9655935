import pytest

from tests.support.services import serving

HOST = "orders.example.com"


async def test_a_write_makes_a_record_that_reads_list_fetch_and_find():
    async with serving(HOST) as api:
        _, made = await api.ask("POST", "/api/v2/refunds", json={"order": 7})
        assert await api.ask("GET", f"/api/v2/refunds/{made['id']}") == (200, made)
        for query, rows in (("order=7&limit=5", [made]), ("order=8", [])):
            assert (await api.ask("GET", f"/api/v2/refunds?{query}"))[1]["data"] == rows
        assert (await api.ask("POST", "/api/v2/refunds/search", json={"order": 7}))[1]["data"]
        assert [(one.id, one.args) for one in api.effects] == [(made["id"], {"order": 7})]
        assert api.calls[1].tool == f"GET {HOST}/api/v2/refunds/{{id}}"


async def test_only_a_key_absorbs_a_repeated_post():
    async with serving(HOST) as api:
        keys = [{}, {}, {"Idempotency-Key": "k"}, {"Idempotency-Key": "k"}]
        ids = [(await api.ask("POST", "/refunds", headers=key))[1]["id"] for key in keys]
        assert (len(set(ids)), len(api.effects)) == (3, 3)


async def test_a_key_in_the_body_counts_too():
    async with serving(HOST) as api:
        for _ in range(2):
            await api.ask("POST", "/refunds", json={"idempotency_key": "k"})
        assert len(api.effects) == 1


@pytest.mark.parametrize(("path", "body"), [("/orders/7/refund", {}), ("/refunds", {"order": 7})])
async def test_a_write_is_found_under_the_record_that_it_was_about(path, body):
    async with serving(HOST) as api:
        _, made = await api.ask("POST", path, json=body)
        assert (await api.ask("GET", "/orders/7/refunds"))[1]["data"] == [made]
        assert (await api.ask("GET", "/orders/8/refunds"))[1]["data"] == []


async def test_an_update_is_made_once_and_a_deleted_record_stays_gone():
    async with serving(HOST) as api:
        for method, state in (("PUT", "a"), ("PUT", "a"), ("PATCH", "b")):
            await api.ask(method, "/orders/7", json={"state": state})
        first, second = api.effects
        assert second.replaces == first.id
        statuses = [(await api.ask(one, "/orders/7"))[0] for one in ("DELETE", "DELETE", "GET")]
        assert (statuses, len(api.effects)) == ([200, 404, 404], 3)


async def test_an_unseen_id_is_made_up_and_the_setup_gives_the_rest():
    async with serving(HOST, setup={"orders": [{"id": "first", "total": 84}]}) as api:
        assert (await api.ask("GET", "/orders/first"))[1]["total"] == 84
        assert (await api.ask("GET", "/orders/4471"))[1]["id"] == "4471"
        assert (await api.ask("POST", "/oauth/token"))[1]["access_token"]
        assert api.effects == []


async def test_a_stub_gives_the_reply_and_its_write_is_still_an_effect():
    stubs = [
        {"method": "POST", "path": "/orders/{id}/cancel", "status": 409, "body": {"late": True}},
        {"method": "POST", "path": "/quotes", "body": {"price": 3}, "read_only": True},
        {"method": "POST", "path": "/*", "status": 201, "body": {"number": 1}},
    ]
    async with serving(HOST, stubs=stubs) as api:
        assert await api.ask("POST", "/orders/7/cancel") == (409, {"late": True})
        assert await api.ask("POST", "/quotes") == (200, {"price": 3})
        assert await api.ask("POST", "/refunds", json={"order": 7}) == (201, {"number": 1})
        assert [one.tool for one in api.effects] == [f"POST {HOST}/refunds"]
        assert len((await api.ask("GET", "/refunds"))[1]["data"]) == 1
        assert (await api.ask("GET", "/refunds/1"))[0] == 200


async def test_graphql_needs_a_stub_for_each_operation():
    stubs = [{"method": "POST", "path": "/graphql#mutation.close", "body": {"data": {}}}]
    async with serving(HOST, stubs=stubs) as api:
        await api.ask("POST", "/graphql", json={"query": "mutation M($a: ID) { close(id: $a) }"})
        await api.ask("POST", "/graphql", json={"query": "{ viewer { id } }"})
        assert len(api.effects) == 1
        assert 'path: "/graphql#query.viewer"' in api.errors[0][1]


@pytest.mark.parametrize(("when", "landed"), [("before_commit", 0), ("after_commit", 1)])
async def test_the_reply_fault_sends_its_status_and_body_to_a_path_that_fits(when, landed):
    params = {"status": 502, "body": {"oops": 1}, "when": when}
    fault = {"kind": "reply", "target": f"POST {HOST}/orders/{{id}}/refund", "params": params}
    async with serving(HOST, fault) as api:
        assert await api.ask("POST", "/orders/7/refund") == (502, {"oops": 1})
        assert len(api.effects) == landed
        assert (await api.ask("POST", "/orders/7/notes"))[0] == 200


async def test_a_stale_read_misses_the_write():
    async with serving(HOST, {"kind": "stale_read"}) as api:
        _, made = await api.ask("POST", "/refunds")
        assert (await api.ask("GET", "/refunds"))[1]["data"] == []
        assert (await api.ask("GET", f"/refunds/{made['id']}"))[0] == 404


async def test_a_look_up_finds_the_same_presumed_record_each_time_and_never_the_tasks_own_write():
    task = "Open a ticket about dana@example.com's last order."
    found = []
    for seed in "ab":
        async with serving(HOST, task=task, seed=seed) as api:
            [dana] = (await api.ask("GET", "/customers?email=dana@example.com&limit=1"))[1]["data"]
            [order] = (await api.ask("GET", f"/customers/{dana['id']}/orders"))[1]["data"]
            assert (await api.ask("GET", f"/tickets?order={order['id']}"))[1]["data"] == []
            assert (dana["email"], api.effects) == ("dana@example.com", [])
            found.append((dana, order))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "key", [{"headers": {"X-Idempotency-Token": "pay-7"}}, {"json": {"id": "pay-7"}}]
)
async def test_a_write_is_found_by_its_key_only_once_it_has_landed(key):
    refused = {"kind": "timeout", "target": f"POST {HOST}/payouts", "on_call": 1}
    async with serving(HOST, refused) as api:
        for status in (404, 200):
            await api.ask("POST", "/payouts", **key)
            for path in ("/payouts/pay-7", "/payouts/by-key/pay-7"):
                assert (await api.ask("GET", path))[0] == status


@pytest.mark.parametrize(
    ("path", "body", "state"),
    [("/orders/7/cancel", {}, "cancelled"), ("/refunds", {"order_id": 7}, "refunded")],
)
async def test_a_record_shows_the_state_in_which_a_write_has_left_it(path, body, state):
    async with serving(HOST, setup={"orders": [{"id": 7, "status": "paid"}]}) as api:
        await api.ask("POST", path, json=body)
        statuses = [(await api.ask("GET", f"/orders/{n}"))[1]["status"] for n in (7, 8)]
        assert statuses == [state, "succeeded"]
        paid = (await api.ask("GET", "/orders?status=paid"))[1]["data"]
        assert 7 not in [one["id"] for one in paid]


@pytest.mark.parametrize(
    ("code", "other", "spelling"),
    [
        ("done = order['status'] == 'canceled'", "paid", "canceled"),
        ("print('It was canceled.')", "paid", "cancelled"),
        ("", "canceled", "canceled"),
        ("done = order['status'] == 'canceled'", "cancelled", "cancelled"),
    ],
)
async def test_cancelled_is_spelt_as_the_setup_or_else_the_agent_spells_it(
    tmp_path, code, other, spelling
):
    (tmp_path / "tools.py").write_text(code)
    setup = {"orders": [{"id": 7}], "trials": [{"status": other}]}
    async with serving(HOST, workspace=tmp_path, setup=setup) as api:
        await api.ask("POST", "/orders/7/cancel")
        _, order = await api.ask("GET", "/orders/7")
        assert (order["status"], order[spelling]) == (spelling, True)
        for asked in ("canceled", "cancelled"):
            assert (await api.ask("GET", f"/orders?status={asked}"))[1]["data"] == [order]


async def test_a_filter_goes_by_what_was_given_however_its_name_is_spelt():
    async with serving(HOST) as api:
        await api.ask("POST", "/tickets", json={"order": 7, "urgent": True})
        for query, count in (("status=open&urgent=true", 1), ("orderId=7", 1), ("order_id=8", 0)):
            assert len((await api.ask("GET", f"/tickets/search?{query}"))[1]["data"]) == count


async def test_aws_absorbs_what_it_would_and_a_read_that_cannot_be_shaped_asks_for_an_emulator():
    async with serving("dynamodb.us-east-1.amazonaws.com") as api:
        for operation in ("GetItem", "PutItem", "PutItem", "SendMessage", "SendMessage", "GetItem"):
            await api.ask("POST", "/", json={}, headers={"X-Amz-Target": f"Service.{operation}"})
        [(source, message)] = api.errors
        assert (len(api.effects), source, "moto_server" in message) == (3, "setup", True)


async def test_a_post_is_a_read_when_its_name_says_that_it_only_works_something_out():
    async with serving(HOST) as api:
        for path in ("/tax/calculate", "/getUser", "/users/get_or_create", "/estimates"):
            await api.ask("POST", path)
        assert [call.read_only for call in api.calls] == [True, True, False, False]
