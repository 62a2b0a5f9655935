import asyncio

import aiohttp
import pytest

from gate.core.calls import MESSAGE_LIMIT_BYTES
from tests.support.fronts import (
    STATELESS,
    ScriptedTools,
    call,
    cancel,
    connected,
    listening,
    post,
    request,
    stateless,
    until,
)

MIRRORED = {
    "MCP-Protocol-Version": STATELESS,
    "Mcp-Method": "tools/call",
    "Mcp-Name": "echo",
    "Mcp-Param-Region": "=?base64?WsO8cmljaA==?=",
}


class Site:
    def __init__(self, tools, ports, http):
        self.tools, self.ports, self.http = tools, ports, http

    async def send(self, message=None, headers=None, method="POST", **options):
        url = f"http://127.0.0.1:{self.ports.http}/mcp"
        response = await self.http.request(method, url, json=message, headers=headers, **options)
        await response.read()
        return response

    async def open_session(self):
        return {
            "Mcp-Session-Id": (await self.send(request("initialize"))).headers["Mcp-Session-Id"]
        }


@pytest.fixture
async def site(caplog):
    tools = ScriptedTools()
    async with (
        listening(tools) as ports,
        aiohttp.ClientSession(skip_auto_headers=["Accept"]) as http,
    ):
        yield Site(tools, ports, http)
    assert caplog.get_records("call") == []


@pytest.mark.parametrize(
    ("message", "headers", "status"),
    [
        (call("echo"), {}, 200),
        (call("nope"), {}, 200),
        (cancel(1), {}, 202),
        (call("echo"), {"Origin": "http://localhost:3000"}, 200),
        (call("echo"), {"Origin": "http://localhost.example.com"}, 403),
        (call("echo"), {"Mcp-Session-Id": "unknown"}, 404),
        (call("echo"), {"MCP-Protocol-Version": "1999-01-01"}, 400),
        (call("echo"), {"MCP-Protocol-Version": STATELESS}, 400),
        ([call("echo")], {}, 200),
        ([call("echo")], {"MCP-Protocol-Version": "2025-06-18"}, 400),
        ("nonsense", {}, 400),
        (stateless(request("x")), {"MCP-Protocol-Version": STATELESS, "Mcp-Method": "x"}, 404),
    ],
)
async def test_each_request_gets_its_status(site, message, headers, status):
    assert (await site.send(message, headers)).status == status


async def test_there_is_no_stream_to_get(site):
    response = await site.send(method="GET")
    assert (response.status, response.headers["Allow"]) == (405, "POST, DELETE")


@pytest.mark.parametrize("name", MIRRORED)
async def test_a_stateless_requests_headers_must_match_its_body(site, name):
    await site.send(request("tools/list"))
    message = stateless(call("echo", region="Zürich"))
    without = {key: value for key, value in MIRRORED.items() if key != name}
    for headers in (without, {**MIRRORED, name: "other"}):
        response = await site.send(message, headers)
        assert (response.status, (await response.json())["error"]["code"]) == (400, -32020)
    assert site.tools.calls == []
    assert (await site.send(message, MIRRORED)).status == 200


async def test_an_ended_session_needs_a_new_handshake(site):
    session = await site.open_session()
    assert (await site.send(None, session, "DELETE")).status == 200
    assert (await site.send(call("echo"), session)).status == 404
    assert (await site.send(request("initialize"), session)).status == 200


async def test_a_cancellation_reaches_only_its_own_session(site):
    sessions = [await site.open_session(), await site.open_session()]
    calls = [asyncio.create_task(site.send(call("wait"), session)) for session in sessions]
    await until(lambda: len(site.tools.calls) == 2)
    await site.send(cancel(1), sessions[0])
    assert (await calls[0]).status == 202
    site.tools.release.set()
    assert (await calls[1]).status == 200


async def test_a_disconnect_cancels_the_call(site):
    async with connected(site.ports.http) as peer:
        peer.writer.write(post(call("wait")))
    await until(lambda: site.tools.cancelled)
    assert len(site.tools.calls) == 1


async def test_a_hang_sends_nothing_until_a_crash_on_another_transport_drops_it(site):
    async with connected(site.ports.http) as hung, connected(site.ports.stdio) as peer:
        hung.writer.write(post(call("hang")))
        await until(lambda: site.tools.calls)
        peer.send(call("crash"))
        assert await hung.rest() == b""


async def test_a_reset_drops_the_connection_before_any_header(site):
    async with connected(site.ports.http) as peer:
        peer.writer.write(post(call("reset")))
        assert await peer.rest() == b""


@pytest.mark.parametrize("chunked", [None, True])
async def test_a_body_over_the_limit_is_refused(site, chunked):
    async def body():
        for _ in range(33):
            yield bytes(2**20)

    headers = {} if chunked else {"Content-Length": str(MESSAGE_LIMIT_BYTES + 2**20)}
    response = await site.send(None, headers, data=body(), chunked=chunked)
    assert response.status == 413
    assert site.tools.violations == ["Invalid request: the message is over the limit of 32 MB"]


@pytest.mark.parametrize(
    "data",
    [
        b"\x16\x03 not HTTP\r\n\r\n",
        post(call("echo")).replace(b"Host:", b"Content-Encoding: gzip\r\nHost:"),
        b"POST /mcp HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    ],
)
async def test_broken_http_is_refused_without_a_log_line(site, data):
    async with connected(site.ports.http) as peer:
        peer.writer.write(data)
        assert b" 400 " in await peer.reader.readline()
