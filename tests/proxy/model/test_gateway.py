import json

import pytest

from gate.core.trace import Error, ModelRequest, ModelResponse
from tests.support.model import ANSWER, APIS, ARGS, REAL_KEY, ask_sdk, model_proxy


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
async def test_a_real_sdk_gets_the_reply_and_the_trace_has_it_with_its_cost(model, api, stream):
    async with model_proxy(model.url) as proxy:
        text, _ = await ask_sdk(api, proxy.url, "hello", stream=stream)
        _, calls = await ask_sdk(api, proxy.url, "use a tool", stream=stream)
        said, called = proxy.events(ModelResponse)

    assert (text, [json.loads(call) for call in calls]) == (ANSWER, [ARGS])
    assert said.content == [{"type": "text", "text": ANSWER}]
    assert [(block["name"], block["input"]) for block in called.content] == [
        ("create_refund", ARGS)
    ]
    assert said.complete and said.cost_usd > 0
    assert proxy.gateway.cost_usd == pytest.approx(said.cost_usd + called.cost_usd)
    assert [(r.id, r.api) for r in proxy.events(ModelRequest)] == [(1, api), (2, api)]
    assert {request.key for request in model.requests} == {REAL_KEY}
    assert "dummy" not in str([request.headers for request in model.requests])
    assert not proxy.events(Error)
