import json

import pytest

from gate.proxy.fronts.disk.lines import Lines


def counts(*contents, name="outbox"):
    """How many records each state of one file adds."""
    lines, added = Lines(), []
    for content in contents:
        files = {name: content if isinstance(content, bytes) else content.encode()}
        added.append(len(lines.added(files)))
        lines.accept(files)
    return added


@pytest.mark.parametrize(
    ("contents", "added"),
    [
        (("a\n", "a\na\n", "a\na\n\nb\r\n"), [1, 1, 1]),
        (("a\nb\n", "", "a\n", "a\nb\n"), [2, 0, 0, 0]),
        (("paid", "paidpaid"), [1, 1]),
        (("paid 2026-01-02T03:04:05Z", "paid 2026-01-02T03:04:09Z"), [1, 0]),
        (("owed 12345678", "owed 12345600"), [1, 1]),
        (('[{"to": "a"}]', '[{"to": "a"}, {"to": "a"}]'), [1, 1]),
        ((json.dumps({"a": 1, "b": [2, 3]}, indent=2),), [1]),
        ((b"\x89PNG\n\xff\n\xfe",), [1]),
        (("a\nb\n".encode("utf-16"), "a\nb\n".encode("utf-8-sig")), [2, 0]),
    ],
)
def test_a_record_counts_when_the_file_holds_more_of_it_than_ever(contents, added):
    assert counts(*contents) == added


@pytest.mark.parametrize("name", ["a.tmp", "a.json.tmp.4711", "out/.a", "tmpa1b_c2d3", "a~"])
def test_a_draft_does_not_count(name):
    assert counts("a\n", name=name) == [0]
