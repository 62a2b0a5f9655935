import pytest
from aiohttp import web

from gate.proxy.model.price_list import OwnPrice, Prices, listed, tokens, usage_in
from gate.proxy.model.providers.table import MESSAGES
from tests.support.model import model_proxy, serve

CACHED = {
    "input_tokens": 100,
    "output_tokens": 10,
    "cache_read_input_tokens": 1000,
    "cache_creation_input_tokens": 600,
    "cache_creation": {"ephemeral_1h_input_tokens": 200},
}


@pytest.mark.parametrize(
    ("provider", "name", "dollars"),
    [
        ("anthropic", "claude-sonnet-4-5-20250929", 3),
        ("openai", "anthropic/claude-sonnet-4.5", 3),
        ("openai", "gemini-2.5-flash", 0.3),
        ("openai", "GPT-4.1", 2),
        ("openai", "ft:gpt-4o-mini-2024-07-18:shop::x1", 0.3),
        ("bedrock", "us.anthropic.claude-haiku-4-5-20251001-v1:0", 1.1),
        ("vertex", "claude-haiku-4-5@20251001", 1),
        ("xai", "grok-3", 3),
    ],
)
def test_a_listed_model_has_its_price(provider, name, dollars):
    assert Prices().find(provider, name).of(tokens(1000, 0)) * 1000 == pytest.approx(dollars)


@pytest.mark.parametrize("name", ["claude-sonnet-4-9", "gpt-5.99", "house", ""])
def test_a_name_that_only_starts_like_a_known_one_is_unknown(name):
    assert Prices().find("openai", name) is None


def test_prices_are_those_that_come_with_the_package():
    assert not listed().from_auto_update


def test_a_cache_price_that_is_left_out_is_the_input_price():
    usage = usage_in({"usage": CACHED}, MESSAGES, "anthropic")
    assert OwnPrice(1, 5, cache_write_1h=2).of(usage) * 1e6 == pytest.approx(1500 + 400 + 50)


def iteration(kind, sent, **fields):
    return {"type": kind, "input_tokens": sent, "output_tokens": 0, **fields}


@pytest.mark.parametrize(
    ("path", "reply", "millionths"),
    [
        ("/v1/messages", {"usage": CACHED}, 100 + 50 + 100 + 400 * 1.25 + 200 * 2),
        (
            "/v1/messages",
            {
                "usage": iteration(
                    None,
                    10,
                    iterations=[
                        iteration("compaction", 5000),
                        iteration("advisor_message", 100, model="claude-opus-4-5"),
                        iteration("message", 10),
                    ],
                )
            },
            5000 + 100 * 5 + 10,
        ),
        (
            "/v1/responses",
            {"model": "gpt-5", "service_tier": "priority", "usage": iteration(None, 1000)},
            2500,
        ),
        ("/v1/embeddings", {"model": "text-embedding-3-small", "usage": {"prompt_tokens": 50}}, 1),
        (
            "/v1beta/models/gemini-2.5-flash:generateContent",
            {"usageMetadata": {"promptTokenCount": 10, "thoughtsTokenCount": 100}},
            3 + 250,
        ),
    ],
    ids=["cache", "compaction", "tier", "embeddings", "thoughts"],
)
async def test_every_kind_of_token_is_counted(path, reply, millionths):
    async def upstream(request):
        return web.json_response(reply)

    async with serve(upstream) as url, model_proxy(url) as proxy:
        await proxy.post(path, model="claude-haiku-4-5")
    assert proxy.client.spending.total.known_usd * 1e6 == pytest.approx(millionths)
