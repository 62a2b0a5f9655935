import asyncio
import contextlib

import aiohttp
import pytest
from aiohttp import web

from gate.core.recorder import Recorder
from gate.core.trace import Error, ModelResponse, of_kind
from gate.proxy.model.budget.meter import Meter
from gate.proxy.model.budget.spending import Spending
from gate.proxy.model.passthrough import Passthrough, Upstreams
from gate.proxy.model.price_list import Prices
from tests.support.model import REAL_KEY, chat_request, serve


@contextlib.asynccontextmanager
async def passing_to(url, budget_usd=1, wait_s=600):
    recorder = Recorder()
    spending = Spending(Prices(), None, lambda: None)
    meter = Meter(spending, recorder, budget_usd=budget_usd, wait_s=wait_s)
    through = Passthrough(
        Upstreams([f"llm={url}/v1"]), meter, recorder, {"OPENAI_API_KEY": REAL_KEY}
    )
    async with (
        serve(through.handle) as near,
        aiohttp.ClientSession(f"{near}/upstream/llm/") as http,
    ):
        yield http, recorder.events


async def test_a_reply_streams_and_only_the_upstream_sees_the_real_key():
    heard, keys = asyncio.Event(), []

    async def model(request):
        keys.append(request.headers["Authorization"])
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"first\n")
        await heard.wait()
        await response.write(b"second\n")
        return response

    async with serve(model) as url, passing_to(url) as (http, events):
        reply = await http.post("chat", headers={"Authorization": "Bearer sk-chaosline-dummy"})
        assert await reply.content.readline() == b"first\n"
        heard.set()
        assert await reply.content.read() == b"second\n"
    assert keys == [f"Bearer {REAL_KEY}"]
    assert REAL_KEY not in repr(events)


@pytest.mark.parametrize(
    "fields", [{}, {"stream": True, "stream_options": {"include_usage": True}}]
)
async def test_a_call_is_priced_and_held_to_the_budget(model, fields):
    request = chat_request(**fields) | {"headers": {"authorization": "Bearer sk-chaosline-dummy"}}
    async with passing_to(model.url, budget_usd=1e-6) as (http, events):
        statuses = []
        for _ in range(2):
            async with http.post("chat/completions", **request) as reply:
                statuses.append((reply.status, bool(await reply.read())))
    assert (statuses, len(model.requests)) == ([(200, True), (402, True)], 1)
    assert of_kind(events, ModelResponse)[0].cost_usd > 0


async def test_an_error_that_quotes_the_key_shows_the_agent_its_dummy():
    async def model(request):
        assert request.query["key"] == REAL_KEY
        return web.Response(status=400, text=f"Bad key {REAL_KEY}.")

    async with serve(model) as url, passing_to(url) as (http, _):
        reply = await http.post("chat?key=sk-chaosline-dummy")
        assert (reply.status, await reply.text()) == (400, "Bad key sk-chaosline-dummy.")


async def test_a_stalled_upstream_is_a_setup_error():
    async def model(request):
        await asyncio.Event().wait()

    async with serve(model) as url, passing_to(url, wait_s=0.1) as (http, events):
        assert (await http.post("anything")).status == 504
    assert [error.source for error in of_kind(events, Error)] == ["setup"]


def test_requests_are_spaced_across_the_run(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    upstreams = Upstreams(per_minute=30)
    assert [upstreams.book_turn() for _ in range(3)] == pytest.approx([0, 2, 4])
