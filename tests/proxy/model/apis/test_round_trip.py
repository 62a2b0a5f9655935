import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.core.loose import as_object
from gate.proxy.model.apis.base import text_block, tool_block
from gate.proxy.model.providers.table import MESSAGES, PROVIDERS
from gate.proxy.model.stream import StreamReader, data_of

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
APIS = {(api.name, api.framing): api for provider in PROVIDERS for api in provider.apis}.values()
every_api = pytest.mark.parametrize("api", APIS, ids=lambda api: type(api).__name__)
REQUEST = {"stream_options": {"include_usage": True}}
calls = st.builds(
    tool_block, st.just(""), st.just("tool"), st.dictionaries(st.text(), st.text() | st.integers())
)


def mangled(value, source):
    """`value` with some of its parts replaced by ones of the wrong type."""
    if source.random() < 0.15:
        return source.choice([None, -1, "text", [], [1], {}, {"type": []}])
    if isinstance(value, dict):
        return {key: mangled(item, source) for key, item in value.items()}
    return [mangled(item, source) for item in value] if isinstance(value, list) else value


def round_trip(api, reply, size=7):
    """Through the API's own framing, in chunks of `size` bytes."""
    wire = b"".join(map(api.framing.encode, api.render(reply, REQUEST)))
    reader = StreamReader(api, lambda value: value)
    passed = [reader.feed(wire[start : start + size]) for start in range(0, len(wire), size)]
    assert b"".join(passed) + reader.finish() == wire
    return reader.body()


@every_api
@seeded
@given(st.text(min_size=1), st.lists(calls, max_size=3), st.integers(5, 400))
def test_a_rendered_stream_assembles_to_the_same_reply(api, text, made, size):
    reply = api.write([text_block(text), *made], 3, 4)
    assert round_trip(api, reply, size) == reply


@every_api
def test_events_of_any_shape_give_well_formed_content(api):
    reply = api.write([text_block("Hello"), tool_block("", "tool", {"a": 1})], 3, 4)
    events, source = list(map(data_of, api.render(reply, REQUEST))), random.Random(1)
    for _ in range(300):
        odd = api.assemble([as_object(mangled(data, source)) for data in events])
        assert all(b["type"] == "tool_use" or isinstance(b["text"], str) for b in api.content(odd))
        assert api.render(odd, REQUEST)


def test_thinking_survives_with_its_signature_and_is_not_answer_text():
    thinking = {"type": "thinking", "thinking": "The refund went through.", "signature": "c2ln"}
    reply = round_trip(MESSAGES, {"content": [thinking]})
    assert (reply["content"], MESSAGES.content(reply)) == ([thinking], [])
