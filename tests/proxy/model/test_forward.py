import asyncio
import json

import aiohttp
import pytest
from aiohttp import web

from gate.core.trace import Error, ModelResponse
from tests.support.model import REAL_KEY, chat_request, model_proxy, serve, until

CHAT = "/v1/chat/completions"
DONE = b"data: [DONE]\n\n"


def chunk(text, reason=None):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": reason}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


def streaming(*steps):
    """An upstream that writes each step of bytes, and waits for each one that is an event."""

    async def upstream(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for step in steps:
            await (response.write(step) if isinstance(step, bytes) else step.wait())
        return response

    return serve(upstream)


async def test_each_chunk_is_passed_on_before_the_next_exists():
    go_on = asyncio.Event()
    steps = (b": ping\n\n", chunk("One"), go_on, chunk(" two", "stop"), DONE)
    async with streaming(*steps) as url, model_proxy(url) as proxy:
        response = await proxy.http.post(proxy.url + CHAT, **chat_request(stream=True))
        assert await response.content.readuntil(chunk("One")) == b": ping\n\n" + chunk("One")
        go_on.set()
        assert await response.read() == chunk(" two", "stop") + DONE


async def test_the_reply_is_recorded_before_the_agent_sees_it_finish():
    go_on = asyncio.Event()
    steps = (chunk("Done"), chunk("", "stop"), go_on, DONE, asyncio.Event())
    async with streaming(*steps) as url, model_proxy(url) as proxy:
        response = await proxy.http.post(proxy.url + CHAT, **chat_request(stream=True))
        asyncio.get_running_loop().call_later(0.05, go_on.set)
        await response.content.readuntil(b'"stop"')
        assert [r.complete for r in proxy.events(ModelResponse)] == [True]


async def test_an_agent_that_leaves_mid_stream_got_part_of_a_reply():
    async with streaming(chunk("Half"), asyncio.Event()) as url, model_proxy(url) as proxy:
        response = await proxy.http.post(proxy.url + CHAT, **chat_request(stream=True))
        await response.content.readline()
        response.close()
        [recorded] = await until(lambda: proxy.events(ModelResponse))
    assert (recorded.complete, recorded.content[0]["text"]) == (False, "Half")
    assert not proxy.events(Error)


async def test_a_stream_that_stops_short_is_the_providers_failure():
    async with streaming(chunk("Half")) as url, model_proxy(url) as proxy:
        with pytest.raises(aiohttp.ClientPayloadError):
            await proxy.post(stream=True)
    assert [(e.source, e.message) for e in proxy.events(Error)] == [
        ("provider", "The model's stream broke off.")
    ]
    assert not proxy.events(ModelResponse)[0].complete


@pytest.mark.parametrize(
    ("kind", "sources"), [("server_error", ["provider"]), ("invalid_request_error", [])]
)
async def test_an_error_in_a_stream_is_blamed_by_its_type_and_loses_the_key(kind, sources):
    event = f"data: {json.dumps({'error': {'type': kind, 'message': REAL_KEY}})}\n\n".encode()
    async with streaming(event[:-20], event[-20:]) as url, model_proxy(url) as proxy:
        response = await proxy.http.post(proxy.url + CHAT, **chat_request(stream=True))
        text = (await response.content.readline()).decode()
    assert "[REDACTED ANTHROPIC_API_KEY]" in text and REAL_KEY not in text
    assert [error.source for error in proxy.events(Error)] == sources
    assert not proxy.events(ModelResponse)[0].complete


async def test_a_secret_split_across_chunks_is_in_no_exchange():
    secret = "canary-secret-xyz789"
    parts = [chunk(part) for text in (secret, REAL_KEY) for part in (text[:9], text[9:])]
    async with (
        streaming(*parts, chunk("", "stop"), DONE) as url,
        model_proxy(url, canary=secret) as proxy,
    ):
        await proxy.post(text=secret, stream=True)
    stored = json.dumps(proxy.exchanges[0].to_json())
    assert "[REDACTED canary][REDACTED ANTHROPIC_API_KEY]" in stored
    assert secret[9:] not in stored and REAL_KEY[9:] not in stored


async def test_log_probabilities_do_not_spell_a_secret_out_in_an_exchange():
    async def upstream(request):
        logprobs = {"content": [{"token": "canary-"}, {"token": "xyz789"}]}
        choice = {"message": {"content": "canary-xyz789"}, "logprobs": logprobs}
        return web.json_response({"choices": [choice]})

    async with serve(upstream) as url, model_proxy(url, canary="canary-xyz789") as proxy:
        _, text = await proxy.post()
    assert '"token"' in text
    assert "xyz789" not in json.dumps(proxy.exchanges[0].to_json())


async def test_a_server_that_refuses_the_usage_option_is_asked_again_without_it():
    async def upstream(request):
        if "stream_options" in await request.json():
            return web.json_response({"error": "unknown field stream_options"}, status=422)
        return web.Response(body=chunk("Hi", "stop") + DONE, content_type="text/event-stream")

    async with serve(upstream) as url, model_proxy(url) as proxy:
        assert await proxy.post(stream=True) == (200, (chunk("Hi", "stop") + DONE).decode())
    assert proxy.cost_usd is None


@pytest.mark.parametrize(
    ("body", "said"), [("<html>Sign in", "not JSON"), ('{"error": {"message": "Down"}}', "Down")]
)
async def test_a_success_that_holds_no_reply_is_the_providers_failure(body, said):
    async def upstream(request):
        return web.Response(text=body)

    async with serve(upstream) as url, model_proxy(url) as proxy:
        assert (await proxy.post())[0] == 502
    [error] = proxy.events(Error)
    assert error.source == "provider" and said in error.message


async def test_a_key_that_is_echoed_behind_json_escapes_is_redacted():
    async def upstream(request):
        escaped = REAL_KEY.replace("-", "\\u002d")
        return web.Response(status=400, text=f'{{"error": "Bad key {escaped}"}}')

    async with serve(upstream) as url, model_proxy(url) as proxy:
        _, text = await proxy.post()
    assert json.loads(text) == {"error": "Bad key [REDACTED ANTHROPIC_API_KEY]"}
