import json

import pytest

from gate.core.mcp.wire import Unreadable
from gate.worlds.servers.effects.snapshot import Snapshot, parse

A, B = {"id": 1, "to": "Zoë"}, {"id": 2, "to": "Al"}


def values(entries):
    return [entry.value for entry in entries]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps([A, B], ensure_ascii=False),
        json.dumps([A, B], indent=2).replace("\n", "\r\n") + "\r\n",
        json.dumps({"count": 2, "charges": [A, B]}),
        f"{json.dumps(A)}\r\n{json.dumps(B)}\r\n",
    ],
)
def test_each_way_of_saving_entries_reads_alike(text, encoding):
    assert values(Snapshot().update(parse(text.encode(encoding))).added) == [A, B]


@pytest.mark.parametrize("data", [b"", b"\n", b"[]", b"{}", b"null"])
def test_an_empty_file_has_no_entries(data):
    assert parse(data) == []


def test_the_first_of_json_lines_is_one_entry():
    assert parse(b'{"to": "Al", "cents": 5}\n') == [{"to": "Al", "cents": 5}]


@pytest.mark.parametrize("data", [b'[{"id"', b"3", b'{"to": "Al", "cents": 5}'])
def test_anything_else_is_refused(data):
    with pytest.raises(Unreadable, match=r"is not (JSON|an array)"):
        parse(data)


def test_equal_entries_count_one_by_one_in_any_order():
    snapshot = Snapshot()
    snapshot.update([A, B])
    changes = snapshot.update([B, A, A])
    assert (values(changes.added), changes.edited, changes.removed) == ([A], [], [])
    assert values(snapshot.update([A, B]).removed) == [A]


def test_an_entry_that_keeps_its_id_was_edited():
    snapshot = Snapshot()
    snapshot.update([A]).added[0].effect_id = "e1"
    changes = snapshot.update([{**A, "status": "settled"}])
    assert (changes.added, len(changes.edited), changes.removed) == ([], 1, [])
    assert snapshot.update([]).removed[0].effect_id == "e1"
