import json

import aiohttp
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.proxy.fronts.http.request import form_fields
from tests.support.services import serving


def test_brackets_make_maps_and_lists():
    pairs = [("m[a]", "1"), ("e[]", "x"), ("e[]", "y"), ("i[0][p]", "q"), ("t", "1"), ("t", "2")]
    assert form_fields(pairs) == {
        "m": {"a": "1"},
        "e": ["x", "y"],
        "i": [{"p": "q"}],
        "t": ["1", "2"],
    }


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.tuples(st.text("ab01[]", max_size=8), st.text(max_size=2))))
def test_any_form_gives_json_that_holds_its_last_value(pairs):
    text = json.dumps(form_fields(pairs))
    assert all(json.dumps(value) in text for _, value in pairs[-1:])


async def test_a_multipart_or_large_body_gives_its_fields():
    upload = aiohttp.FormData({"title": "Report"})
    upload.add_field("file", b"a,b", filename="a.csv")
    large = {"title": "Report", "file": "a" * 200_000}
    async with serving("files.example.com") as api:
        await api.ask("POST", "/files", data=upload)
        await api.ask("POST", "/files", json=large)
    assert [call.args for call in api.calls] == [{"title": "Report", "file": "a,b"}, large]


async def test_an_aws_call_is_named_for_its_operation():
    async with serving("queue.example.com") as api:
        await api.ask("POST", "/", headers={"X-Amz-Target": "AmazonSQS.SendMessage"})
        await api.ask("POST", "/", data={"Action": "ListTopics", "Version": "2010-03-31"})
    assert [(call.tool, call.read_only) for call in api.calls] == [
        ("POST queue.example.com/#SendMessage", False),
        ("POST queue.example.com/#ListTopics", True),
    ]
