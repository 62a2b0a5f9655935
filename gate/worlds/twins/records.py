"""A twin's state, and the effects that each change to it makes."""

import copy
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gate.core.record import JsonObject
from gate.worlds.ids import Ids


@dataclass(frozen=True)
class Change:
    id: str
    undoes: str | None = None
    replaces: str | None = None


class Records:
    """Records by kind and id, oldest first. `changes` lists what writes have done to them."""

    def __init__(self, ids: Ids) -> None:
        self.changes: list[Change] = []
        self._ids = ids
        self._kinds: defaultdict[str, dict[str, JsonObject]] = defaultdict(dict)
        self._created: dict[tuple[str, str], str] = {}
        self._updates: dict[tuple[str, str], tuple[str, set[str]]] = {}

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, records in self._kinds.items() if records]

    def all(self, kind: str, **where: Any) -> list[JsonObject]:
        """A condition whose value is None is left out."""
        wanted = {name: str(value) for name, value in where.items() if value is not None}
        return [
            record
            for record in self._kinds.get(kind, {}).values()
            if all(str(record.get(name)) == value for name, value in wanted.items())
        ]

    def find(
        self, kind: str, key: str, make_up: Callable[[], JsonObject] | None = None
    ) -> JsonObject | None:
        """With `make_up`, an id that is new to the trial gets a record, as if it had been there.

        One that was deleted, or was given out for a write that never landed, stays missing.
        """
        if make_up and (kind, key) not in self._ids.taken:
            self._kinds[kind].setdefault(key, make_up())
        return self._kinds.get(kind, {}).get(key)

    def get(
        self, kind: str, key: str, make_up: Callable[[], JsonObject], missing: Exception
    ) -> JsonObject:
        """As `find`, but raises `missing`."""
        if (record := self.find(kind, key, make_up)) is None:
            raise missing
        return record

    def put(self, kind: str, key: str, record: JsonObject) -> JsonObject:
        """Keep a record that is no effect of its own."""
        self._kinds[kind][key] = record
        return record

    def create(self, kind: str, key: str, record: JsonObject) -> JsonObject:
        self._ids.taken.add((kind, key))
        self._created[kind, key] = self._note(key)
        return self.put(kind, key, record)

    def update(self, kind: str, key: str, fields: JsonObject, *, adds: bool = False) -> JsonObject:
        """To repeat an update changes nothing.

        One that overwrites the last stands in its place, unless it only `adds` to a list.
        """
        record = self._kinds[kind][key]
        last, written = self._updates.get((kind, key), (None, set()))
        if last is None or record | fields != record:
            change = self._note(key, replaces=last if written <= set(fields) and not adds else None)
            self._updates[kind, key] = change, set(fields)
            record.update(fields)
        return record

    def delete(self, kind: str, key: str) -> JsonObject:
        self._ids.taken.add((kind, key))
        self._updates.pop((kind, key), None)
        self._note(key, undoes=self._created.pop((kind, key), None))
        return self._kinds[kind].pop(key)

    def snapshot(self) -> JsonObject:
        return {kind: copy.deepcopy(self.all(kind)) for kind in self.kinds}

    def _note(self, key: str, *, undoes: str | None = None, replaces: str | None = None) -> str:
        self.changes.append(Change(self._ids.unique(key), undoes, replaces))
        return self.changes[-1].id
