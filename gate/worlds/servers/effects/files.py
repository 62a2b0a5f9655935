"""Looks at the files of a trial's workspace, which its agent and its servers share."""

import asyncio
import re
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from gate.sandbox.base import Cell
from gate.worlds.servers.effects.state import Change, Words, words_of

ALLOWANCE_BYTES = 2**22
"""What is read of one file in a trial. After that only its digest is compared."""
ALLOWANCE_FILES = 1_000_000
"""The files listed in all of a trial's looks. Our time must not use up the agent's deadline."""

_MOST_READ = 16
_NO_STATE = re.compile(
    r"\.(?:log(?:\.\d+)?|lock|pid|tmp|pyc)$|-(?:shm|journal)$|/logs?/|cache(?:/|\.\w+$|$)"
    r"|/(?:audit|access|debug|trace|calls|requests)[\w-]*\.(?:jsonl?|txt)$"
    r"|/\.git/(?!refs/|HEAD$|packed-refs$)"
)
_SQLITE, _WAL = b"SQLite format 3\0", "-wal"


class Files:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._digests: dict[str, object] = {}
        self._words: dict[str, Words | None] = {}
        self._spent: Counter[str] = Counter()
        self._listed = 0
        self._not_the_servers: set[str] = set()

    @property
    def is_spent(self) -> bool:
        return self._listed >= ALLOWANCE_FILES

    async def start(self) -> None:
        self._digests = await self._scan()

    async def before(self) -> None:
        """A file that changes between writes is the agent's own, or a log of every request."""
        self.ignore(await self._changed())

    async def after(self) -> list[Change]:
        changes = []
        for number, (path, digests) in enumerate((await self._changed()).items()):
            before = self._words.get(path)
            after = self._words[path] = await self._read(path) if number < _MOST_READ else None
            changes.append(Change(path, digests, before, after, is_file=True))
        return changes

    def ignore(self, paths: Iterable[str]) -> None:
        self._not_the_servers.update(paths)

    def shows(self, path: str) -> bool:
        return path in self._digests and path not in self._not_the_servers

    async def _changed(self) -> dict[str, tuple[object, object]]:
        old, new = self._digests, await self._scan()
        self._digests = new
        paths = {path for path, _ in old.items() ^ new.items()} - self._not_the_servers
        return {
            path: (old.get(path), new.get(path))
            for path in sorted(paths)
            if not _NO_STATE.search(path)
        }

    async def _scan(self) -> dict[str, object]:
        """By path from the workspace, with its first slash. A database includes its log."""
        root = self._cell.workspace
        found = await self._cell.scan([root])
        self._listed += len(found)
        digests: dict[str, object] = {path[len(root) :]: digest for path, digest in found.items()}
        for log in [path for path in digests if path.endswith(_WAL)]:
            database = log.removesuffix(_WAL)
            digests[database] = digests.get(database), digests.pop(log)
        return digests

    async def _read(self, path: str) -> Words | None:
        if self._spent[path] >= ALLOWANCE_BYTES:
            return None
        whole = self._cell.workspace + path
        data = await self._cell.read_file(whole)
        self._spent[path] += len(data or b"")
        if data is None or self._spent[path] >= ALLOWANCE_BYTES:
            return None
        if not data.startswith(_SQLITE):
            return await asyncio.to_thread(words_of, data.decode(errors="replace"))
        log = await self._cell.read_file(whole + _WAL) or b""
        self._spent[path] += len(log)
        return await asyncio.to_thread(_rows, data, log)


def _rows(database: bytes, log: bytes) -> Words | None:
    """Its bytes change when a row is replaced by its like."""
    with tempfile.TemporaryDirectory(prefix="chaosline-") as folder:
        Path(folder, "copy").write_bytes(database)
        Path(folder, f"copy{_WAL}").write_bytes(log)
        try:
            with closing(sqlite3.connect(Path(folder, "copy"))) as copy:
                lines = [line for line in copy.iterdump() if "sqlite_sequence" not in line]
        except sqlite3.Error:
            return None
    return words_of("\n".join(lines))
