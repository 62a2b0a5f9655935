import pytest

from gate.core.errors import UsageError
from gate.proxy.model.budget.price_file import load_prices
from gate.proxy.model.price_list import OwnPrice
from tests.support.model import KEYS, model_proxy


@pytest.mark.parametrize(
    "content",
    [
        b"gpt-4o: {input: 7, output: 9}",
        b'{\n\t"gpt-4o": {"input": 7, "output": 9}\n}',
        "GPT-4o:\r\n  Input: $7\r\n  output: 9e0\r\n".encode("utf-16"),
    ],
)
def test_a_users_price_beats_the_listed_one(tmp_path, content):
    (tmp_path / "prices").write_bytes(content)
    prices = load_prices(tmp_path / "prices")
    assert prices.find("openai", "gpt-4o-2024-08-06") == OwnPrice(7, 9)
    assert prices.find("openai", "gpt-4o-mini").model == "gpt-4o-mini"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "must map model names to prices"),
        ("a: 1\nb: [", r"prices:2: this is not YAML"),
        ("m: 3", "m needs `input` and `output`"),
        ("m: {input: 1, outptu: 2}", "unknown key 'outptu'"),
        ("m: {input: -1, output: 2}", "m: input must be a number"),
        ("m: {input: .nan, output: 2}", "m: input must be a number"),
        ("m: {input: 1, output: yes}", "m: output must be a number"),
    ],
)
def test_a_bad_price_file_says_what_is_wrong(tmp_path, content, message):
    (tmp_path / "prices").write_text(content)
    with pytest.raises(UsageError, match=message):
        load_prices(tmp_path / "prices")


async def test_the_environment_can_name_the_price_file(model, tmp_path):
    (tmp_path / "prices").write_text("house-model: {input: 1, output: 2}")
    environ = KEYS | {"CHAOSLINE_PRICES": str(tmp_path / "prices")}
    async with model_proxy(model.url, environ=environ) as proxy:
        await proxy.post(model="house-model")
    assert proxy.cost_usd > 0
