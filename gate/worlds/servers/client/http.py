"""A link to a server over Streamable HTTP."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass

import aiohttp
from yarl import URL

from gate.core import sse
from gate.core.calls import MESSAGE_LIMIT_BYTES
from gate.core.mcp import eras, wire
from gate.core.mcp.headers import SESSION_HEADER
from gate.core.record import JsonObject
from gate.worlds.servers.client.link import (
    Broken,
    Refused,
    SessionEnded,
    Unreachable,
    messages_in,
    reply_id,
)

_OPTIONAL_STEP_S = 2
"""How long to wait on a step that a server is free to ignore."""
_HINTS = {
    401: "; check its headers",
    403: "; check its headers",
    404: "; check the path in its url",
    405: "; its url must serve Streamable HTTP, and not the older HTTP+SSE",
}


@dataclass
class _Stream:
    """How far a stream of events has come. A server may end it, and expect to be asked again."""

    last_id: str | None = None
    retry_s: float = 0.25

    def messages_in(self, events: list[sse.Event]) -> list[JsonObject]:
        for event in events:
            self.last_id = event.id or self.last_id
            self.retry_s = self.retry_s if event.retry_ms is None else event.retry_ms / 1000
        return [message for event in events for message in messages_in(event.data.encode())]


class HttpLink:
    cancels_by_closing = True

    def __init__(self, url: URL, headers: Mapping[str, str]) -> None:
        self.on_message: Callable[[JsonObject], None] = lambda message: None
        self._url = url
        self._session_id: str | None = None
        self._listener: asyncio.Task[None] | None = None
        # A server may close an idle connection just as it is reused, and a call cannot be resent.
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True),
            timeout=aiohttp.ClientTimeout(),
            headers={"Accept": f"application/json, {sse.CONTENT_TYPE}", **headers},
        )

    async def ask(self, request: JsonObject, headers: Mapping[str, str]) -> JsonObject:
        opening = request["method"] == "initialize"
        if opening or request["method"] == eras.DISCOVER:
            self._session_id = None
        request_id, stream = str(request["id"]), _Stream()
        try:
            async with await self._post(request, headers) as response:
                if response.status == 404 and self._session_id:
                    raise SessionEnded("ended its session")
                if opening:
                    self._session_id = response.headers.get(SESSION_HEADER)
                reply = await self._reply(request_id, response, stream)
            while reply is None and stream.last_id and response.ok:
                await asyncio.sleep(stream.retry_s)
                async with await self._get(headers, stream) as response:
                    reply = await self._reply(request_id, response, stream)
        except (aiohttp.ClientError, OSError) as error:
            cause = getattr(error, "strerror", None) or "the connection ended"
            raise Unreachable(f"could not be reached ({cause})") from error
        except ValueError as error:
            raise Broken("has a url or a header that HTTP cannot carry") from error
        if reply is not None:
            return reply
        if response.status >= 300:
            raise Refused(f"answered HTTP {response.status}{_HINTS.get(response.status, '')}")
        raise Broken(f"answered HTTP {response.status} with no MCP reply")

    async def tell(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        with suppress(aiohttp.ClientError, OSError):
            async with asyncio.timeout(_OPTIONAL_STEP_S):
                (await self._post(message, headers)).close()

    async def listen(self, headers: Mapping[str, str]) -> None:
        if self._session_id:
            await self._stop_listening()
            opened = asyncio.Event()
            self._listener = asyncio.create_task(self._listen(headers, opened))
            with suppress(TimeoutError):
                await asyncio.wait_for(opened.wait(), _OPTIONAL_STEP_S)

    async def close(self) -> None:
        try:
            await self._stop_listening()
            if self._session_id:
                headers, self._session_id = self._with_session({}), None
                with suppress(aiohttp.ClientError, OSError):
                    async with asyncio.timeout(_OPTIONAL_STEP_S):
                        ending = self._http.delete(
                            self._url, headers=headers, allow_redirects=False
                        )
                        (await ending).close()
        finally:
            await self._http.close()

    async def _reply(
        self, request_id: str, response: aiohttp.ClientResponse, stream: _Stream
    ) -> JsonObject | None:
        """None when the stream ends first, or breaks where it can be resumed."""
        try:
            async with aclosing(_messages(response, stream)) as messages:
                async for message in messages:
                    if reply_id(message) == request_id:
                        return message
                    if "method" in message:
                        self.on_message(message)
        except aiohttp.ClientError:
            if stream.last_id is None:
                raise
        return None

    async def _listen(self, headers: Mapping[str, str], opened: asyncio.Event) -> None:
        """Some of a server's requests come only on this stream, and a tool waits for them."""
        stream, is_offered = _Stream(), True
        with suppress(aiohttp.ClientError, OSError, Broken):
            while is_offered:
                async with await self._get(headers, stream) as response:
                    opened.set()
                    is_offered = response.ok and response.content_type == sse.CONTENT_TYPE
                    await self._reply("", response, stream)
                await asyncio.sleep(stream.retry_s)
        opened.set()

    async def _get(self, headers: Mapping[str, str], stream: _Stream) -> aiohttp.ClientResponse:
        sent = self._with_session(headers) | {"Accept": sse.CONTENT_TYPE}
        sent |= {"Last-Event-ID": stream.last_id} if stream.last_id else {}
        return await self._http.get(self._url, headers=sent, allow_redirects=False)

    async def _stop_listening(self) -> None:
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])

    async def _post(
        self, message: JsonObject, headers: Mapping[str, str]
    ) -> aiohttp.ClientResponse:
        """The one redirect that is followed adds or drops the last slash: headers hold secrets."""
        sent = {**self._with_session(headers), "Content-Type": "application/json"}
        body = wire.encode(message)
        response = await self._http.post(self._url, data=body, headers=sent, allow_redirects=False)
        path = URL(response.headers.get("Location", "")).path
        if response.status not in (307, 308) or path.rstrip("/") != self._url.path.rstrip("/"):
            return response
        response.close()
        self._url = self._url.with_path(path).with_query(self._url.query)
        return await self._http.post(self._url, data=body, headers=sent, allow_redirects=False)

    def _with_session(self, headers: Mapping[str, str]) -> dict[str, str]:
        return {**headers, SESSION_HEADER: self._session_id} if self._session_id else {**headers}


async def _messages(
    response: aiohttp.ClientResponse, stream: _Stream
) -> AsyncGenerator[JsonObject, None]:
    body, parser = bytearray(), sse.Parser()
    async for chunk in response.content.iter_any():
        if response.content_type == sse.CONTENT_TYPE:
            for message in stream.messages_in(parser.feed(chunk)):
                yield message
        else:
            body += chunk
        if len(body) + parser.held_bytes > MESSAGE_LIMIT_BYTES:
            raise Broken(f"sent too much: {wire.TOO_LARGE}")
    for message in (*stream.messages_in(parser.close()), *messages_in(bytes(body))):
        yield message
