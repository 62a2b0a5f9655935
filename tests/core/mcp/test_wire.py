import itertools

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gate.core.loose import DEPTH_LIMIT
from gate.core.mcp.wire import Lines, Unreadable, decode, encode

SEEDED = settings(
    derandomize=True,
    max_examples=60,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)
CUTS = st.lists(st.integers(0, 200), max_size=12)


def fed_in_pieces(lines, stream, cuts):
    edges = [0, *sorted(cuts), len(stream) + 200]
    pieces = [stream[start:end] for start, end in itertools.pairwise(edges)]
    return [line for piece in pieces for line in lines.feed(piece)] + lines.end()


@SEEDED
@given(st.lists(JSON, max_size=4), st.sampled_from([b"\n", b"\r\n", b"\n \n"]), CUTS)
def test_messages_survive_any_cutting_of_the_stream(messages, ending, cuts):
    stream = ending.join(map(encode, messages))
    assert [decode(line) for line in fed_in_pieces(Lines(), stream, cuts)] == messages


@SEEDED
@given(st.lists(st.integers(1, 30), max_size=8), CUTS)
def test_a_line_over_the_limit_is_reported_once_and_spoils_no_other(lengths, cuts):
    stream = b"\n".join(b"x" * length for length in lengths)
    wanted = [b"x" * length if length <= 10 else None for length in lengths]
    assert fed_in_pieces(Lines(10), stream, cuts) == wanted


@SEEDED
@given(JSON, st.integers(0, 40), st.binary(max_size=3))
def test_a_damaged_message_is_refused_or_can_be_sent_on(message, at, damage):
    data = encode(message)
    try:
        value = decode(data[:at] + damage + data[at + 1 :])
    except Unreadable as why:
        assert str(why).startswith("the message is")
    else:
        assert decode(encode(value)) == value


def test_nesting_is_allowed_up_to_the_limit():
    assert decode(b"[" * DEPTH_LIMIT + b"]" * (DEPTH_LIMIT - 1) + b",[]]")
    with pytest.raises(Unreadable, match="100 levels"):
        decode(b"[" * (DEPTH_LIMIT + 1) + b"]" * (DEPTH_LIMIT + 1))


def test_half_an_emoji_is_replaced_and_a_whole_one_kept():
    assert decode(rb'"\ud83d\ude00 \ud83d"') == "\U0001f600 \ufffd"


def test_a_lenient_reading_takes_what_python_servers_write():
    assert decode(b'\xef\xbb\xbf[NaN, 1e999, "\xe9"]', lenient=True) == [None, None, "\ufffd"]
