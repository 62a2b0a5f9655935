"""Taking one call to the real model, and reading its reply."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import aiohttp

from gate.core.loose import as_object, compact, parse
from gate.proxy.model.apis.base import Stage
from gate.proxy.model.apis.chat import Chat, wants_usage, with_usage
from gate.proxy.model.budget.meter import Meter
from gate.proxy.model.budget.spending import Bill
from gate.proxy.model.call import ModelCall, ModelReply, Refusal
from gate.proxy.model.client import ModelClient
from gate.proxy.model.failures import error_in, providers_failure
from gate.proxy.model.providers.destination import Destination
from gate.proxy.model.stream import StreamReader

OnPart = Callable[[ModelReply], Awaitable[None]]

_DRAIN_S = 0.25
_SLOW_S = 1.0
"""A reply whose events come further apart than this, on average, drips or stalls."""
_PASSED_BACK = (
    "request-id",
    "x-request-id",
    "x-ratelimit-",
    "anthropic-ratelimit-",
    "x-amzn-requestid",
    "x-amzn-errortype",
    "x-amzn-bedrock-",
)


class Forward:
    def __init__(self, client: ModelClient, meter: Meter, call: ModelCall) -> None:
        self.bill = Bill(call)
        self.so_far: ModelReply | None = None
        """As much of a stream as came, once it has ended in any way."""
        self.credential = ""
        """The variable of the real credential that is sent, if one is."""
        self._trouble: str | None = None
        """Why the provider is to be tried again, until it answers."""
        self._client = client
        self._meter = meter
        self._call = call
        chat_stream = call.route.generates and isinstance(call.api, Chat) and call.streams
        self._hide_usage = chat_stream and not wants_usage(call.body)
        self._began = time.monotonic()
        self._events = 0

    def blame(self) -> Refusal | None:
        """The provider's failure, if it is the reason why the agent has just left."""
        waited_s = time.monotonic() - self._began
        if self._trouble:
            return Refusal(504, self._trouble, "provider")
        if waited_s < _SLOW_S * (self._events + 1):
            return None
        if self.bill.due:
            cause = f"The model's reply {'dripped' if self._events > 1 else 'stalled'}"
            fix = "Check the provider"
        else:
            cause, fix = "A call waited for room in its budget", "Raise the budget"
        message = (
            f"{cause}, and the agent gave up on it after {waited_s:.0f} s. "
            f"{fix}, or give the agent's model client a longer timeout."
        )
        return Refusal(504, message, "setup")

    async def fetch(self, on_part: OnPart | None = None) -> ModelReply:
        """Raises `Refusal` at a limit, and when the provider fails.

        `on_part` gets a stream's bytes as they come, and the reply then has only its last ones.
        """
        to = self._client.destinations.of(self._call)
        self.bill.free, self.credential = to.free, to.credential.variable if to.keyed else ""
        async with self._meter.metering(self.bill), await self._send(to) as upstream:
            self._trouble = None
            headers = {
                name.lower(): self._client.scrub(value)
                for name, value in upstream.headers.items()
                if name.lower().startswith(_PASSED_BACK)
            }
            head = ModelReply(upstream.status, upstream.content_type, None, b"", headers)
            if upstream.ok and head.streamed and self._call.route.generates:
                return await self._read_stream(upstream, head, on_part)
            return await self._read_plain(upstream, head)

    async def _send(self, to: Destination) -> aiohttp.ClientResponse:
        def note(trouble: str) -> None:
            self._trouble = trouble

        if self._hide_usage:
            body = compact(with_usage(self._call.body)).encode()
            upstream = await self._client.send(to, self.bill, body, note)
            if upstream.ok or b"stream_options" not in await upstream.read():
                return upstream
            self._hide_usage = False  # Some compatible servers refuse the option.
        return await self._client.send(to, self.bill, self._call.raw, note)

    async def _read_plain(self, upstream: aiohttp.ClientResponse, head: ModelReply) -> ModelReply:
        try:
            wire = await upstream.read()
        except aiohttp.ClientError as error:
            raise Refusal(502, "The model's reply broke off.", "provider") from error
        # Scrubbed as JSON, since escapes can hide a key from a search of the bytes.
        parsed = parse(wire)
        given = wire.decode(errors="replace") if parsed is None else parsed
        if (body := self._client.scrub(given)) != given:
            wire = (body if parsed is None else compact(body)).encode()
        self.bill.reply = as_object(body)
        if upstream.ok and self._call.route.generates:
            _check_reply(body)
        return replace(head, body=body, wire=wire)

    async def _read_stream(
        self, upstream: aiohttp.ClientResponse, head: ModelReply, on_part: OnPart | None
    ) -> ModelReply:
        reader = StreamReader(self._call.api, self._client.scrub, hide_usage=self._hide_usage)
        wire = bytearray()
        try:
            if on_part:
                await on_part(head)
            while (ready := await _next_part(upstream, reader)) is not None:
                self._events = reader.events
                if ready and on_part:
                    await on_part(replace(head, wire=ready))
                else:
                    wire += ready
        finally:
            wire += reader.finish()
            self.bill.reply = reader.body()
            self.so_far = replace(head, body=self.bill.reply, wire=bytes(wire))
        if reader.error and (refusal := providers_failure(reader.error)):
            raise refusal
        if reader.stage is Stage.GOING:
            raise Refusal(502, "The model's stream broke off.", "provider")
        await _drain(upstream)
        return self.so_far


async def _next_part(upstream: aiohttp.ClientResponse, reader: StreamReader) -> bytes | None:
    """None once the stream has ended, well or not."""
    if reader.stage is Stage.LAST:
        return None
    try:
        chunk = await upstream.content.readany()
        return reader.feed(chunk) if chunk else None
    except (aiohttp.ClientError, ValueError):
        return None


def _check_reply(body: object) -> None:
    if not isinstance(body, dict):
        message = "The model's reply is not JSON. Check that the upstream is a model API."
        raise Refusal(502, message, "provider")
    if (error := error_in(body)) and (refusal := providers_failure(error)):
        raise refusal


async def _drain(upstream: aiohttp.ClientResponse) -> None:
    """Read to the end of a finished stream, so that its connection can serve the next one."""
    try:
        async with asyncio.timeout(_DRAIN_S):
            await upstream.content.read()
    except (aiohttp.ClientError, TimeoutError):
        upstream.close()
