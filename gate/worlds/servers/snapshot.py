"""A server's snapshot file, and what changed in it since the last look."""

import codecs
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from gate.core.errors import UsageError
from gate.core.files import decode_text
from gate.core.loose import as_object
from gate.core.mcp import wire
from gate.core.values import canonical, names_an_id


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
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 0 in data[:2]:
        try:
            data = decode_text(data, "the snapshot").encode()
        except UsageError:
            raise wire.Unreadable("it is not text") from None
    lines = [line for line in data.removeprefix(codecs.BOM_UTF8).splitlines() if line.strip()]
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
        unmatched: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in reversed(self._entries):
            unmatched[canonical(entry.value)].append(entry)
        kept, fresh = [], []
        for value in _values(content):
            if equal := unmatched[canonical(value)]:
                kept.append(equal.pop())
            else:
                fresh.append(value)
        changes = _pair(fresh, [entry for entries in unmatched.values() for entry in entries])
        self.content, self._entries = content, kept + changes.edited + changes.added
        return changes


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
