import json

import pytest

from gate.runner.conversation.request import AgentRequest

SAID = ["Refund it.", "Shall I?", "Yes."]
ROLES = ["user", "assistant", "user"]


def body(template, url="http://127.0.0.1:{port}/"):
    return AgentRequest(url, json.loads(template), None).body("s1", SAID)


def test_the_history_has_the_shape_of_the_message():
    sent = body('{"messages": [{"role": "user", "parts": [{"text": "{task}"}]}]}')
    assert sent["messages"] == [
        {"role": role, "parts": [{"text": text}]} for role, text in zip(ROLES, SAID, strict=True)
    ]


def test_an_empty_list_for_the_history_is_filled():
    sent = body('{"q": "{task}", "chat_history": [], "files": []}')
    earlier = [{"role": "user", "content": SAID[0]}, {"role": "assistant", "content": SAID[1]}]
    assert sent == {"q": "Yes.", "chat_history": earlier, "files": []}


@pytest.mark.parametrize(("field", "path"), [("{session}", ""), ("s1", "{session}")])
def test_a_service_with_sessions_gets_no_history(field, path):
    template = json.dumps({"id": field, "messages": [{"role": "user", "content": "{task}"}]})
    sent = body(template, f"http://127.0.0.1:1/{path}")
    assert sent == {"id": "s1", "messages": [{"role": "user", "content": "Yes."}]}
