import asyncio

import httpx
import pytest
from aiohttp import web

from gate.proxy.fronts.model import EitherVersion
from gate.proxy.listen import Listeners, until_disconnected

LARGE = b"x" * 300_000
"""Several times a stream's first window."""


@pytest.fixture
async def served():
    listeners, left = Listeners(), asyncio.Event()

    async def handle(request):
        if request.path == "/hang":
            try:
                await until_disconnected()
            finally:
                left.set()
        response = web.StreamResponse(status=201, headers={"x-seen": request.headers["x-sent"]})
        await response.prepare(request)
        await response.write(request.raw_path.encode() + await request.read())
        if request.path == "/cut":
            request.transport.close()
        return response

    http1 = listeners.http_protocol(handle, set())
    port = await listeners.tcp(lambda: EitherVersion(http1, listeners))
    yield f"http://127.0.0.1:{port}", left
    await listeners.close()


def client(url, version="HTTP/2"):
    two = version == "HTTP/2"
    options = {"base_url": url, "headers": {"x-sent": "1"}, "trust_env": False, "timeout": 60}
    return httpx.AsyncClient(http1=not two, http2=two, **options)


@pytest.mark.parametrize("version", ["HTTP/1.1", "HTTP/2"])
async def test_one_port_serves_both_versions(served, version):
    async with client(served[0], version) as http:
        large = await http.post("/a%3Ab?c=d", content=LARGE)
        small = await asyncio.gather(*(http.post(f"/{n}") for n in range(3)))
    assert (large.http_version, large.status_code, large.headers["x-seen"]) == (version, 201, "1")
    assert large.content == b"/a%3Ab?c=d" + LARGE
    assert [reply.text for reply in small] == ["/0", "/1", "/2"]


async def test_a_dropped_reply_resets_its_stream(served):
    async with client(served[0]) as http:
        with pytest.raises(httpx.RemoteProtocolError):
            await http.post("/cut")


async def test_a_client_that_leaves_cancels_its_handler(served):
    url, left = served
    async with client(url) as http:
        with pytest.raises(httpx.ReadTimeout):
            await http.post("/hang", timeout=httpx.Timeout(60, read=0.5))
    await asyncio.wait_for(left.wait(), 60)
