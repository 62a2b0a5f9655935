import asyncio
import json

import anthropic
import openai
import pytest

from gate.core.calls import Call
from gate.core.trace import Error, FaultFired, ModelResponse
from tests.support.model import ANSWER, APIS, ARGS, ask_sdk, model_proxy, until

STATUS_ERRORS = (anthropic.APIStatusError, openai.APIStatusError)


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    for sdk in (anthropic, openai):
        monkeypatch.setattr(sdk._base_client, "INITIAL_RETRY_DELAY", 0)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("kind", "params", "statuses"),
    [
        ("model_rate_limit", {"retry_after_s": 0.01}, (429, 429)),
        ("model_overloaded", {}, (529, 503)),
        ("model_timeout", {}, (504, 504)),
        ("model_stream_cut", {"mode": "error_event"}, (500, 500)),
    ],
)
async def test_an_http_fault_outlasts_the_sdks_retries_and_then_ends(
    model, api, kind, params, statuses
):
    async with model_proxy(model.url, faults=[{"kind": kind, "params": params}]) as proxy:
        with pytest.raises(STATUS_ERRORS) as caught:
            await ask_sdk(api, proxy.url, "hello")
        assert (await ask_sdk(api, proxy.url, "hello"))[0] == ANSWER
    assert caught.value.status_code == statuses[api != "messages"]
    assert [event.fault.kind for event in proxy.events(FaultFired)] == [kind] * 3
    got = [(r.complete, r.injected and r.injected.kind) for r in proxy.events(ModelResponse)]
    assert got == [(False, kind)] * 3 + [(True, None)]
    assert not proxy.events(Error) and not proxy.throttles


@pytest.mark.parametrize("api", APIS)
async def test_a_plain_reply_that_is_reset_outlasts_the_sdks_retries(model, api):
    async with model_proxy(model.url, faults=[{"kind": "model_stream_cut"}]) as proxy:
        with pytest.raises((anthropic.APIConnectionError, openai.APIConnectionError)):
            await ask_sdk(api, proxy.url, "hello")
    assert [r.complete for r in proxy.events(ModelResponse)] == [False] * 3


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("mode", "error"), [("reset", "(?i)closed|connection"), ("error_event", "server had an error")]
)
async def test_a_cut_stream_raises_in_the_sdk(model, api, mode, error):
    fault = {"kind": "model_stream_cut", "params": {"mode": mode}}
    async with model_proxy(model.url, faults=[fault]) as proxy:
        with pytest.raises(Exception, match=error):
            await ask_sdk(api, proxy.url, "hello", stream=True)
    [response] = proxy.events(ModelResponse)
    part = response.content[0]["text"]
    assert ANSWER.startswith(part) and part != ANSWER
    assert not response.complete and response.cost_usd > 0
    assert not proxy.events(Error)


async def test_a_stream_can_end_early_and_cleanly(model):
    fault = {"kind": "model_stream_cut", "params": {"mode": "close"}}
    async with model_proxy(model.url, faults=[fault]) as proxy:
        status, text = await proxy.post(stream=True)
    assert status == 200 and "Refunded" in text and "[DONE]" not in text


async def test_a_hang_lasts_until_the_agent_leaves(model):
    fault = {"kind": "model_timeout", "params": {"mode": "hang"}}
    async with model_proxy(model.url, faults=[fault]) as proxy:
        asking = asyncio.create_task(proxy.post())
        await until(lambda: proxy.events(FaultFired))
        assert not asking.done() and not proxy.events(ModelResponse)
        asking.cancel()
        [response] = await until(lambda: proxy.events(ModelResponse))
    assert (response.complete, response.injected.kind) == (False, "model_timeout")
    assert not model.requests and not proxy.events(Error)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
async def test_a_malformed_call_waits_for_a_reply_that_has_a_call(model, api, stream):
    async with model_proxy(model.url, faults=[{"kind": "model_malformed_tool_call"}]) as proxy:
        assert (await ask_sdk(api, proxy.url, "hello", stream=stream))[0] == ANSWER
        assert not proxy.events(FaultFired)
        _, [broken] = await ask_sdk(api, proxy.url, "use a tool", stream=stream)
        _, [whole] = await ask_sdk(api, proxy.url, "use a tool", stream=stream)
    assert "8400" not in broken and json.loads(whole) == ARGS
    assert [bool(r.injected) for r in proxy.events(ModelResponse)] == [False, True, False]
    assert "8400" in json.dumps(proxy.exchanges[1].body)


async def test_a_fault_can_wait_for_a_tool_call(model):
    fault = {"kind": "model_overloaded", "after_tool": "create_refund"}
    async with model_proxy(model.url, faults=[fault]) as proxy:
        before, _ = await proxy.post()
        proxy.schedule.for_tool(Call(tool="create_refund", args={}), read_only=False)
        after, _ = await proxy.post()
    assert (before, after) == (200, 503)
