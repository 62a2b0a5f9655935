"""One of a team's servers, from its start to its end."""

import asyncio
import textwrap
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar

from gate.core.calls import Call, Caller, Reply
from gate.core.errors import HarnessError, SetupError
from gate.core.loose import as_object
from gate.core.mcp.eras import CLIENT_FEATURES
from gate.core.record import JsonObject
from gate.core.stderr import error_line
from gate.sandbox.base import Hosts, Sandbox
from gate.sandbox.tasks import finish
from gate.worlds.servers.client.http import HttpLink
from gate.worlds.servers.client.link import Broken, Exited, Link, Unreachable
from gate.worlds.servers.client.session import Cancelled, Client, Opening
from gate.worlds.servers.client.stdio import StdioLink
from gate.worlds.servers.launch import Launch, prepare
from gate.worlds.servers.process import ServerProcess
from gate.worlds.servers.relay import Relay
from gate.worlds.servers.spec import ServerSpec

T = TypeVar("T")

START_TIMEOUT_S = 90.0
REPLY_TIMEOUT_S = 120.0
UNSEEN_TIMEOUT_S = 20.0
EXIT_GRACE_S = 3.0

_POLL_S = 0.05


class Server:
    """Its methods raise `HarnessError` when it dies or hangs."""

    client: Client

    def __init__(self, launch: Launch, advice: Callable[[str], str | None]) -> None:
        self.spec, self.name, self.cell = launch.spec, launch.spec.name, launch.cell
        self.relay = Relay(self._located)
        self.traced_names: dict[str, str] = {}
        """What the trace calls each of its tools."""
        self._launch = launch
        self._advice = advice
        self._process: ServerProcess | None = None
        self._link: Link | None = None
        self._introducing = asyncio.Lock()
        self._was_called = False
        self._was_offered_stateless = False
        self._failure: HarnessError | None = None

    async def call(self, tool: str, call: Call) -> Reply:
        """A path into the user's folder leads into the trial's copy."""
        params = {**call.extra, "name": tool, "arguments": self._located(call.args)}
        # A cancellation that came while we were looking would have found the call done.
        cancelled = None if call.cancelled is None or call.cancelled.done() else call.cancelled
        return await self.request("tools/call", params, call.caller, cancelled)

    async def call_unseen(self, tool: str, args: JsonObject) -> Reply | None:
        """A read of our own. None when it gets no reply."""
        params = {"name": tool, "arguments": self._located(args)}
        with self.relay.unseen():
            try:
                async with asyncio.timeout(UNSEEN_TIMEOUT_S):
                    return await self.client.request("tools/call", params)
            except (TimeoutError, Broken):
                return None

    async def request(
        self, method: str, params: JsonObject, caller: Caller | None, cancelled: Cancelled = None
    ) -> Reply:
        async with self._introducing:
            self._was_called |= method == "tools/call"
        what = f"a call of {params['name']}" if method == "tools/call" else method
        with self.relay.serving(caller, params) as sent:
            return await self.reply(what, self.client.request(method, sent, caller, cancelled))

    async def reply(self, what: str, work: Awaitable[T]) -> T:
        """Await a request of `client`."""
        try:
            async with asyncio.timeout(REPLY_TIMEOUT_S):
                return await work
        except TimeoutError:
            raise self.failure(f"did not answer {what} in {REPLY_TIMEOUT_S:g} s") from None
        except Broken as error:
            raise self.failure(f"{await self._cause(error)} during {what}") from error

    async def introduce(self, offered: JsonObject, *, stateless: bool) -> None:
        """Open again with the agent's capabilities and era, while there is no state to lose."""
        async with self._introducing:
            capabilities = {
                name: as_object(offered[name]) for name in CLIENT_FEATURES if name in offered
            }
            is_news = capabilities.keys() - self.client.capabilities.keys()
            stateless &= not self._was_offered_stateless
            if self._was_called or not (is_news or stateless):
                return
            self._was_offered_stateless |= stateless
            self.client.capabilities |= capabilities
            try:
                async with asyncio.timeout(START_TIMEOUT_S):
                    opening = await self.client.reopen(stateless=stateless)
            except (Broken, TimeoutError):
                opening = self.client.opening
            if opening is not None:
                await self._restart(opening)

    async def _restart(self, opening: Opening) -> None:
        """In the way that worked before, if it does not start in this one."""
        capabilities = self.client.capabilities
        for way in dict.fromkeys([opening, self.client.opening]):
            await self.stop()
            if (error := await self._attempt(way, capabilities)) is None:
                return
        raise self.failure(f"did not start again: it {error}")

    def portable(self, args: JsonObject) -> JsonObject:
        """With each path into the workspace made relative, since each trial has another."""
        root = self.cell.workspace if self.cell else None

        def relative(path: str) -> str:
            return "." if path.rstrip("/") == root else path.removeprefix(f"{root}/")

        return as_object(_with_paths(self._located(args), relative)) if root else args

    def failure(self, what: str) -> HarnessError:
        self._failure = HarnessError(self._explain(what))
        return self._failure

    def check_alive(self) -> None:
        """Also raises a failure that was met outside any tool call."""
        if self._failure:
            raise self._failure
        if self._process and self._process.ended.done():
            raise self.failure(f"{self._process.ended.result()} before the trial ended")

    async def start(self) -> None:
        """A server that crashes on a message is started again, and spared that message."""
        error = await self._attempt(Opening.HANDSHAKE, {})
        if error is None:
            return
        message = self._explain(f"did not start: it {error}")
        if isinstance(error, Exited):
            opening = Opening.BARE_HANDSHAKE if self.client.about else Opening.STATELESS
            await self.stop()
            if await self._attempt(opening, {}) is None:
                return
        raise SetupError(message) from error

    async def stop(self, *, gently: bool = False) -> None:
        """Safe to call again. A stdio server that is stopped gently has time to save its state."""
        link, self._link = self._link, None
        if self._process:
            await self._process.stop(EXIT_GRACE_S if gently and not self._launch.url else 0)
        if link:
            await self.client.close()
            await link.close()

    async def _attempt(self, opening: Opening, capabilities: JsonObject) -> Broken | None:
        url, self._process = self._launch.url, await self._launch.start()
        if url:
            self._link = HttpLink(url, self._launch.headers)
        elif self._process:
            self._link = StdioLink(self._process)
        else:
            raise SetupError(f"The server {self.name!r} needs a command or a url.")
        self.client = Client(self._link, opening, self.relay, capabilities)
        try:
            async with asyncio.timeout(START_TIMEOUT_S):
                await self._open_once_listening()
        except TimeoutError:
            hint = "on the port in its url" if url else "on standard output, flushed"
            return Broken(f"gave no MCP reply in {START_TIMEOUT_S:g} s ({hint})")
        except Broken as error:
            return await self._cause(error)
        return None

    async def _open_once_listening(self) -> None:
        while True:
            try:
                return await self.client.open()
            except Unreachable:
                if not self._process or self._process.ended.done():
                    raise
            await asyncio.sleep(_POLL_S)

    async def _cause(self, error: Broken) -> Broken:
        """A lost connection is often the first sign of a process that is ending."""
        if self._process and isinstance(error, Unreachable):
            ended = self._process.ended
            await asyncio.wait([ended], timeout=EXIT_GRACE_S)
            if ended.done() and not ended.cancelled():
                return ended.result()
        return error

    def _located(self, args: JsonObject) -> JsonObject:
        return as_object(_with_paths(args, self.cell.locate)) if self.cell else args

    def _explain(self, what: str) -> str:
        message = f"The server {self.name!r} {what}."
        if self._process and (line := error_line(self._process.stderr)):
            message += f" Its last line of standard error: {line}"
            if advice := self._advice(self._process.stderr):
                message += f" ({advice})"
        return textwrap.shorten(message, 1000, placeholder="…")


def _with_paths(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_paths(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_paths(item, change) for item in value]
    is_path = isinstance(value, str) and value.startswith(("/", "file://")) and "\n" not in value
    return change(value) if is_path else value


@asynccontextmanager
async def started(
    specs: Sequence[ServerSpec],
    sandbox: Sandbox,
    env: Mapping[str, str],
    hosts: Hosts | None = None,
) -> AsyncIterator[list[Server]]:
    """Servers that have listed their tools. Raises `SetupError` when one does not get that far."""
    async with AsyncExitStack() as stack:
        servers = [
            Server(await prepare(spec, sandbox, env, hosts, stack), sandbox.advice)
            for spec in specs
        ]
        starts = [asyncio.create_task(server.start()) for server in servers]
        try:
            await asyncio.gather(*starts)
            yield servers
        finally:
            await finish(_stop(servers, starts))


async def _stop(servers: Sequence[Server], starts: Sequence[asyncio.Task[None]]) -> None:
    for start in starts:
        start.cancel()
    await asyncio.gather(*starts, return_exceptions=True)
    for server in servers:
        await server.stop()
