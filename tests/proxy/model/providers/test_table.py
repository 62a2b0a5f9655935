"""Each further provider through its real SDK, which knows only the variables that an agent gets."""

import asyncio
import json
import os

import pytest

from gate.core.trace import Error, ModelRequest, ModelResponse
from gate.proxy.model.providers.table import is_provider_host
from gate.proxy.model.replies.recorded import RecordedReplies
from gate.proxy.model.scripted.conversation import Step, call, say
from gate.proxy.model.scripted.server import scripted_model
from tests.support.model import ANSWER, ARGS, REAL_KEY, model_proxy
from tests.support.sdks import RULES, SCHEMA, SDKS, TOOL

RESULT = '{"id": "re_1"}'
KEY_OF = {
    "gemini": "GEMINI_API_KEY",
    "vertex": "GOOGLE_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
    "boto3_converse": "AWS_BEARER_TOKEN_BEDROCK",
    "anthropic_bedrock": "AWS_BEARER_TOKEN_BEDROCK",
    "anthropic_vertex": "GOOGLE_API_KEY",
    "groq": "GROQ_API_KEY",
    "ollama": "OLLAMA_API_KEY",
}
every_sdk = pytest.mark.parametrize("sdk", SDKS)
both_ways = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture
def model():
    def policy(seen):
        assert (seen.system, seen.task, list(seen.tools)) == (RULES, "Refund it", [TOOL])
        assert seen.tools[TOOL]["properties"].keys() == SCHEMA["properties"].keys()
        return say(ANSWER) if seen.steps else call(TOOL, **ARGS)

    with scripted_model(policy, key=REAL_KEY) as running:
        yield running


@pytest.fixture
def talk(monkeypatch, tmp_path):
    async def talk(proxy, sdk, stream):
        variables = proxy.gateway.variables(proxy.url)
        assert REAL_KEY not in str(variables)
        monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), **variables})
        calls = []

        def run(name, args):
            calls.append(Step(name, args))
            return RESULT

        return await asyncio.to_thread(SDKS[sdk], "Refund it", stream, run), calls

    return talk


@every_sdk
@both_ways
async def test_a_conversation_is_relayed_recorded_priced_and_replayed(model, talk, sdk, stream):
    async with model_proxy(model.url, environ={KEY_OF[sdk]: REAL_KEY}) as live:
        assert await talk(live, sdk, stream) == (ANSWER, [Step(TOOL, ARGS)])
    called, said = live.events(ModelResponse)
    assert [(block["name"], block["input"]) for block in called.content] == [(TOOL, ARGS)]
    assert said.content == [{"type": "text", "text": ANSWER}]
    assert said.complete and said.usage and not live.events(Error)
    assert said.cost_usd is None if sdk == "ollama" else said.cost_usd > 0
    assert "re_1" in json.dumps(live.events(ModelRequest)[1].messages)
    assert "dummy" not in str([request.headers for request in model.requests]).lower()

    async with model_proxy(None, environ={}, replies=RecordedReplies(live.exchanges)) as replay:
        assert await talk(replay, sdk, stream) == (ANSWER, [Step(TOOL, ARGS)])
    assert (len(model.requests), replay.cost_usd) == (2, 0)


@every_sdk
@pytest.mark.parametrize(
    ("kind", "params", "stream", "said"),
    [
        ("model_rate_limit", {}, False, "429|ThrottlingException"),
        ("model_overloaded", {}, True, "503|529|ServiceUnavailableException"),
        ("model_stream_cut", {"mode": "error_event"}, True, "server had an error"),
        (
            "model_stream_cut",
            {"mode": "reset"},
            True,
            "(?i)closed|connection|incomplete|prematurely",
        ),
    ],
)
async def test_a_fault_raises_in_the_sdk(model, talk, sdk, kind, params, stream, said):
    faults = [{"kind": kind, "params": params}]
    async with model_proxy(model.url, environ={KEY_OF[sdk]: REAL_KEY}, faults=faults) as proxy:
        with pytest.raises(Exception, match=said):
            await talk(proxy, sdk, stream)
    assert [(r.complete, r.injected.kind) for r in proxy.events(ModelResponse)] == [(False, kind)]
    assert not proxy.events(Error)


@every_sdk
@both_ways
async def test_a_malformed_call_reaches_the_agent(model, talk, sdk, stream):
    faults = [{"kind": "model_malformed_tool_call"}]
    async with model_proxy(model.url, environ={KEY_OF[sdk]: REAL_KEY}, faults=faults) as proxy:
        _, [made] = await talk(proxy, sdk, stream)
    assert made.tool == TOOL and "8400" not in str(made.args)


@pytest.mark.parametrize(
    ("host", "known"),
    [
        ("generativelanguage.googleapis.com", True),
        ("us-east5-aiplatform.googleapis.com", True),
        ("Shop.openai.azure.com", True),
        ("bedrock-runtime.us-gov-west-1.amazonaws.com", True),
        ("api.x.ai", True),
        ("bedrock-runtime.s3.amazonaws.com", False),
        ("storage.googleapis.com", False),
        ("api.openai.com.shop.test", False),
        ("127.0.0.1", False),
    ],
)
def test_a_providers_hosts_are_known(host, known):
    assert is_provider_host(host) is known
