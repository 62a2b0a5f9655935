import asyncio

import pytest
from aiohttp import web

from gate.core.trace import BudgetAbort, Error
from tests.support.model import model_proxy, serve


class Model:
    """Takes a moment over each reply, so that requests overlap."""

    def __init__(self, usage, name=None):
        self.usage, self.name = usage, name
        self.calls = self.at_once = self.most_at_once = 0

    async def __call__(self, request):
        self.calls, self.at_once = self.calls + 1, self.at_once + 1
        self.most_at_once = max(self.most_at_once, self.at_once)
        await asyncio.sleep(0.03)
        self.at_once -= 1
        reply = {"choices": [{"message": {"content": "Hi"}}], "usage": self.usage}
        return web.json_response({**reply, "model": self.name})


async def crowd(model, count, fields, **limits):
    async with serve(model) as url, model_proxy(url, **limits) as proxy:
        answers = await asyncio.gather(*(proxy.post(**fields) for _ in range(count)))
    return proxy, [status for status, _ in answers]


@pytest.mark.parametrize("max_tokens", [None, 9, 50_000])
@pytest.mark.parametrize("limits", [{"total_usd": 1.4, "budget_usd": 99}, {"budget_usd": 1.4}])
async def test_calls_in_flight_pass_a_budget_by_one_at_most(max_tokens, limits):
    model = Model({"prompt_tokens": 0, "completion_tokens": 50_000})  # $0.50 of gpt-4o
    proxy, statuses = await crowd(model, 20, {"max_tokens": max_tokens}, **limits)
    assert (model.calls, statuses.count(402)) == (3, 17)
    assert proxy.client.spending.total.known_usd == pytest.approx(1.5)
    blamed_on_the_run = [error.source for error in proxy.events(Error)]
    assert blamed_on_the_run == (["setup"] if "total_usd" in limits else [])


async def test_a_call_with_no_limit_reserves_more_than_earlier_ones_cost():
    model = Model({"prompt_tokens": 1, "completion_tokens": 1})
    async with serve(model) as url, model_proxy(url, total_usd=1.4, budget_usd=99) as proxy:
        await proxy.post()
        model.usage = {"prompt_tokens": 1, "completion_tokens": 100_000}
        await asyncio.gather(*(proxy.post(max_tokens=None) for _ in range(20)))
    assert model.calls == 1 + 2


@pytest.mark.parametrize(
    ("name", "fields"), [(None, {}), ("chaosline-scripted", {"max_tokens": None})]
)
async def test_calls_that_fit_go_at_once(name, fields):
    model = Model({"prompt_tokens": 10, "completion_tokens": 5}, name)
    _, statuses = await crowd(model, 20, fields, total_usd=1)
    assert set(statuses) == {200} and model.most_at_once > 10


@pytest.mark.parametrize(
    ("name", "usage", "calls"),
    [
        ("ft:gpt-4.1:shop::x1", {"prompt_tokens": 10_000, "completion_tokens": 2000}, 4),
        ("gpt-4o", None, 6),
        ("gpt-4o", {"prompt_tokens": 0, "completion_tokens": 0}, 6),
    ],
)
async def test_an_unknown_cost_is_charged_at_the_high_rate_and_stays_unknown(name, usage, calls):
    model = Model(usage)
    proxy, _ = await crowd(model, 9, {"model": name, "text": "x" * 33_000})
    assert (model.calls, proxy.cost_usd, proxy.client.spending.total.known_usd) == (calls, None, 0)
    [error] = proxy.events(Error)
    assert error.source == "setup" and "$15" in error.message and "--prices" in error.message
    assert len(proxy.events(BudgetAbort)) == 1


async def test_a_call_that_the_agent_leaves_is_charged():
    heard = asyncio.Event()

    async def model(request):
        heard.set()
        await asyncio.Event().wait()

    async with serve(model) as url, model_proxy(url, budget_usd=0.01) as proxy:
        asking = asyncio.create_task(proxy.post())
        await heard.wait()
        asking.cancel()
        assert (await proxy.post())[0] == 402
