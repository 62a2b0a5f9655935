from hypothesis import given, settings
from hypothesis import strategies as st

from gate.core import sse

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
lines = st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=12)
events = st.tuples(st.sampled_from(["", "ping", "response.done"]), st.lists(lines, min_size=1))
cuts = st.lists(st.integers(0, 200), max_size=30)


def parse(wire, positions=()):
    parser, ends = sse.Parser(), sorted(positions)
    chunks = [wire[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    return [event for chunk in chunks for event in parser.feed(chunk)], parser.close()


@seeded
@given(st.lists(events, max_size=5), st.sampled_from([b"\n", b"\r\n", b"\r"]), cuts)
def test_events_come_whole_with_any_line_ending_and_any_chunks(sent, ending, positions):
    expected = [(name, "\n".join(data)) for name, data in sent]
    wire = b"".join(sse.event(data, name).raw for name, data in expected).replace(b"\n", ending)
    found, _ = parse(wire, positions)
    assert [(event.name, event.data) for event in found] == expected


@seeded
@given(st.lists(st.sampled_from([b"\r", b"\n", b"data:", b" ", b"\xff", b":", b"x"])), cuts)
def test_no_byte_is_lost_and_chunks_change_no_data(parts, positions):
    wire = b"".join(parts)
    found, rest = parse(wire, positions)
    whole, whole_rest = parse(wire)
    assert b"".join(event.raw for event in found + rest) == wire
    assert [e.data for e in found + rest if e.data] == [
        e.data for e in whole + whole_rest if e.data
    ]


def test_a_byte_order_mark_comments_and_a_missing_last_line_are_read():
    found, rest = parse(b"\xef\xbb\xbfdata:a\n: note\nid: 1\n\ndata: b")
    assert [event.data for event in found + rest] == ["a", "b"]
