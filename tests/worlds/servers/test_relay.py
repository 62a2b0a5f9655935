"""The real SDK at both ends of the proxy."""

import asyncio
import itertools
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import mcp
import mcp_types as types
import pytest
from mcp.client.stdio import stdio_client

from gate.core.recorder import Recorder
from gate.core.trace import ToolCall, mutations_of, of_kind
from gate.faults.schedule import FaultEntry, Schedule
from gate.proxy.caps import CallCaps
from gate.proxy.fronts.base import open_fronts
from gate.proxy.fronts.mcp.front import McpFront
from gate.proxy.gateway import ToolGateway
from gate.sandbox import inside
from gate.worlds.servers.client import session
from gate.worlds.servers.spec import ServerSpec
from tests.support.fronts import no_kills, until
from tests.support.upstream import URL, shop, world_of

pytestmark = pytest.mark.timeout(120)
TALKER = (sys.executable, "sdk_talker.py")
SERVERS = {
    "stdio": ServerSpec(command=TALKER),
    "http": ServerSpec(command=(*TALKER, "{port}"), url=URL),
    "handshake only": shop("asks"),
    "stateless only": shop("asks", "stateless"),
}
USUAL = [("http", "http", "legacy"), ("stdio", "stdio", "auto")]
BRIDGE = Path(inside.__file__).with_name("bridge.py")


async def elicit(context, params):
    return types.ElicitResult(action="accept", content={"name": f"Ada, to {params.message}"})


async def sample(context, params):
    text = types.TextContent(type="text", text=f"{params.messages[0].content.text} back")
    return types.CreateMessageResult(role="assistant", content=text, model="m")


async def roots(context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///project")])


ABLE = {"elicitation_callback": elicit, "sampling_callback": sample, "list_roots_callback": roots}


@asynccontextmanager
async def proxied(server, agent, faults=(), **options):
    recorder = Recorder()
    async with world_of(SERVERS[server] if isinstance(server, str) else server) as world:
        tools = ToolGateway(
            world,
            Schedule(faults, "0"),
            recorder,
            canary=None,
            caps=CallCaps(50, 50),
            on_cap=print,
            switch=no_kills(),
        )
        front = McpFront(tools, "custom", world.servers)
        async with open_fronts([front]):
            bridge = mcp.StdioServerParameters(
                command=sys.executable, args=["-IS", str(BRIDGE), str(front.stdio_port)]
            )
            url = f"http://127.0.0.1:{front.http_port}/mcp"
            async with mcp.Client(url if agent == "http" else stdio_client(bridge), **options) as c:
                yield c, recorder.events
        await tools.settle()
        await world.close()


async def said(client, tool, progress=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=progress)
    return result.content[0].text


@pytest.mark.parametrize(
    "ends",
    [
        ends if ends in USUAL else pytest.param(ends, marks=pytest.mark.slow)
        for ends in itertools.product(("stdio", "http"), ("stdio", "http"), ("legacy", "auto"))
    ],
    ids="-".join,
)
async def test_all_that_a_server_says_reaches_the_agent(ends):
    server, agent, mode = ends
    steps, changed = asyncio.Queue(), asyncio.Event()

    async def progress(step, total, message):
        steps.put_nowait((step, total))

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    opening = proxied(server, agent, mode=mode, message_handler=hear, **ABLE)
    async with opening as (client, events), AsyncExitStack() as stack:
        assert await said(client, "get_era") == client.protocol_version
        assert await said(client, "add_name") == "Added Ada, to Who?"
        assert await said(client, "sample", word="a") == "Hi back"
        assert await said(client, "roots") == "file:///project"
        assert await said(client, "get_later", word="resumed") == "resumed"

        assert await said(client, "count", progress, to=2) == "counted"
        assert [await steps.get(), await steps.get()] == [(1, 2), (2, 2)]

        sleeping = asyncio.create_task(said(client, "sleep", progress))
        await steps.get()
        sleeping.cancel()
        assert await said(client, "wait_for_cancellation") == "cancelled"

        if mode == "auto":
            changes = await stack.enter_async_context(client.listen(tools_list_changed=True))
        await said(client, "add_tool")
        await (anext(changes) if mode == "auto" else changed.wait())
        assert await said(client, "get_new") == "new"
    assert [call.tool for call in of_kind(events, ToolCall)].count("add_name") == 1


@pytest.mark.parametrize(
    ("server", "mode"),
    [("handshake only", "auto"), ("handshake only", "2026-07-28"), ("stateless only", "legacy")],
)
async def test_a_question_crosses_from_one_era_to_the_other(server, mode):
    async with proxied(server, "http", mode=mode, **ABLE) as (client, events):
        assert "Ada, to Whose order?" in await said(client, "charge", order="A")
    assert len(of_kind(events, ToolCall)) == 1


@pytest.mark.parametrize(
    ("server", "basis"), [("handshake only", "observed"), ("stdio", "unknown")]
)
async def test_a_cancelled_write_is_not_taken_to_have_done_nothing(server, basis, monkeypatch):
    """One server finishes it all the same, and the other stops and says nothing."""
    monkeypatch.setattr(session, "CANCEL_GRACE_S", 0.05)
    started = asyncio.Event()

    async def progress(*step):
        started.set()

    async with proxied(server, "http", mode="legacy") as (client, events):
        call = asyncio.create_task(said(client, "charge", progress, order="A", then="dawdle"))
        await started.wait()
        call.cancel()
        await until(lambda: mutations_of(events))
    assert [mutation.effect.basis for mutation in mutations_of(events)] == [basis]


async def test_a_call_that_a_fault_commits_is_not_cancelled(tmp_path):
    log, started = tmp_path / "log", asyncio.Event()

    async def progress(*step):
        started.set()

    fault = FaultEntry(kind="timeout_after_commit", target="charge", params={"mode": "hang"})
    async with proxied(shop(f"log={log}"), "http", [fault], mode="legacy") as (client, events):
        call = asyncio.create_task(said(client, "charge", progress, order="A", then="dawdle"))
        await started.wait()
        call.cancel()
        await until(lambda: mutations_of(events))
    assert "notifications/cancelled" not in log.read_text()


async def test_a_server_does_not_ask_an_agent_that_cannot_answer():
    async with proxied("handshake only", "http", mode="legacy") as (client, _):
        assert '"order": "A"' in await said(client, "charge", order="A")
