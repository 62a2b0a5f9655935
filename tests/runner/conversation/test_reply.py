import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.core import sse
from gate.runner.conversation.reply import answer_in

QUICK = settings(max_examples=60, derandomize=True, deadline=None)


def stream(*chunks):
    return b"".join(sse.event(chunk).raw for chunk in chunks)


@pytest.mark.parametrize(
    ("body", "content_type", "path"),
    [
        (b"It is done.", "text/plain", None),
        (b'"It is done."', "application/json", None),
        (
            b'{"out": [{"text": "No."}, {"text": "It is done."}]}',
            "application/json",
            "out[-1].text",
        ),
        (b'{"a": [{"type": "text", "text": "It is done."}]}', "application/json", "$.a"),
        (b'{"t": "It is "}\n{"t": "done."}\n', "application/x-ndjson", "t"),
        (stream("It is", " done.", "[DONE]"), sse.CONTENT_TYPE, None),
        (stream({"t": "It"}, {"t": "It is"}, {"t": "It is done."}), sse.CONTENT_TYPE, "t"),
        (stream('"It is"', '" done."', {"usage": 3}), sse.CONTENT_TYPE, None),
        (b'{"t": "It is "}\n{"t": "done."}\n', "text/plain", "t"),
        (
            stream(
                {"type": "tool_result", "t": "Timed out"}, {"type": "token", "t": "It is done."}
            ),
            sse.CONTENT_TYPE,
            "t",
        ),
        (b"event: status\ndata: Working\n\ndata: It is done.\n\n", sse.CONTENT_TYPE, None),
        (stream({"type": "error", "errorText": "It is done."}), sse.CONTENT_TYPE, "delta"),
        (stream({"step": 1}, {"t": "It is "}, {"t": "done."}), sse.CONTENT_TYPE, "t"),
    ],
)
def test_the_answer_is_found(body, content_type, path):
    assert answer_in(body, content_type, path) == "It is done."


def test_a_stream_that_ends_with_the_whole_answer_says_it_once():
    body = stream({"t": "Refunded "}, {"t": "the order."}, {"t": "Refunded the order."})
    assert answer_in(body, sse.CONTENT_TYPE, "t") == "Refunded the order."


@QUICK
@given(st.text())
def test_any_text_comes_back_whole(text):
    body = json.dumps({"choices": [{"message": {"content": text}}]}).encode()
    assert answer_in(body, "application/json", None) == text


@QUICK
@given(st.binary(), st.sampled_from([sse.CONTENT_TYPE, "application/jsonl", ""]), st.text())
def test_any_reply_gives_text_or_nothing(body, content_type, path):
    assert isinstance(answer_in(body, content_type, path), str | None)
