import asyncio
import socket
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.sandbox.inside import ports, tunnel
from gate.sandbox.inside.loop import PollLoop


def frame(kind, number, payload=b""):
    return bytes([kind]) + number.to_bytes(4, "big") + tunnel.pack([payload])


class Wire:
    """A tunnel whose other end is the test."""

    def __init__(self, loop):
        self._near, self.far = socket.socketpair()
        self.far.setblocking(False)
        self.messages = []
        fd = self._near.fileno()
        self.tunnel = tunnel.Tunnel(loop, fd, fd, lambda *m: self.messages.append(m), lambda: None)

    def close(self):
        self.tunnel.close()
        self._near.close()
        self.far.close()

    async def receive(self):
        return await asyncio.get_running_loop().sock_recv(self.far, 1 << 16)


@pytest.fixture
async def wire():
    with closing(Wire(asyncio.get_running_loop())) as opened:
        yield opened


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(st.integers(4, 10), st.integers(0, 2**32 - 1), st.binary()), max_size=4),
    st.integers(1, 20),
)
def test_messages_arrive_whole_however_the_stream_is_cut(messages, size):
    stream = b"".join(frame(*message) for message in messages)
    with closing(Wire(loop := PollLoop())) as wire:
        for start in range(0, len(stream), size):
            wire.far.send(stream[start : start + size])
            loop.run_once()
        assert wire.messages == messages


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dictionaries(st.text(st.characters(codec="utf-8")), st.binary()))
def test_files_survive_packing(files):
    assert tunnel.unpack_files(tunnel.pack_files(files)) == files


@pytest.mark.parametrize("junk", [b"Traceback (most recent", bytes(5) + b"\xff" * 4])
def test_a_stream_that_is_not_frames_closes_the_tunnel(junk):
    with closing(Wire(loop := PollLoop())) as wire:
        wire.far.send(junk)
        loop.run_once()
        assert (wire.tunnel.closed, wire.messages) == (True, [])


async def test_a_sender_that_ignores_its_window_is_reset(wire):
    ours, theirs = socket.socketpair()
    with theirs:
        tunnel.Channel(wire.tunnel, 7, ours.detach())
        flood = frame(tunnel.DATA, 7, bytes(tunnel.WINDOW_BYTES + 1))
        await asyncio.get_running_loop().sock_sendall(wire.far, flood)
        assert await wire.receive() == frame(tunnel.RESET, 7)


async def test_a_closed_port_is_a_reset(wire):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports.connect(wire.tunnel, 7, ports.dial(closed.getsockname()[1]))
        assert await wire.receive() == frame(tunnel.RESET, 7)
