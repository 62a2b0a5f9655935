import asyncio
import os
import socket
import subprocess
import sys

import aiohttp
import pytest
from aiohttp import web

from gate.core.calls import MESSAGE_LIMIT_BYTES
from gate.proxy.fronts.base import open_fronts
from tests.support.fronts import (
    HandlerFront,
    ScriptedTools,
    call,
    connected,
    line,
    listening,
    post,
    until,
)

GET = b"GET /v1/models HTTP/1.1\r\nHost: localhost\r\n\r\n"


class HungModel:
    def __init__(self):
        self.events = []

    async def __call__(self, request):
        self.events.append("started")
        try:
            await asyncio.Event().wait()
        finally:
            self.events.append("cancelled")


async def test_a_handler_gets_bodies_up_to_the_limit():
    async def body():
        yield bytes(MESSAGE_LIMIT_BYTES)

    async def count_bytes(request):
        return web.Response(text=f"{request.path} {len(await request.read())}")

    async with open_fronts([HandlerFront(count_bytes)]) as [port], aiohttp.ClientSession() as http:
        url = f"http://127.0.0.1:{port}/v1/messages"
        response = await http.post(url, data=body(), expect100=True)
        assert await response.text() == f"/v1/messages {MESSAGE_LIMIT_BYTES}"


async def test_a_handler_outlives_another_fronts_crash_and_is_cancelled_when_its_client_leaves():
    model = HungModel()
    async with listening(ScriptedTools()) as ports, open_fronts([HandlerFront(model)]) as [port]:
        async with connected(port) as peer, connected(ports.stdio) as crasher:
            peer.writer.write(GET)
            await until(lambda: model.events)
            crasher.send(call("crash"))
            await crasher.rest()
            await asyncio.sleep(0.02)
            assert model.events == ["started"]
        await until(lambda: "cancelled" in model.events)


@pytest.mark.parametrize(("port", "frame"), [("http", post), ("stdio", line)])
async def test_a_call_lands_when_the_agent_dies_and_the_trial_ends_at_once(port, frame):
    tools = ScriptedTools()
    async with listening(tools) as ports:
        with socket.create_connection(("127.0.0.1", getattr(ports, port))) as agent:
            agent.sendall(frame(call("echo")))
    assert len(tools.calls) == 1


async def test_leaving_ends_hung_calls_and_leaves_no_task_or_socket(caplog):
    tools, model, clients = ScriptedTools(), HungModel(), []
    descriptors = len(os.listdir("/dev/fd"))  # noqa: PTH208
    async with listening(tools) as ports, open_fronts([HandlerFront(model)]) as [model_port]:
        for port, data in [
            *((ports.http, data) for data in (post(call("hang")), post(call("wait")), b"PO")),
            (model_port, GET),
            (ports.stdio, line(call("hang")) + line(call("wait")) + line([call("wait")])),
        ]:
            clients.append(socket.create_connection(("127.0.0.1", port)))
            clients[-1].sendall(data)
        await until(lambda: len(tools.calls) == 5 and model.events)
    assert asyncio.all_tasks() == {asyncio.current_task()}
    assert (len(tools.cancelled), model.events[-1]) == (3, "cancelled")
    for client in clients:
        with client:
            assert client.recv(1) == b""
    assert len(os.listdir("/dev/fd")) <= descriptors  # noqa: PTH208
    assert caplog.records == []


def test_the_proxy_does_not_import_the_mcp_package():
    code = (
        "import sys, gate.runner.trial.run, gate.worlds.servers.world; print('mcp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"
