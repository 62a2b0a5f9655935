import asyncio

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from gate.core.recorder import Recorder
from gate.proxy.model.keys import DUMMY_OPENAI_KEY
from gate.proxy.sink.passthrough import Passthrough, Upstreams


async def test_a_reply_streams_and_only_the_upstream_sees_the_real_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-real-one")
    recorder, heard, keys = Recorder(), asyncio.Event(), []

    async def model(request):
        keys.append(request.headers["Authorization"])
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"first\n")
        await heard.wait()
        await response.write(b"second\n")
        return response

    async with RawTestServer(model) as far:
        upstreams = Upstreams([f"model={far.make_url('/v1')}"])
        async with (
            RawTestServer(Passthrough(upstreams, recorder).handle) as near,
            aiohttp.ClientSession(
                headers={"Authorization": f"Bearer {DUMMY_OPENAI_KEY}"}
            ) as client,
        ):
            reply = await client.post(near.make_url("/upstream/model/chat"))
            assert await reply.content.readline() == b"first\n"
            heard.set()
            assert await reply.content.read() == b"second\n"
    assert keys == ["Bearer sk-the-real-one"]
    assert "sk-the" not in repr(recorder.events)


def test_requests_are_spaced_across_the_run(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    upstreams = Upstreams(per_minute=30)
    assert [upstreams.book_turn() for _ in range(3)] == pytest.approx([0, 2, 4])
