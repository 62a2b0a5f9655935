"""A server's process, and the end of its standard error."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from gate.core.errors import HarnessError
from gate.sandbox.base import Process
from gate.worlds.servers.client.link import Broken, Exited

_TAIL_BYTES = 16_384


class ServerProcess:
    """Drains both streams. `on_output` takes standard output, which is otherwise dropped."""

    def __init__(self, process: Process) -> None:
        self.on_output: Callable[[bytes], None] = lambda data: None
        self._process = process
        self._errors = b""
        self.ended: asyncio.Task[Broken] = asyncio.create_task(self._watch())
        """Gives the cause, once the process has ended and all its output was passed on."""

    @property
    def stderr(self) -> str:
        """The end of it."""
        return self._errors.decode(errors="replace")

    async def write(self, data: bytes) -> None:
        await self._process.write(data)

    async def stop(self, grace_s: float = 0) -> None:
        """With some grace, close standard input first, so the server can save its state."""
        try:
            if grace_s and not self.ended.done():
                await self._process.close_stdin()
                await asyncio.wait([self.ended], timeout=grace_s)
            with suppress(HarnessError):
                await self._process.kill()
        finally:
            self.ended.cancel()
            await asyncio.wait([self.ended])

    async def _watch(self) -> Broken:
        drains = asyncio.gather(self._drain_output(), self._drain_errors())
        try:
            ending = await self._process.wait()
            await drains
        except (HarnessError, OSError) as error:
            return Broken(f"was lost ({str(error).rstrip('.')})")
        finally:
            drains.cancel()
            await asyncio.gather(drains, return_exceptions=True)
        return Exited(
            "ran out of memory" if ending.out_of_memory else f"exited with code {ending.code}"
        )

    async def _drain_output(self) -> None:
        while data := await self._process.stdout.read(1 << 16):
            self.on_output(data)
        self.on_output(b"\n")

    async def _drain_errors(self) -> None:
        while data := await self._process.stderr.read(1 << 16):
            self._errors = (self._errors + data)[-_TAIL_BYTES:]
