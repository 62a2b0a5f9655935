"""One request's trip to the real model and back."""

import asyncio
import time

import aiohttp
from aiohttp import web

from gate.core import sse
from gate.core.loose import as_object, compact, parse
from gate.proxy.model.account import AGENT_LEFT, Account, Entry
from gate.proxy.model.apis.base import Stage
from gate.proxy.model.apis.chat import wants_usage, with_usage
from gate.proxy.model.ask import Answer, Refusal, drop
from gate.proxy.model.provider import Delay, Provider
from gate.proxy.model.routes import CHAT
from gate.proxy.model.stream import Follower, blames_provider, error_in, scrubbed

_STALLED_S = 60.0
"""An agent that leaves after this much silence was failed by the provider."""
_DRAIN_S = 0.25
_PASSED_BACK = ("request-id", "x-request-id", "x-ratelimit-", "anthropic-ratelimit-")
_BROKEN = (aiohttp.ClientError, TimeoutError)


class Trip:
    def __init__(self, provider: Provider, account: Account, entry: Entry, delay: Delay) -> None:
        self._provider = provider
        self._account = account
        self._entry = entry
        self._ask = ask = entry.ask
        self._delay = delay
        chat_stream = ask.route.generates and ask.api is CHAT and ask.body.get("stream") is True
        self._hide_usage = chat_stream and not wants_usage(ask.body)
        self._heard_at = time.monotonic()
        self._trouble: str | None = None

    async def make(self, relay_to: web.BaseRequest | None) -> Answer | web.StreamResponse:
        """The whole answer; or, for a stream and `relay_to`, the response that has been sent.

        Raises `Refusal` past the budget, and when the provider fails before the agent has a byte.
        """
        if self._ask.route.billed and self._account.spent:
            raise self._account.over_budget(self._ask)
        try:
            async with await self._send() as upstream:
                self._trouble, self._heard_at = None, time.monotonic()
                streams = upstream.ok and upstream.content_type == sse.CONTENT_TYPE
                if not (streams and self._ask.route.generates):
                    return await self._read_plain(upstream)
                follower = Follower(
                    self._ask.api, self._provider.redactor, hide_usage=self._hide_usage
                )
                if relay_to is None:
                    return await self._read_stream(upstream, follower)
                return await self._relay(upstream, follower, relay_to)
        except asyncio.CancelledError:
            if time.monotonic() - self._heard_at >= _STALLED_S and not self._trouble:
                self._trouble = f"The model was silent for over {_STALLED_S:g} s."
            if self._trouble:
                self._account.report(Refusal(504, self._trouble, "provider"))
            raise

    async def _send(self) -> aiohttp.ClientResponse:
        def note(trouble: str) -> None:
            self._trouble = trouble

        if self._hide_usage:
            body = compact(with_usage(self._ask.body)).encode()
            upstream = await self._provider.send(self._ask, body, self._delay, note)
            if upstream.ok or b"stream_options" not in await upstream.read():
                return upstream
            self._hide_usage = False  # Some compatible servers refuse the option.
        return await self._provider.send(self._ask, self._ask.raw, self._delay, note)

    async def _read_plain(self, upstream: aiohttp.ClientResponse) -> Answer:
        try:
            wire = scrubbed(await upstream.read(), self._provider.redactor)
        except _BROKEN as error:
            raise Refusal(502, "The model's reply broke off.", "provider") from error
        reply = parse(wire)
        # JSON escapes can hide a key from a search of the bytes.
        if b"\\" in wire and (clean := self._provider.redactor.value(reply)) != reply:
            reply, wire = clean, compact(clean).encode()
        if upstream.ok and self._ask.route.generates:
            _check_reply(reply)
        if upstream.ok:
            self._account.charge(self._entry, reply)
        reply = wire.decode(errors="replace") if reply is None else reply
        answer = Answer(
            upstream.status, upstream.content_type, reply, wire, self._headers(upstream)
        )
        self._account.keep(self._ask, answer)
        return answer

    async def _read_stream(self, upstream: aiohttp.ClientResponse, follower: Follower) -> Answer:
        wire = bytearray()
        while chunk := await self._next_chunk(upstream, follower):
            wire += follower.feed(chunk)
        wire += follower.finish()
        if failure := _failure_of(follower):
            raise failure
        return self._settle(upstream, follower, bytes(wire))

    async def _relay(
        self, upstream: aiohttp.ClientResponse, follower: Follower, request: web.BaseRequest
    ) -> web.StreamResponse:
        headers = {**self._headers(upstream), "content-type": sse.CONTENT_TYPE}
        response = web.StreamResponse(status=upstream.status, headers=headers)
        try:
            await response.prepare(request)
            while chunk := await self._next_chunk(upstream, follower):
                if ready := follower.feed(chunk):
                    await response.write(ready)
        except (asyncio.CancelledError, ConnectionError):
            part = self._settle(upstream, follower, b"", whole=False)
            self._account.close(self._entry, AGENT_LEFT, part.reply, complete=False)
            raise
        ending = follower.finish()
        failure = _failure_of(follower)
        if failure:
            self._account.report(failure)
        answer = self._settle(upstream, follower, ending, whole=failure is None)
        complete = answer.good and not failure
        self._account.close(self._entry, answer.status, answer.reply, complete=complete)
        await response.write(ending)
        if follower.stage is Stage.GOING:
            drop(request)
        else:
            await response.write_eof()
            await _drain(upstream)
        return response

    async def _next_chunk(self, upstream: aiohttp.ClientResponse, follower: Follower) -> bytes:
        """Empty once the stream has ended, well or not."""
        if follower.stage is Stage.LAST:
            return b""
        try:
            chunk = await upstream.content.readany()
        except _BROKEN:
            return b""
        self._heard_at = time.monotonic()
        return chunk

    def _settle(
        self, upstream: aiohttp.ClientResponse, follower: Follower, wire: bytes, whole: bool = True
    ) -> Answer:
        """Charge for as much of a stream as came, and keep it for replay."""
        reply = follower.reply()
        if follower.error:
            reply["error"] = follower.error
        answer = Answer(upstream.status, sse.CONTENT_TYPE, reply, wire, self._headers(upstream))
        self._account.charge(self._entry, reply)
        self._account.keep(self._ask, answer, whole=whole)
        return answer

    def _headers(self, upstream: aiohttp.ClientResponse) -> dict[str, str]:
        return {
            name.lower(): self._provider.redactor.text(value)
            for name, value in upstream.headers.items()
            if name.lower().startswith(_PASSED_BACK)
        }


def _check_reply(reply: object) -> None:
    if not isinstance(reply, dict):
        message = "The model's reply is not JSON. Check that the upstream is a model API."
        raise Refusal(502, message, "provider")
    if (error := error_in(as_object(reply))) and (said := blames_provider(error)):
        raise Refusal(502, f"The model failed: {said}", "provider")


def _failure_of(follower: Follower) -> Refusal | None:
    if follower.error and (said := blames_provider(follower.error)):
        return Refusal(502, f"The model failed in mid-reply: {said}", "provider")
    if follower.stage is Stage.GOING:
        return Refusal(502, "The model's stream broke off.", "provider")
    return None


async def _drain(upstream: aiohttp.ClientResponse) -> None:
    """Read to the end of a finished stream, so that its connection can serve the next one."""
    try:
        async with asyncio.timeout(_DRAIN_S):
            await upstream.content.read()
    except _BROKEN:
        upstream.close()
