"""Where calls would go, and with what. No request is sent."""

import pytest
from multidict import CIMultiDict
from yarl import URL

from gate.core.errors import UsageError
from gate.proxy.model.call import ModelCall, Refusal
from gate.proxy.model.providers.destination import Destinations
from gate.proxy.model.providers.variables import CREDENTIAL_VARIABLES
from gate.proxy.model.routes import find_route, unlisted_route

EVERY_KEY = {name: f"real-{name}" for name in CREDENTIAL_VARIABLES}
SIGNED = {"authorization": "AWS4-HMAC-SHA256 Credential=D/20260101/eu-west-1/bedrock/aws4_request"}
AWS_KEYS = {"AWS_ACCESS_KEY_ID": "AKIAREAL", "AWS_SECRET_ACCESS_KEY": "secret"}


def calling(target, headers=()):
    path, _, query = target.partition("?")
    headers = CIMultiDict(headers)
    return ModelCall(find_route("POST", path, headers), query, headers, b"{}", {})


async def sent(target, headers=(), environ=EVERY_KEY, upstream=None):
    call = calling(target, headers)
    to = Destinations(upstream, environ).of(call)
    return str(to.url), await to.headers(call, call.raw)


GEMINI = "generativelanguage.googleapis.com"
GOOGLE = "/models.googleapis.com"
CHAT = "/chat/completions"


@pytest.mark.parametrize(
    ("prefix", "host", "path", "variable"),
    [
        ("", "api.openai.com", "/v1/responses", "OPENAI_API_KEY"),
        ("", "api.anthropic.com", "/v1/messages?beta=true", "ANTHROPIC_API_KEY"),
        ("/groq", "api.groq.com", f"/openai/v1{CHAT}", "GROQ_API_KEY"),
        ("/mistral", "api.mistral.ai", f"/v1{CHAT}", "MISTRAL_API_KEY"),
        ("/xai", "api.x.ai", f"/v1{CHAT}", "XAI_API_KEY"),
        ("/deepseek", "api.deepseek.com", f"/v1{CHAT}", "DEEPSEEK_API_KEY"),
        ("/openrouter", "openrouter.ai", f"/api/v1{CHAT}", "OPENROUTER_API_KEY"),
        (GOOGLE, GEMINI, "/v1beta/models/g:streamGenerateContent?alt=sse", "GOOGLE_API_KEY"),
        (None, GEMINI, f"/v1beta/openai{CHAT}", "GOOGLE_API_KEY"),
        (
            GOOGLE,
            "asia-east1-aiplatform.googleapis.com",
            "/v1/projects/p/locations/asia-east1/endpoints/7:generateContent",
            "GOOGLE_API_KEY",
        ),
        (
            GOOGLE,
            "aiplatform.googleapis.com",
            "/v1/publishers/google/models/g:generateContent",
            "GOOGLE_API_KEY",
        ),
        (None, "shop.openai.azure.com", "/openai/v1/responses", "AZURE_OPENAI_API_KEY"),
        (
            None,
            "bedrock-runtime.us-west-2.amazonaws.com",
            "/model/a%3Ab%2Fc/converse",
            "AWS_BEARER_TOKEN_BEDROCK",
        ),
    ],
)
async def test_a_provider_gets_its_own_credential_and_no_other(prefix, host, path, variable):
    address, out = await sent(path, {"host": f"{host}:443"})
    assert address == f"https://{host}{path}"
    assert prefix is None or await sent(prefix + path) == (address, out)
    assert [v.rpartition("real-")[2] for v in out.values() if "real-" in v] == [variable]


@pytest.mark.parametrize(
    ("target", "variable", "value", "url"),
    [
        ("/azure/openai/responses", "AZURE_OPENAI_ENDPOINT", "https://g.test/ai/", "https://g.test/ai"),
        ("/azure/openai/v1/responses", "AZURE_API_BASE", "https://g.test/openai/v1/", "https://g.test"),
        ("/ollama/api/chat", "OLLAMA_HOST", "box.test", "http://box.test:11434"),
    ],
)  # fmt: skip
async def test_a_users_own_address_is_the_providers(target, variable, value, url):
    address, _ = await sent(target, environ=EVERY_KEY | {variable: value})
    assert address == f"{url}/{target.split('/', 2)[2]}"


@pytest.mark.parametrize(
    ("target", "environ", "missing"),
    [
        ("/azure/openai/responses", EVERY_KEY, "AZURE_OPENAI_ENDPOINT"),
        ("/bedrock/model/a/converse", EVERY_KEY, "AWS_REGION"),
        ("/groq/chat/completions", {"OPENAI_API_KEY": "real"}, "GROQ_API_KEY"),
    ],
)
async def test_what_is_not_set_is_named(target, environ, missing):
    with pytest.raises(Refusal, match=f"{missing} is not set"):
        await sent(target, environ=environ)


async def test_a_dummy_in_the_query_is_dropped():
    address, _ = await sent(f"{GOOGLE}/v1/models/g:generateContent?key=dummy&alt=json")
    assert address.endswith(":generateContent?alt=json")


async def test_aws_keys_sign_for_the_agents_region():
    environ = AWS_KEYS | {"AWS_SESSION_TOKEN": "session"}
    given = SIGNED | {"X-Amz-Date": "old", "X-Amzn-Bedrock-Accept": "application/json"}
    address, out = await sent("/bedrock/model/a/converse", given, environ)
    assert address.startswith("https://bedrock-runtime.eu-west-1.amazonaws.com/")
    assert "Credential=AKIAREAL/" in out["authorization"]
    assert "/eu-west-1/bedrock/aws4_request" in out["authorization"]
    assert "host;x-amz-date;x-amz-security-token;x-amzn-bedrock-accept" in out["authorization"]
    assert out["x-amz-security-token"] == "session" and out["x-amz-date"] != "old"


@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("/v1/messages?beta=true", "/v1/messages?beta=true"),
        ("/groq/openai/v1/chat/completions", "/v1/chat/completions"),
        ("/azure/openai/deployments/d/chat/completions", "/openai/deployments/d/chat/completions"),
        ("/bedrock/model/a/converse", "/model/a/converse"),
    ],
)
async def test_an_upstream_gets_every_api_at_its_own_path(target, path):
    address, _ = await sent(target, environ={}, upstream="https://llm.test/api/v1/")
    assert address == f"https://llm.test/api{path}"


@pytest.mark.parametrize(
    ("upstream", "free"), [("http://localhost:11434/v1", True), ("http://localhost:4000", False)]
)
def test_an_upstream_on_ollamas_port_is_free(upstream, free):
    assert Destinations(upstream, {}).of(calling("/v1/responses")).free is free


@pytest.mark.parametrize(
    ("upstream", "no_proxy", "used"),
    [
        ("https://llm.corp.test", "", True),
        ("https://llm.corp.test", "other.test, .corp.test", False),
        ("https://llm.corp.test", "orp.test", True),
        ("https://llm.corp.test", "*", False),
        ("https://127.0.0.1:9", "", False),
    ],
)
def test_no_proxy_and_loopback_are_exempt(upstream, no_proxy, used):
    destinations = Destinations(upstream, {"https_proxy": "proxy.test:3128", "NO_PROXY": no_proxy})
    assert destinations.of(calling("/responses")).proxy == (
        "http://proxy.test:3128" if used else None
    )


@pytest.mark.parametrize(
    "upstream", ["localhost:8080", "ftp://host", "http://", "http://a b", "http://h:x", "http://[x"]
)
def test_a_bad_upstream_is_a_usage_error(upstream):
    with pytest.raises(UsageError, match="--model-upstream must be a URL"):
        Destinations(upstream, {})


def test_a_password_in_an_upstream_is_refused_and_not_printed():
    with pytest.raises(UsageError, match="CHAOSLINE_MODEL_UPSTREAM must hold no user") as caught:
        Destinations(None, {"CHAOSLINE_MODEL_UPSTREAM": "https://me:hunter2@llm.test"})
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("variable", "given", "wanted"),
    [
        ("ANTHROPIC_API_KEY", {"x-api-key": "dummy"}, {"x-api-key": "real"}),
        ("ANTHROPIC_API_KEY", {"authorization": "Bearer dummy"}, {"authorization": "Bearer real"}),
        ("ANTHROPIC_API_KEY", {}, {"x-api-key": "real"}),
        ("ANTHROPIC_AUTH_TOKEN", {"x-api-key": "dummy"}, {"authorization": "Bearer real"}),
    ],
)
async def test_anthropics_key_goes_in_the_header_that_takes_it(variable, given, wanted):
    _, out = await sent("/v1/messages", given, {variable: "real", "OPENAI_API_KEY": "other"})
    assert {name: out[name] for name in out.keys() & {"x-api-key", "authorization"}} == wanted


async def test_a_key_for_the_users_own_gateway_never_goes_to_the_provider():
    environ = {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "https://me:secret@llm.example:8/v1?a=b"}
    with pytest.raises(Refusal, match=r"--model-upstream https://llm\.example:8/v1, with"):
        await sent(f"/v1{CHAT}", environ=environ)
    usual = environ | {"OPENAI_BASE_URL": "https://api.openai.com/v1"}
    assert (await sent(f"/v1{CHAT}", environ=usual))[0] == f"https://api.openai.com/v1{CHAT}"
    named = await sent(f"/v1{CHAT}", environ=environ, upstream="https://llm.example:8/v1")
    assert named[0] == f"https://llm.example:8/v1{CHAT}"


def test_a_chat_with_an_unlisted_host_goes_nowhere_until_it_is_the_upstream():
    route = unlisted_route(URL(f"https://llm.example/api/v1{CHAT}"))
    with pytest.raises(Refusal, match=r"--model-upstream https://llm\.example/api/v1, with"):
        Destinations(None, EVERY_KEY).of(ModelCall(route, "", {}, b"{}", {}))
