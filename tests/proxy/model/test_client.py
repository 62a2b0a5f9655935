import asyncio
import socket

import pytest
from aiohttp import web

from gate.core.trace import Error, ModelResponse
from gate.proxy.model import client
from gate.proxy.model.scripted.server import scripted_model
from tests.support.model import REAL_KEY, model_proxy, refund_policy, serve, until

REPLY = {"choices": [{"message": {"content": "Hi"}}]}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "_FAILED_WAITS_S", (0, 0, 0))


class Upstream:
    """Answers with each status in turn, and with the last one for ever."""

    def __init__(self, *statuses, message="No", headers=None):
        self.statuses, self.message, self.seen = statuses, message, []
        self.headers = headers or {"retry-after-ms": "5"}

    async def __call__(self, request):
        status = self.statuses[min(len(self.seen), len(self.statuses) - 1)]
        self.seen.append(request.headers)
        body = REPLY if status == 200 else {"error": {"message": self.message}}
        return web.json_response(body, status=status, headers=self.headers)


@pytest.mark.parametrize(
    ("path", "variable"),
    [("/v1/messages", "ANTHROPIC_API_KEY"), ("/v1/chat/completions", "OPENAI_API_KEY")],
)
async def test_a_missing_key_is_named_and_no_request_leaves(path, variable):
    forward_proxy = Upstream(502)
    async with (
        serve(forward_proxy) as url,
        model_proxy(None, environ={"HTTPS_PROXY": url, variable: " "}) as proxy,
    ):
        statuses = [(await proxy.post(path))[0] for _ in range(2)]
    [error] = proxy.events(Error)
    assert (statuses, error.source) == ([401, 401], "setup")
    assert f"{variable} is not set" in error.message
    assert not forward_proxy.seen


async def test_a_real_provider_is_reached_through_https_proxy():
    tunnels = []

    async def forward_proxy(request):
        tunnels.append((request.method, request.headers["host"]))
        return web.Response(status=407)

    async with serve(forward_proxy) as url:
        environ = {"HTTPS_PROXY": url.replace("//", "//me:hunter2@"), "OPENAI_API_KEY": REAL_KEY}
        async with model_proxy(None, environ=environ) as proxy:
            _, text = await proxy.post()
    assert tunnels[0] == ("CONNECT", "api.openai.com")
    assert "407" in proxy.events(Error)[0].message and "hunter2" not in text


async def test_an_upstream_from_the_environment_needs_no_key():
    with scripted_model(refund_policy) as model:
        async with model_proxy(None, environ={"CHAOSLINE_MODEL_UPSTREAM": model.url}) as proxy:
            assert (await proxy.post())[0] == 200


@pytest.mark.parametrize(("status", "sources"), [(401, ["setup"]), (403, ["setup"]), (400, [])])
async def test_an_echoed_key_reaches_nobody(status, sources):
    upstream = Upstream(status, message=f"Bad key {REAL_KEY}", headers={"x-request-id": REAL_KEY})
    async with serve(upstream) as url, model_proxy(url) as proxy:
        response = await proxy.http.post(f"{proxy.url}/v1/responses", json={})
        seen = f"{response.headers} {await response.text()}"
    assert response.status == status and len(upstream.seen) == 1
    assert REAL_KEY not in f"{seen} {proxy.recorder.events} {proxy.exchanges}"
    assert [e.source for e in proxy.events(Error) if "OPENAI_API_KEY" in e.message] == sources


async def test_a_passing_failure_is_hidden_from_the_agent():
    async with serve(Upstream(429, 529, 429, 200)) as url, model_proxy(url) as proxy:
        assert (await proxy.post())[0] == 200
    assert len(proxy.throttles) == 2 and proxy.meter.excused_s > 0
    assert [r.complete for r in proxy.events(ModelResponse)] == [True]
    assert not proxy.events(Error)


@pytest.mark.parametrize(("status", "tries"), [(429, 7), (500, 4)])
async def test_a_lasting_failure_is_the_providers(status, tries):
    upstream = Upstream(status)
    async with serve(upstream) as url, model_proxy(url) as proxy:
        assert (await proxy.post())[0] == status
    [error] = proxy.events(Error)
    assert (error.source, len(upstream.seen)) == ("provider", tries)
    assert f"HTTP {status}" in error.message


async def test_waits_no_longer_put_off_the_deadline_once_the_provider_has_failed():
    async with serve(Upstream(500)) as url, model_proxy(url) as proxy:
        await proxy.post()
        excused_s = proxy.meter.excused_s
        await proxy.post()
    assert proxy.meter.excused_s == excused_s > 0


@pytest.mark.parametrize(
    ("status", "message", "said"),
    [
        (429, "insufficient_quota", "no credit"),
        (400, "Your credit balance is too low", "no credit"),
        (400, "Insufficient Balance", "no credit"),
        (
            404,
            "The model `gpt-4o` does not exist or you do not have access to it.",
            "not serve gpt-4o",
        ),
        (404, "model: gpt-4o", "not serve"),
        (404, "The API deployment for this resource does not exist.", "not serve"),
        (400, "Your organization must be verified to stream this model.", "not serve"),
        (400, "This organization has been disabled.", "not serve"),
        (400, "The provided model identifier is invalid.", "not serve"),
        (400, "API key not valid. Please pass a valid API key.", "rejected OPENAI_API_KEY"),
        (307, "", "redirects"),
    ],
)
async def test_what_no_retry_can_mend_is_a_setup_error(status, message, said):
    upstream = Upstream(status, message=message, headers={"location": "/v1/files"})
    async with serve(upstream) as url, model_proxy(url) as proxy:
        await proxy.post()
    [error] = proxy.events(Error)
    assert (error.source, len(upstream.seen)) == ("setup", 1) and said in error.message


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "This model's maximum context length is 128000 tokens."),
        (400, "Invalid schema for function 'update_billing': 'type' is required."),
        (404, "Previous response with id 'resp_1' not found."),
    ],
)
async def test_an_error_about_the_request_is_the_agents_own(status, message):
    async with serve(Upstream(status, message=message)) as url, model_proxy(url) as proxy:
        assert (await proxy.post())[0] == status
    assert not proxy.events(Error)


async def test_words_that_an_error_only_quotes_say_nothing_of_the_account():
    async def upstream(request):
        error = {"message": "Failed to call a function.", "failed_generation": "credit balance"}
        return web.json_response({"error": error}, status=400)

    async with serve(upstream) as url, model_proxy(url) as proxy:
        assert (await proxy.post())[0] == 400
    assert not proxy.events(Error)


async def test_a_password_in_a_replys_url_reaches_the_agent():
    async def upstream(request):
        return web.json_response({"choices": [{"message": {"content": "db://me:hunter2@db"}}]})

    async with serve(upstream) as url, model_proxy(url) as proxy:
        assert "db://me:hunter2@db" in (await proxy.post())[1]


async def test_an_unreachable_upstream_is_the_providers_failure():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        async with model_proxy(f"http://127.0.0.1:{closed.getsockname()[1]}") as proxy:
            assert (await proxy.post())[0] == 502
    [error] = proxy.events(Error)
    assert error.source == "provider" and "Cannot reach the model at 127.0.0.1" in error.message


async def test_an_agent_that_leaves_between_retries_is_not_blamed():
    upstream = Upstream(429, headers={"retry-after": "50"})
    async with serve(upstream) as url, model_proxy(url) as proxy:
        asking = asyncio.create_task(proxy.post())
        await until(lambda: proxy.throttles)
        asking.cancel()
        await until(lambda: proxy.events(ModelResponse))
    [error] = proxy.events(Error)
    assert error.source == "provider" and "429" in error.message


async def test_many_requests_are_in_flight_at_once():
    everyone = asyncio.Barrier(150)

    async def upstream(request):
        await everyone.wait()
        return web.json_response(REPLY)

    async with serve(upstream) as url, model_proxy(url, budget_usd=None) as proxy:
        answers = await asyncio.gather(*(proxy.post() for _ in range(everyone.parties)))
    assert {status for status, _ in answers} == {200}
