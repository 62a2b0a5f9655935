"""Newline-delimited JSON-RPC on a socket, to which the sandbox's bridge pipes an agent."""

import asyncio
import os
from contextlib import suppress
from typing import cast

from gate.core.calls import MESSAGE_LIMIT_BYTES, Reset
from gate.core.mcp import wire
from gate.proxy.fronts.mcp.endpoint import Endpoint
from gate.proxy.fronts.mcp.session import Pending, Send, Session, abandon, outcome_of
from gate.proxy.listen import abort

_PROBE_INTERVAL_S = 0.1


class StdioConnection(asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._session = Session(endpoint)
        self._lines = wire.Lines()
        self._pending: set[Pending] = set()
        self._probe: asyncio.TimerHandle | None = None
        self._input_ended = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(MESSAGE_LIMIT_BYTES)
        self._endpoint.connections.add(self._transport)

    def data_received(self, data: bytes) -> None:
        self._receive(self._lines.feed(data))

    def eof_received(self) -> bool:
        self._input_ended = True
        self._receive(self._lines.end())
        if self._pending:
            self._probe_later()
        return bool(self._pending)

    def connection_lost(self, exc: Exception | None) -> None:
        if exc is not None:
            self._receive_unread()
        if self._probe:
            self._probe.cancel()
        self._endpoint.connections.discard(self._transport)
        self._session.close()
        for pending in self._pending:
            abandon(pending)

    def pause_writing(self) -> None:
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        if not self._input_ended:
            self._transport.resume_reading()

    def _receive(self, lines: list[bytes | None]) -> None:
        for line in lines:
            pending = self._session.receive(line, stream=self._write)
            self._pending.add(pending)
            pending.add_done_callback(self._carry_out)

    def _receive_unread(self) -> None:
        """A failed write ends the connection, while the agent's last calls may still be queued."""
        descriptor = self._transport.get_extra_info("socket").fileno()
        with suppress(OSError):
            while data := os.read(descriptor, 1 << 16):
                self.data_received(data)
        self._receive(self._lines.end())

    def _carry_out(self, pending: Pending) -> None:
        self._pending.discard(pending)
        match outcome := outcome_of(pending):
            case Send(message):
                self._write(message)
            case Reset():
                abort(self._transport, self._endpoint.connections, outcome)
        if self._input_ended and not self._pending:
            self._transport.close()

    def _write(self, message: object) -> None:
        if not self._transport.is_closing():
            self._transport.write(wire.encode(message) + b"\n")

    def _probe_later(self) -> None:
        self._probe = asyncio.get_running_loop().call_later(_PROBE_INTERVAL_S, self._send_probe)

    def _send_probe(self) -> None:
        # Only a write tells a client that waits from one that has left, whose slow call must not
        # count as seen. JSON allows a space before a message.
        if not self._transport.is_closing():
            self._transport.write(b" ")
            self._probe_later()
