import json
import socket
import struct

import pytest

from gate.core.calls import MESSAGE_LIMIT_BYTES
from tests.support.fronts import (
    ScriptedTools,
    call,
    cancel,
    connected,
    line,
    listening,
    request,
    until,
)


async def test_a_slow_or_hung_call_holds_up_no_other():
    tools = ScriptedTools()
    async with listening(tools) as ports, connected(ports.stdio) as peer:
        peer.send(call("wait", 1), call("hang", 2), call("wait", 3), cancel(3), call("echo", 4))
        assert (await peer.receive())["id"] == 4
        tools.release.set()
        assert (await peer.receive())["id"] == 1
        peer.writer.write_eof()
        assert await peer.rest() == b""


async def test_a_client_may_half_close_after_a_line_with_no_newline():
    tools = ScriptedTools()
    async with listening(tools) as ports, connected(ports.stdio) as peer:
        peer.writer.write(line(call("wait")).strip())
        peer.writer.write_eof()
        probe = await peer.reader.read(1)
        tools.release.set()
        assert json.loads(probe + await peer.rest())["result"]["isError"] is False


async def test_a_slow_call_is_cancelled_when_its_client_has_gone():
    tools = ScriptedTools()
    async with listening(tools) as ports:
        async with connected(ports.stdio) as peer:
            peer.send(call("wait"))
        await until(lambda: tools.cancelled)
    assert len(tools.cancelled) == 1


async def test_calls_that_are_queued_behind_a_failed_write_still_land():
    tools = ScriptedTools()
    async with listening(tools) as ports, connected(ports.stdio) as peer:
        peer.send(call("wait"))
        await until(lambda: tools.calls)
        raw = peer.writer.get_extra_info("socket")
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        tools.release.set()
        peer.send(*(call("echo", id, padding="x" * 100) for id in range(2, 102)))
        peer.writer.transport.abort()
    assert len(tools.calls) == 101


@pytest.mark.parametrize(("tool", "survives"), [("reset", True), ("crash", False)])
async def test_a_reset_drops_one_connection_and_a_crash_all(tool, survives):
    async with listening(ScriptedTools()) as ports:
        async with connected(ports.stdio) as other, connected(ports.stdio) as peer:
            await other.ask(request("ping"))
            peer.send(call(tool))
            assert await peer.rest() == b""
            other.send(request("ping"))
            assert bool(await other.rest(1)) is survives
        async with connected(ports.stdio) as peer:
            assert "result" in await peer.ask(call("echo"))


async def test_a_message_over_the_limit_is_refused_and_the_next_is_served():
    tools = ScriptedTools()
    async with listening(tools) as ports, connected(ports.stdio) as peer:
        peer.writer.write(b"x" * (MESSAGE_LIMIT_BYTES + 1) + b"\n")
        assert "32 MB" in (await peer.receive())["error"]["message"]
        assert "result" in await peer.ask(call("echo"))
    assert len(tools.violations) == 1
