import pytest

from gate.core.errors import SetupError, UsageError
from gate.proxy.model.client import open_models
from gate.proxy.model.prompt import prompter
from gate.proxy.model.scripted.conversation import say
from gate.proxy.model.scripted.server import scripted_model


@pytest.fixture(scope="module")
def echo():
    with scripted_model(lambda seen: say(f"{seen.model}: {seen.task}")) as running:
        yield running


@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("gpt-4o", "/v1/chat/completions"),
        ("claude-haiku-4-5", "/v1/messages"),
        ("gemini-2.5-flash", "/v1beta/models/gemini-2.5-flash:generateContent"),
        ("vertex/g", "/v1/publishers/google/models/g:generateContent"),
        ("azure/mine", "/openai/v1/chat/completions"),
        ("bedrock/amazon.nova-pro-v1:0", "/model/amazon.nova-pro-v1%3A0/converse"),
        ("openrouter/qwen/qwen3", "/v1/chat/completions"),
    ],
)
async def test_a_question_goes_through_its_providers_api(echo, model, path):
    async with open_models(upstream=echo.url, environ={}) as client:
        assert await prompter(client, model)("Why?") == f"{model.split('/', 1)[-1]}: Why?"
    assert echo.requests[-1].path == path


async def test_questions_count_toward_the_total_budget(echo):
    reasons = []
    async with open_models(
        upstream=echo.url, total_budget_usd=1e-6, on_spent=reasons.append, environ={}
    ) as client:
        ask = prompter(client, "gpt-4o")
        await ask("One")
        with pytest.raises(SetupError, match="total budget"):
            await ask("Two")
    assert client.spending.total.known_usd > 0 and len(reasons) == 1


@pytest.mark.parametrize(
    ("model", "error", "said"),
    [("house", UsageError, "no known provider"), ("grok-4", SetupError, "Set XAI_API_KEY")],
)
async def test_a_judge_that_cannot_be_asked_is_refused_at_once(model, error, said):
    async with open_models(environ={}) as client:
        with pytest.raises(error, match=said):
            prompter(client, model)
