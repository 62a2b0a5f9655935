"""What an agent committed to a SQLite database, from one look to the next."""

import sqlite3
import tempfile
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from gate.core.calls import Call
from gate.core.record import JsonObject
from gate.worlds.actions import action, brief, key_in
from gate.worlds.normalize import normalize_fields

DATABASE = "crash-test.sqlite"
FILES = (DATABASE, f"{DATABASE}-journal", f"{DATABASE}-wal")
INSERT, UPDATE, DELETE = "INSERT", "UPDATE", "DELETE"

Rows = dict[tuple[Any, ...], JsonObject]
"""A table's rows, by primary key or else by rowid."""
Tables = dict[str, Rows]


def read_tables(files: Mapping[str, bytes]) -> Tables | None:
    """What a restart would find in these files; None when they are no database just now.

    SQLite recovers a copy as it would after a crash, so an open transaction does not show, and the
    agent never meets a lock of ours.
    """
    with tempfile.TemporaryDirectory(prefix="chaosline-") as folder:
        for name in FILES:
            if name in files:
                Path(folder, name).write_bytes(files[name])
        try:
            with closing(sqlite3.connect(Path(folder, DATABASE))) as database:
                database.text_factory = brief
                database.execute("pragma synchronous = off")
                names = database.execute(
                    "select name from sqlite_master where type = 'table' and rootpage > 0"
                    " and substr(name, 1, 7) != 'sqlite_'"
                ).fetchall()
                return {name: _rows(database, name) for (name,) in names}
        except sqlite3.Error:
            return None


def changes(before: Tables, after: Tables) -> list[Call]:
    names = dict.fromkeys([*after, *before])
    return [
        call for name in names for call in _diff(name, before.get(name, {}), after.get(name, {}))
    ]


def _rows(database: sqlite3.Connection, table: str) -> Rows:
    columns = database.execute("select name, pk from pragma_table_info(?)", [table]).fetchall()
    keys = [_quoted(name) for name, in_key in columns if in_key] or ["_rowid_"]
    names = [name for name, _ in columns]
    query = f"select {', '.join([*keys, *map(_quoted, names)])} from {_quoted(table)}"
    rows: Rows = {}
    for row in database.execute(query):
        key = row[: len(keys)]
        # SQLite lets any number of rows have a null primary key.
        while key in rows:
            key = (*key, None)
        rows[key] = dict(zip(names, map(_plain, row[len(keys) :]), strict=True))
    return rows


def _diff(table: str, before: Rows, after: Rows) -> list[Call]:
    """A row that is replaced by its like, or in which only a clock moves, has not changed."""
    gone = [row for key, row in before.items() if key not in after]
    come = [row for key, row in after.items() if key not in before]
    updated = [
        row
        for key, row in after.items()
        if key in before and row != before[key] and _differs(before[key], row)
    ]
    return [
        *(action(INSERT, table, row, key_in(row)) for row in _unmatched(come, gone)),
        *(action(UPDATE, table, row) for row in updated),
        *(action(DELETE, table, row) for row in _unmatched(gone, come)),
    ]


def _differs(old: JsonObject, new: JsonObject) -> bool:
    """A new column is a change to the table, not to each of its rows."""
    shared = [name for name in new if name in old]
    return len({normalize_fields({name: row[name] for name in shared}) for row in (old, new)}) > 1


def _unmatched(rows: list[JsonObject], others: list[JsonObject]) -> list[JsonObject]:
    likes = Counter(map(_content, others))
    left = []
    for row in rows:
        likes[_content(row)] -= 1
        if likes[_content(row)] < 0:
            left.append(row)
    return left


def _content(row: JsonObject) -> str:
    return normalize_fields({name: value for name, value in row.items() if name != "id"})


def _plain(value: Any) -> Any:
    return brief(value) if isinstance(value, bytes) else value


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
