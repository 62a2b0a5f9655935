import sqlite3
from contextlib import closing

import pytest

from gate.proxy.fronts.disk.rows import DATABASE, changes, read_tables

START = """
    create table "a ""b" (x); create table loose (name unique, note);
    create table tight (name primary key, n, updated_at) without rowid;
    insert into loose values ('one', x'ff00'); insert into tight values ('one', 1, 'then');
"""


@pytest.mark.parametrize("mode", ["delete", "wal"])
@pytest.mark.parametrize(
    ("script", "actions"),
    [
        ('insert into "a ""b" values (1), (1)', ['INSERT a "b'] * 2),
        ("update tight set n = n + 1; delete from loose", ["DELETE loose", "UPDATE tight"]),
        ("drop table tight", ["DELETE tight"]),
        ("insert or ignore into loose values ('one', 2)", []),
        ("insert or replace into loose values ('one', x'ff00')", []),
        ("update tight set updated_at = 'now'", []),
        ("alter table tight add column more", []),
        ("pragma cache_size = 1; begin; insert into loose values (2, zeroblob(99999))", []),
    ],
)
def test_only_a_committed_change_to_a_row_counts(tmp_path, mode, script, actions):
    def look():
        return read_tables({path.name: path.read_bytes() for path in tmp_path.iterdir()})

    with closing(sqlite3.connect(tmp_path / DATABASE, isolation_level=None)) as database:
        database.executescript(f"pragma synchronous = off; pragma journal_mode = {mode}; {START}")
        before = look()
        database.executescript(script)
        assert [call.tool for call in changes(before, look())] == actions


def test_a_file_that_is_no_database_gives_no_tables():
    assert read_tables({DATABASE: b"no database" * 100}) is None
