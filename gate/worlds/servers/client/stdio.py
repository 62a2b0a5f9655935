"""A link to a server's standard streams."""

import asyncio
from collections.abc import Callable, Mapping

from gate.core.mcp import wire
from gate.core.record import JsonObject
from gate.worlds.servers.client.link import Broken, messages_in, reply_id
from gate.worlds.servers.process import ServerProcess


class StdioLink:
    cancels_by_closing = False

    def __init__(self, process: ServerProcess) -> None:
        self._process = process
        self._lines = wire.Lines()
        self._waiting: dict[str | None, asyncio.Future[JsonObject | Broken]] = {}
        self.on_message: Callable[[JsonObject], None] = lambda message: None
        process.on_output = self._receive
        process.ended.add_done_callback(lambda _: self._fail(self._ending()))

    async def ask(self, request: JsonObject, headers: Mapping[str, str]) -> JsonObject:
        if self._process.ended.done():
            raise self._ending()
        key = str(request["id"])
        self._waiting[key] = asyncio.get_running_loop().create_future()
        try:
            await self.tell(request, headers)
            response = await self._waiting[key]
        finally:
            del self._waiting[key]
        if isinstance(response, Broken):
            raise response
        return response

    async def tell(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        await self._process.write(wire.encode(message) + b"\n")

    async def listen(self, headers: Mapping[str, str]) -> None:
        """They come on the one stream."""

    async def close(self) -> None:
        self._process.on_output = lambda data: None

    def _receive(self, data: bytes) -> None:
        for line in self._lines.feed(data):
            if line is None:
                self._fail(Broken(f"sent too much: {wire.TOO_LARGE}"))
                continue
            for message in messages_in(line):
                self._dispatch(message)

    def _dispatch(self, message: JsonObject) -> None:
        waiting = self._waiting.get(reply_id(message))
        if waiting and not waiting.done():
            waiting.set_result(message)
        elif "method" in message:
            self.on_message(message)

    def _ending(self) -> Broken:
        ended = self._process.ended
        return Broken("was stopped") if ended.cancelled() else ended.result()

    def _fail(self, cause: Broken) -> None:
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result(cause)
