"""The Perl and the Python bridge behave alike."""

import asyncio
import os
import socket

import pytest

from gate.sandbox import local
from gate.sandbox.base import Exit, SandboxSettings
from tests.support.cells import echo, outcome, serving


@pytest.fixture(params=["preferred", "Python"])
async def bridge_to(request, tmp_path, monkeypatch):
    if request.param == "Python":
        monkeypatch.setattr(local, "has_perl", lambda: False)
    hostile = {"LC_ALL": "xx_XX.UTF-8", "PERL_UNICODE": "SD", "PYTHONHOME": "/absent"}
    settings = SandboxSettings("local", tmp_path)
    async with local.open_local(settings, print) as sandbox, sandbox.cell() as cell:
        yield lambda port: cell.start(cell.bridge_command(port), hostile)


async def test_large_messages_cross_in_both_directions_at_once(bridge_to):
    data = os.urandom(20_000_000)
    async with serving(echo) as port:
        process = await bridge_to(port)
        _, echoed = await asyncio.gather(process.write(data), process.stdout.readexactly(len(data)))
        assert echoed == data
        assert await outcome(process) == (Exit(0), b"", b"")


async def test_a_reply_still_arrives_after_the_input_has_closed(bridge_to):
    async def shout(reader, writer):
        writer.write((await reader.read()).upper())
        writer.close()

    async with serving(shout) as port:
        assert await outcome(await bridge_to(port), b"0 last") == (Exit(0), b"0 LAST", b"")


@pytest.mark.parametrize("closer", ["server", "client"])
async def test_it_exits_when_either_side_closes(bridge_to, closer):
    async def handle(reader, writer):
        writer.write(b"hello\n")
        if closer == "server":
            writer.close()

    async with serving(handle) as port:
        process = await bridge_to(port)
        assert await process.stdout.readline() == b"hello\n"
        if closer == "client":
            await process.close_stdin()
        assert await process.wait() == Exit(0)


async def test_a_closed_port_is_reported(bridge_to):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ending, _, complaint = await outcome(await bridge_to(closed.getsockname()[1]))
    assert ending.code != 0
    assert complaint == b"chaosline: cannot reach the tool server: Connection refused\n"
