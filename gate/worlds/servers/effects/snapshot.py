"""A server's snapshot file, and what changed in it since the last look."""

import asyncio
import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from gate.core.loose import as_object
from gate.core.mcp import wire
from gate.core.values import canonical, names_an_id
from gate.worlds.servers.launch import SNAPSHOT_VARIABLE, snapshot_path
from gate.worlds.servers.server import Server

_REREAD_DELAYS_S = (0.01, 0.05, 0.2)


@dataclass
class Entry:
    value: Any
    effect_id: str | None = None
    """The effect that added it; None for one that was there from the start."""


@dataclass
class Changes:
    added: list[Entry] = field(default_factory=list)
    edited: list[Entry] = field(default_factory=list)
    """Entries that kept their ids and changed otherwise, as when a status moves on."""
    removed: list[Entry] = field(default_factory=list)


def parse(data: bytes) -> Any:
    """A JSON array or object, or JSON Lines as an array. Raises `wire.Unreadable`."""
    data = data.decode(json.detect_encoding(data), "replace").encode()
    lines = [line for line in data.splitlines() if line.strip()]
    if len(lines) != 1 and all(line.startswith(b"{") for line in lines):
        return [wire.decode(line, lenient=True) for line in lines]
    value = wire.decode(data, lenient=True)
    if isinstance(value, list | None) or _holds_entries(value):
        return value or []
    if isinstance(value, dict) and len(lines) == 1 and data.endswith(b"\n"):
        return [value]
    raise wire.Unreadable("it is not an array")


def _holds_entries(value: Any) -> bool:
    """Whether an object is all the state, and not one entry."""
    if not isinstance(value, dict) or _ids(value):
        return False
    items = value.values()
    return any(isinstance(item, list) for item in items) or all(
        isinstance(item, dict) for item in items
    )


def _values(snapshot: Any) -> list[Any]:
    """An object holds its entries in lists, as `{"charges": [...]}` does, or one for each key."""
    if isinstance(snapshot, list):
        return snapshot
    if lists := [item for item in snapshot.values() if isinstance(item, list)]:
        return [value for values in lists for value in values]
    return [{"id": key, "value": value} for key, value in snapshot.items()]


class Snapshot:
    def __init__(self) -> None:
        self.content: Any = None
        """None until the file has been seen."""
        self._entries: list[Entry] = []

    def update(self, content: Any) -> Changes:
        """Equal entries count one by one, and their order does not matter."""
        values, old = _values(content), self._entries
        # Most files only grow, and what has not moved needs no closer look.
        moved = (at for at, (a, b) in enumerate(zip(values, old, strict=False)) if a != b.value)
        same = next(moved, min(len(values), len(old)))
        unmatched: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in reversed(old[same:]):
            unmatched[canonical(entry.value)].append(entry)
        kept, fresh = old[:same], []
        for value in values[same:]:
            if equal := unmatched[canonical(value)]:
                kept.append(equal.pop())
            else:
                fresh.append(value)
        changes = _pair(fresh, [entry for entries in unmatched.values() for entry in entries])
        self.content, self._entries = content, kept + changes.edited + changes.added
        return changes


class SnapshotFile:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._snapshot = Snapshot()
        self._last_read: bytes | None = None

    @property
    def content(self) -> Any:
        return self._snapshot.content

    @property
    def exists(self) -> bool:
        return self.content is not None

    async def changes(self) -> Changes:
        """A file that is half written is read again, and else left for the next look."""
        for delay_s in _REREAD_DELAYS_S:
            try:
                return await self._read()
            except wire.Unreadable:
                await asyncio.sleep(delay_s)
        return Changes()

    async def last_changes(self) -> Changes:
        """Once the server has stopped. Raises `HarnessError` when the file cannot be read."""
        try:
            return await self._read()
        except wire.Unreadable as why:
            cause = str(why).replace("the message", "it")
            what = f"must write a JSON array to {SNAPSHOT_VARIABLE}, but {cause}"
            raise self._server.failure(what) from why

    async def _read(self) -> Changes:
        cell = self._server.cell
        data = await cell.read_file(snapshot_path(cell)) if cell else None
        if data == self._last_read:
            return Changes()
        if not data and self.content:
            raise wire.Unreadable("it has lost all its text")
        content = parse(data or b"")
        self._last_read = data
        return self._snapshot.update(content)


def _pair(fresh: list[Any], gone: list[Entry]) -> Changes:
    by_ids: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in gone:
        by_ids[_ids(entry.value)].append(entry)
    changes = Changes()
    for value in fresh:
        if (ids := _ids(value)) and by_ids[ids]:
            changes.edited.append(Entry(value, by_ids[ids].pop().effect_id))
        else:
            changes.added.append(Entry(value))
    changes.removed = [entry for entries in by_ids.values() for entry in entries]
    return changes


def _ids(value: Any) -> str:
    fields = as_object(value)
    ids = {key: fields[key] for key in fields if names_an_id(key)}
    return canonical(ids.get("id") or ids) if ids else ""
