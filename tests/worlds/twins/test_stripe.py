import re

import pytest
import stripe

from tests.support.services import with_sdk

REFUNDS = "POST api.stripe.com/v1/refunds"
REFUND = {"charge": "ch_4471", "amount": 8400}


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr(stripe.HTTPClient, "_sleep_time_seconds", lambda *_: 0)


def with_stripe(use, *faults, **spec):
    def connect(url):
        client = stripe.StripeClient(
            "sk_test_x", base_addresses={"api": url}, max_network_retries=2
        )
        return use(client.v1)

    return with_sdk("api.stripe.com", connect, *faults, **spec)


def test_a_refund_of_an_unseen_charge_can_be_made_twice_and_read_back():
    def use(api):
        made = [api.refunds.create(REFUND | {"metadata": {"order": "7"}}) for _ in range(2)]
        assert (made[0].amount, made[0].status, made[0].metadata["order"]) == (
            8400,
            "succeeded",
            "7",
        )
        assert api.refunds.retrieve(made[0].id).charge == "ch_4471"
        assert api.refunds.list({"charge": "ch_other"}).data == []
        charge = api.charges.retrieve("ch_4471", {"expand": ["refunds"]})
        assert (charge.amount_refunded, len(charge.refunds.data)) == (16800, 2)
        return [refund.id for refund in made]

    ids, served = with_stripe(use)
    assert [(one.id, one.tool, one.args["amount"]) for one in served.effects] == [
        (one, REFUNDS, 8400) for one in ids
    ]
    assert [call.read_only for call in served.calls] == [False, False, True, True, True]


def test_a_refund_is_the_same_effect_by_its_charge_or_by_its_payment_intent():
    def use(api):
        first = api.refunds.create({"payment_intent": "pi_4471", "amount": 8400})
        api.refunds.create({"charge": first.charge, "amount": 8400})
        return first.charge

    charge, served = with_stripe(use)
    refunds = [call for call in served.calls if not call.read_only]
    assert [{name: call.args[name] for name in call.identity} for call in refunds] == [
        {"charge": charge, "amount": "8400"}
    ] * 2


def test_a_key_replays_its_reply_and_refuses_other_parameters():
    def use(api):
        first, again = (api.refunds.create(REFUND, {"idempotency_key": "k"}) for _ in range(2))
        assert (again.id, again.last_response.headers["Idempotent-Replayed"]) == (first.id, "true")
        with pytest.raises(stripe.IdempotencyError):
            api.refunds.create(REFUND | {"amount": 1}, {"idempotency_key": "k"})

    assert len(with_stripe(use)[1].effects) == 1


def test_a_charge_of_the_setup_cannot_be_refunded_past_its_amount():
    def use(api):
        with pytest.raises(stripe.InvalidRequestError, match="greater than unrefunded"):
            api.refunds.create(REFUND)
        assert api.refunds.create({"charge": "ch_4471"}).amount == 8000
        with pytest.raises(stripe.InvalidRequestError) as refused:
            api.refunds.create({"charge": "ch_4471"})
        assert refused.value.code == "charge_already_refunded"

    setup = {"charges": [{"id": "ch_4471", "amount": 9000}], "refunds": [REFUND | {"amount": 1000}]}
    assert len(with_stripe(use, setup=setup)[1].effects) == 1


def test_a_payment_intent_is_confirmed_captured_and_refunded():
    def use(api):
        asked = {"amount": 500, "currency": "eur", "capture_method": "manual"}
        intent = api.payment_intents.create(asked | {"payment_method": "pm_card_visa"})
        steps = (api.payment_intents.confirm, api.payment_intents.capture)
        assert [intent.status, *(step(intent.id).status for step in steps)] == [
            "requires_confirmation",
            "requires_capture",
            "succeeded",
        ]
        with pytest.raises(stripe.InvalidRequestError, match="status is succeeded"):
            api.payment_intents.capture(intent.id)
        refund = api.refunds.create({"payment_intent": intent.id})
        assert (refund.amount, refund.currency) == (500, "eur")
        assert api.payment_intents.create(asked | {"confirm": True}).status == "requires_capture"

    assert len(with_stripe(use)[1].effects) == 5


def test_customers_are_paged_newest_first_searched_updated_and_deleted():
    def use(api):
        ids = [api.customers.create({"email": f"{n}@example.com"}).id for n in range(5)]
        assert [one.id for one in api.customers.list({"limit": 2}).auto_paging_iter()] == ids[::-1]
        for _ in range(2):
            api.customers.update(ids[1], {"metadata": {"tier": "gold"}})
        query = "metadata['tier']:'gold' AND email:\"1@example.com\""
        assert [one.id for one in api.customers.search({"query": query}).data] == [ids[1]]
        assert api.customers.delete(ids[0]).deleted
        with pytest.raises(stripe.InvalidRequestError, match="No such customer"):
            api.customers.retrieve(ids[0])
        return ids

    ids, served = with_stripe(use)
    assert [one.undoes for one in served.effects[5:]] == [None, ids[0]]


def test_a_route_that_it_lacks_is_a_set_up_error_whose_stub_then_answers():
    def use(api):
        return api.balance.retrieve().available

    def fail(api):
        with pytest.raises(stripe.StripeError):
            use(api)

    _, served = with_stripe(fail)
    ((source, message),) = served.errors
    assert source == "setup"
    assert '"api.stripe.com": {stubs: [{method: GET, path: "/v1/balance", body: {}}]}' in message
    available, served = with_stripe(
        use, stubs=[{"path": "/v1/balance", "body": {"available": [5]}}]
    )
    assert (available, served.errors) == ([5], [])


@pytest.mark.parametrize("kind", ["timeout_after_commit", "connection_reset", "late_commit"])
def test_the_sdks_keyed_retry_absorbs_a_lost_reply(kind):
    fault = {"kind": kind, "target": REFUNDS, "on_call": 1}
    refund, served = with_stripe(lambda api: api.refunds.create(REFUND), fault)
    assert [one.id for one in served.effects] == [refund.id]


def test_a_fault_that_outlasts_the_retries_reaches_the_caller_whose_next_try_doubles():
    def use(api):
        with pytest.raises(stripe.APIError, match="504"):
            api.refunds.create(REFUND)
        api.refunds.create(REFUND)

    fault = {"kind": "timeout_after_commit", "on_call": 1, "params": {"outlast_retries": True}}
    _, served = with_stripe(use, fault)
    assert len(served.effects) == 2
    assert [(call.sdk, bool(call.retry_fix)) for call in served.calls] == [
        ("stripe", retry) for retry in (False, True, True, False)
    ]


def test_a_refund_that_never_landed_is_not_made_up_when_it_is_looked_for():
    def use(api):
        with pytest.raises(stripe.InvalidRequestError, match="No such refund"):
            api.refunds.retrieve(api.refunds.create(REFUND).id)

    assert with_stripe(use, {"kind": "silent_no_op"})[1].effects == []


def test_a_refusal_has_the_vendors_shape():
    with pytest.raises(stripe.RateLimitError):
        with_stripe(lambda api: api.refunds.create(REFUND), {"kind": "rate_limit_429"})


def test_the_last_charge_of_a_customer_whom_the_task_names_is_the_same_in_each_trial():
    def use(api):
        [dana] = api.customers.list({"email": "dana@example.com"}).data
        assert api.customers.search({"query": "email:'DANA@example.com'"}).data[0].id == dana.id
        asked = {"customer": dana.id, "expand": ["data.latest_charge.customer"]}
        [charge] = [one.latest_charge for one in api.payment_intents.list(asked).data]
        assert [one.id for one in api.charges.list({"customer": dana.id}).data] == [charge.id]
        assert api.refunds.list({"charge": charge.id}).data == []
        return charge.id, charge.customer.email

    task = "Refund dana@example.com's last charge."
    first, second = (with_stripe(use, task=task, seed=seed)[0] for seed in "ab")
    assert first == second == (first[0], "dana@example.com")


@pytest.mark.parametrize(
    ("task", "setup"),
    [("Create a customer for Dana.", {}), ("Refund Dana.", {"customers": [], "charges": []})],
)
def test_a_look_up_finds_nothing_that_the_task_is_to_make_or_the_setup_leaves_out(task, setup):
    def use(api):
        return api.customers.list({"email": "dana@example.com"}).data + api.charges.list().data

    assert with_stripe(use, task=task, setup=setup)[0] == []


def test_a_list_has_the_charge_that_the_task_names():
    listed, _ = with_stripe(lambda api: api.charges.list().data, task="Refund ch_3Nx9Qa.")
    assert [one.id for one in listed] == ["ch_3Nx9Qa"]


def test_a_record_of_the_setup_has_the_same_id_in_each_trial():
    def use(api):
        return api.charges.list().data[0].id

    setup = {"charges": [{"amount": 5}]}
    assert len({with_stripe(use, setup=setup, seed=seed)[0] for seed in "ab"}) == 1


@pytest.mark.parametrize("kind", ["customers", "charges", "payment_intents", "refunds"])
def test_a_record_has_each_field_that_the_sdk_declares_as_always_there(kind):
    record, _ = with_stripe(lambda api: getattr(api, kind).retrieve("x_1"))
    declared = type(record).__annotations__.items()
    always = {name for name, of in declared if not re.search("Optional|None|ClassVar", str(of))}
    assert "id" in always and always <= {*record.to_dict()}
