import asyncio
import json
import uuid

import pytest

from gate.core.redact import Redactor
from gate.core.trace import BudgetAbort, Error, FaultFired, ModelResponse
from gate.proxy.model.replies.recorded import Exchange, RecordedReplies
from gate.proxy.model.scripted.conversation import call
from gate.proxy.model.scripted.server import scripted_model
from tests.support.model import ANSWER, APIS, KEYS, ask_sdk, model_proxy, refund_policy, until

PATH = "/v1/messages"


def stored(proxy):
    texts = [json.dumps(exchange.to_json()) for exchange in proxy.exchanges]
    return [Exchange.model_validate_json(text) for text in texts]


def asking(*texts):
    return {"model": "m", "messages": [{"role": "user", "content": text} for text in texts]}


def replies_of(*pairs):
    return RecordedReplies(
        [Exchange(path=PATH, request=asking(text), body=body) for text, body in pairs]
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
async def test_a_replay_needs_no_model_and_repeats_todays_values(api, stream):
    def task():
        return f"Ticket {uuid.uuid4()}"

    with scripted_model(lambda seen: call("note", text=seen.task)) as model:
        async with model_proxy(model.url) as first:
            await ask_sdk(api, first.url, task(), stream=stream)
        async with model_proxy(
            model.url, environ={}, replies=RecordedReplies(stored(first))
        ) as second:
            today = task()
            _, [arguments] = await ask_sdk(api, second.url, today, stream=stream)
    assert json.loads(arguments) == {"text": today}
    assert len(model.requests) == 1 and second.cost_usd == 0
    assert second.events(ModelResponse)[0].content[0]["input"] == {"text": today}


async def test_faults_come_from_the_schedule_on_replay(model):
    faults = [{"kind": "model_stream_cut", "params": {"times": 1}}]
    async with model_proxy(model.url, faults=faults) as first:
        await ask_sdk("chat", first.url, "hello")
    async with model_proxy(
        model.url, faults=faults, replies=RecordedReplies(stored(first))
    ) as second:
        assert (await ask_sdk("chat", second.url, "hello"))[0] == ANSWER
    assert len(second.events(FaultFired)) == 1 and len(model.requests) == 2


async def test_a_spent_budget_is_replayed(model):
    async with model_proxy(model.url, budget_usd=1e-6) as first:
        await first.post(), await first.post()
    async with model_proxy(
        model.url, budget_usd=1e-6, replies=RecordedReplies(stored(first))
    ) as second:
        assert [(await second.post())[0] for _ in range(2)] == [200, 402]
    assert len(second.events(BudgetAbort)) == 1


async def test_a_request_that_holds_the_canary_matches_its_redacted_recording(model):
    canary = "canary-secret-xyz789"
    async with model_proxy(model.url, canary=canary) as first:
        await first.post(text=canary)
    async with model_proxy(
        model.url, canary=canary, replies=RecordedReplies(stored(first))
    ) as second:
        assert (await second.post(text=canary))[0] == 200


@pytest.mark.parametrize(
    ("live", "environ", "goes_on"),
    [(False, KEYS, False), (True, {}, True), (None, KEYS, True), (None, {}, False)],
)
async def test_a_divergence_stops_the_agent_or_goes_live(live, environ, goes_on):
    with scripted_model(refund_policy) as model:
        async with model_proxy(model.url) as first:
            await first.post(text="Refund order #4471")
        replies = RecordedReplies(stored(first), live=live)
        async with model_proxy(model.url, environ=environ, replies=replies) as second:
            asking = asyncio.create_task(second.post(text="Refund order #4472"))
            await until(lambda: asking.done() or second.events(Error))
            assert asking.cancel() is not goes_on
    assert replies.divergence == (
        "Model request 1 differs at messages[0].content: "
        "it was “Refund order #4471”, and is now “Refund order #4472”."
    )
    errors = [(e.source, "needs a key (OPENAI_API_KEY)" in e.message) for e in second.events(Error)]
    assert errors == ([] if goes_on else [("recording", live is None)])
    assert len(model.requests) == 1 + goes_on and not second.gateway.replayed


def test_requests_may_come_in_another_order():
    replies = replies_of(("one", 1), ("two", 2), ("one", 3))
    assert [
        replies.answer(PATH, asking(text), Redactor()).body for text in ("two", "one", "one")
    ] == [2, 1, 3]


def test_requests_that_differ_only_in_an_id_are_told_apart_by_earlier_ones():
    a, b, new_a, new_b = (uuid.uuid4() for _ in range(4))
    replies = replies_of((f"A {a}", 0), (f"B {b}", 0), (f"Go on {a}", "a"), (f"Go on {b}", "b"))
    texts = (f"A {new_a}", f"B {new_b}", f"Go on {new_b}", f"Go on {new_a}")
    assert [replies.answer(PATH, asking(text), Redactor()).body for text in texts] == [
        0,
        0,
        "b",
        "a",
    ]


def test_labels_and_the_order_of_tools_do_not_matter():
    tools = [{"name": "a"}, {"name": "b"}]
    replies = RecordedReplies(
        [Exchange(path=PATH, request={"tools": tools, "metadata": {"user_id": "x"}})]
    )
    assert replies.answer(PATH, {"tools": tools[::-1], "metadata": {"user_id": "y"}}, Redactor())


@pytest.mark.parametrize(
    ("requests", "said"),
    [
        ([(PATH, asking("one"))] * 2, "request 2 comes after the last of the 1 that were recorded"),
        ([("/v1/responses", {})], "went to /v1/responses"),
        ([(PATH, asking("one", "more"))], "messages[1]: it was nothing, and is now"),
    ],
)
def test_a_divergence_says_where_it_is(requests, said):
    replies = replies_of(("one", 1))
    assert [replies.answer(*request, Redactor()) for request in requests][-1] is None
    assert said in replies.divergence
