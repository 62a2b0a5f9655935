import asyncio

import aiohttp
import pytest
from aiohttp import web

from gate.core.trace import Error
from gate.proxy.model import forward
from tests.support.model import model_proxy, serve, until

REPLY = {"choices": [{"message": {"content": "Hi"}}]}


def dripping(content_type, drop):
    async def model(request):
        response = web.StreamResponse(headers={"content-type": content_type})
        await response.prepare(request)
        while True:
            await response.write(drop)
            await asyncio.sleep(0.01)

    return model


async def stalling(request):
    await asyncio.Event().wait()


async def test_the_clock_is_stopped_for_as_long_as_the_provider_works():
    async def model(request):
        await asyncio.sleep(0.2)
        return web.json_response(REPLY)

    async with serve(model) as url, model_proxy(url) as proxy:
        await proxy.post()
        excused_s = proxy.meter.excused_s
        await asyncio.sleep(0.01)
    assert proxy.meter.excused_s == excused_s >= 0.2


async def test_an_injected_hang_is_the_agents_own_time(model):
    fault = {"kind": "model_timeout", "params": {"mode": "hang"}}
    async with model_proxy(model.url, faults=[fault]) as proxy:
        asking = asyncio.create_task(proxy.post())
        await until(lambda: proxy.recorder.events)
        assert proxy.meter.excused_s == 0
        asking.cancel()


@pytest.mark.parametrize(
    "model",
    [
        stalling,
        dripping("application/json", b" "),
        dripping("text/event-stream", b": ping\n\n"),
        dripping("text/event-stream", b'data: {"choices":[{"delta":{"content":"a"}}]}\n\n'),
    ],
)
async def test_a_reply_that_never_ends_meets_its_own_limit(model):
    async with serve(model) as url, model_proxy(url, wait_s=0.2) as proxy:
        try:
            assert (await proxy.post(stream=True))[0] == 504
        except aiohttp.ClientPayloadError:
            assert model is not stalling
        excused_s = proxy.meter.excused_s
        assert (await proxy.post())[0] == 504
    [error] = proxy.events(Error)
    assert error.source == "setup" and "--model-wait" in error.message
    assert proxy.meter.excused_s == excused_s


@pytest.mark.parametrize(("retries", "sources"), [(False, ["setup"]), (True, [])])
async def test_an_agent_that_gives_up_on_a_slow_reply_is_not_blamed(monkeypatch, retries, sources):
    monkeypatch.setattr(forward, "_SLOW_S", 0)
    heard = []

    async def model(request):
        heard.append(request)
        return await stalling(request) if len(heard) == 1 else web.json_response(REPLY)

    async with serve(model) as url, model_proxy(url) as proxy:
        asking = asyncio.create_task(proxy.post())
        await until(lambda: heard)
        asking.cancel()
        await until(lambda: len(proxy.recorder.events) == 2)
        if retries:
            await proxy.post()
    assert [error.source for error in proxy.events(Error) if "stalled" in error.message] == sources
