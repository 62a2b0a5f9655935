"""HTTP/2 without TLS on a port that otherwise speaks HTTP/1.1.

AWS's JavaScript SDK calls Bedrock in no other way. Each stream is carried to the same port as a
request of its own, so nothing behind it knows the difference.
"""

import asyncio
from typing import cast

import aiohttp
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError
from yarl import URL

from gate.core.calls import MESSAGE_LIMIT_BYTES
from gate.core.http import passed_on
from gate.proxy.listen import Listeners


class Http2Connection(asyncio.Protocol):
    def __init__(self, listeners: Listeners) -> None:
        self._listeners = listeners
        self._h2 = H2Connection(H2Configuration(client_side=False, header_encoding="utf-8"))
        self._requests: dict[int, tuple[dict[str, str], bytearray]] = {}
        self._answers: dict[int, asyncio.Task[None]] = {}
        self._received = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._listeners.connections.add(self._transport)
        self._h2.initiate_connection()

    def connection_lost(self, exc: Exception | None) -> None:
        self._listeners.connections.discard(self._transport)
        for answer in self._answers.values():
            answer.cancel()

    def data_received(self, data: bytes) -> None:
        try:
            for event in self._h2.receive_data(data):
                self._take(event)
        except ProtocolError:
            self._transport.abort()
        self._flush()
        self._received.set()

    def _take(self, event: events.Event) -> None:
        if isinstance(event, events.RequestReceived):
            fields = cast(dict[str, str], dict(event.headers))
            self._requests[event.stream_id] = fields, bytearray()
        elif isinstance(event, events.DataReceived):
            body = self._requests[event.stream_id][1]
            # One byte over the limit is enough to have it refused.
            body += event.data[: MESSAGE_LIMIT_BYTES + 1 - len(body)]
            self._h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        elif isinstance(event, events.StreamEnded):
            answer = self._answer(event.stream_id, *self._requests.pop(event.stream_id))
            self._answers[event.stream_id] = asyncio.create_task(answer)
            self._listeners.hold(self._answers[event.stream_id])
        elif isinstance(event, events.StreamReset) and event.stream_id in self._answers:
            self._answers[event.stream_id].cancel()
        elif isinstance(event, events.ConnectionTerminated) and event.error_code:
            self._transport.abort()

    async def _answer(self, stream: int, fields: dict[str, str], body: bytearray) -> None:
        host, port = self._transport.get_extra_info("sockname")
        url = URL(f"http://{host}:{port}/{fields[':path'].lstrip('/')}", encoded=True)
        headers = [(name, value) for name, value in passed_on(fields) if name[0] != ":"]
        try:
            async with aiohttp.request(
                fields[":method"], url, headers=headers, data=body, timeout=aiohttp.ClientTimeout()
            ) as reply:
                status = (":status", str(reply.status))
                self._h2.send_headers(stream, [status, *passed_on(reply.headers)])
                async for chunk in reply.content.iter_any():
                    await self._send(stream, chunk)
            self._h2.end_stream(stream)
        except aiohttp.ClientError:
            self._h2.reset_stream(stream, ErrorCodes.INTERNAL_ERROR)
        finally:
            del self._answers[stream]
        self._flush()

    async def _send(self, stream: int, data: bytes) -> None:
        while data:
            room = min(self._h2.local_flow_control_window(stream), self._h2.max_outbound_frame_size)
            if room <= 0:
                self._received.clear()
                await self._received.wait()
                continue
            self._h2.send_data(stream, data[:room])
            data = data[room:]
            self._flush()

    def _flush(self) -> None:
        if not self._transport.is_closing():
            self._transport.write(self._h2.data_to_send())
