"""The file and SQLite stand-ins, which the agent writes to directly.

The sandbox freezes the agent inside each write, and the gate looks at what changed. To kill it
there is the point before the reply. The point before a write is made by taking the write back: the
agent has done nothing since, so the files of the look before are just what that kill would leave.
"""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress

from gate.core.calls import Call
from gate.core.errors import HarnessError
from gate.core.http import KEY
from gate.core.recorder import Recorder
from gate.core.trace import ToolCall, ToolResult, WorldMutation, WorldReply
from gate.proxy.fronts.base import Front
from gate.proxy.fronts.disk import lines, rows
from gate.proxy.killswitch import KillSwitch
from gate.proxy.listen import Listeners
from gate.sandbox.base import Cell, Watch
from gate.worlds.base import Delivery
from gate.worlds.sink import Sink

_DISK = "disk"
FILES_FOLDER = f"{_DISK}/files"
DATABASE_FILE = f"{_DISK}/{rows.DATABASE}"

Files = dict[str, bytes]
"""By path under the cell's scratch folder."""


def is_on_disk(tool: str) -> bool:
    verb, _, name = tool.partition(" ")
    return verb in (lines.WRITTEN, rows.INSERT, rows.UPDATE, rows.DELETE) and name[:1] != "/"


class DiskFront(Front):
    def __init__(
        self,
        sink: Sink,
        recorder: Recorder,
        switch: KillSwitch,
        call_ids: Iterator[int],
        *,
        checkpoints: str | None,
    ) -> None:
        """A write is taken back only when given the agent's `checkpoints` folder, to go with it."""
        self._folders = (_DISK, checkpoints) if checkpoints else (_DISK,)
        self._sink = sink
        self._recorder = recorder
        self._switch = switch
        self._call_ids = call_ids
        self._rewinds = checkpoints is not None
        self._lines = lines.Lines()
        self._tables: rows.Tables = {}
        self._database: Files = {}
        self._before: Files = {}
        self._must_rewind = False
        self._to_remove: list[str] = []
        self._watchers: set[asyncio.StreamWriter] = set()
        self._looking = asyncio.Lock()

    async def listen(self, listeners: Listeners) -> None:
        self._port = await listeners.tcp(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), self._follow)
        )

    async def install(self, cell: Cell) -> dict[str, str]:
        self._cell = cell
        await cell.write_files({f"{FILES_FOLDER}/": b""})
        self.watch = Watch(self._port, tuple(f"{cell.scratch}/{one}" for one in self._folders))
        return {
            "CRASHTEST_FILES_DIR": f"{cell.scratch}/{FILES_FOLDER}",
            "CRASHTEST_DB_PATH": f"{cell.scratch}/{DATABASE_FILE}",
        }

    async def _follow(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve the watcher of one life. Should a look fail, the one after that life reports it."""
        self._watchers.add(writer)
        paths = (os.fsencode(f"{self._cell.scratch}/{path}").hex() for path in self._to_remove)
        writer.write(f"{' '.join(paths)}\n".encode())
        self._to_remove = []
        with suppress(OSError, HarnessError):
            while await reader.read(1):
                async with self._looking:
                    if not writer.is_closing() and not self._switch.fired:
                        await self._look(await self._read(), frozen=True)
                if not self._switch.fired:
                    writer.write(b".")
        writer.close()

    async def after_life(self) -> None:
        """Count what the agent wrote unwatched, or take back the write that it died before."""
        async with self._looking:
            self._drop_watchers()
            files = await self._read()
            if self._must_rewind:
                self._must_rewind = False
                self._to_remove = [path for path in files if path not in self._before]
                changed = {
                    path: old for path, old in self._before.items() if files.get(path) != old
                }
                await self._cell.write_files(changed)
                files = self._before
            await self._look(files, frozen=False)
            self._before = files

    async def close(self) -> None:
        """Count the lines that were written and then wiped."""
        self._drop_watchers()
        for call in self._lines.erased():
            for effect in self._sink.take(call).effects:
                self._recorder.record(WorldMutation(call_id=None, effect=effect))

    def _drop_watchers(self) -> None:
        while self._watchers:
            self._watchers.pop().close()

    async def _read(self) -> Files:
        return {
            f"{folder}/{path}": content
            for folder in self._folders
            for path, content in (await self._cell.read_files(folder)).items()
        }

    async def _look(self, files: Files, *, frozen: bool) -> None:
        written, database = _under(FILES_FOLDER, files), _database_in(files)
        tables = self._tables
        if database != self._database:
            read = await asyncio.to_thread(rows.read_tables, database)
            tables = tables if read is None else read
        calls = [*self._lines.added(written), *rows.changes(self._tables, tables)]
        if calls and frozen and self._rewinds and not self._switch.fired:
            self._must_rewind = self._switch.before_action(calls[0])
            if self._must_rewind:
                return
        self._lines.accept(written)
        self._tables, self._database = tables, database
        self._record([(call, self._sink.take(call)) for call in calls], frozen)
        if not _only_opened(self._before, files):
            self._before = files

    def _record(self, deliveries: list[tuple[Call, Delivery]], frozen: bool) -> None:
        """One write is one call, however many lines or rows it holds: no kill can part them."""
        for call, delivery in deliveries:
            if delivery.replayed:
                call_id = self._record_call(call)
                self._recorder.record(WorldReply(call_id=call_id, replayed=True))
                self._recorder.record(ToolResult(id=call_id))
        landed = [(call, effect) for call, delivery in deliveries for effect in delivery.effects]
        if not landed:
            return
        first = landed[0][0]
        call_id = self._record_call(first)
        for _, effect in landed:
            self._recorder.record(WorldMutation(call_id=call_id, effect=effect))
        if frozen:
            self._switch.after_call(call_id, first, landed=True)
        if not self._switch.fired:
            self._recorder.record(ToolResult(id=call_id))

    def _record_call(self, call: Call) -> int:
        call_id = next(self._call_ids)
        self._recorder.record(
            ToolCall(id=call_id, tool=call.tool, args=call.args, key_argument=KEY)
        )
        return call_id


def _under(folder: str, files: Files) -> Files:
    prefix = f"{folder}/"
    return {path[len(prefix) :]: data for path, data in files.items() if path.startswith(prefix)}


def _database_in(files: Files) -> Files:
    return {name: data for name, data in _under(_DISK, files).items() if name in rows.FILES}


def _only_opened(before: Files, now: Files) -> bool:
    """To make or empty a file is the start of the write that follows, and goes back with it."""
    changed = [path for path in {*before, *now} if before.get(path) != now.get(path)]
    return all(path.startswith(FILES_FOLDER) and now.get(path) == b"" for path in changed)
