import json

import anthropic
import openai
import pytest
import requests

from gate.proxy.model.scripted.conversation import Step, call, say
from gate.proxy.model.scripted.server import scripted_model

SCHEMA = {"type": "object"}
TASK = {"role": "user", "content": "Task"}


def policy(seen):
    if not seen.steps:
        return call("look", n=1)
    expected = ("Rules", "Task", {"look": SCHEMA}, (Step("look", {"n": 1}, '{"ok": 1}'),))
    assert (seen.system, seen.task, seen.tools, seen.steps) == expected
    return say(f"Saw {seen.steps[0].data['ok']}")


@pytest.fixture(scope="module")
def model():
    with scripted_model(policy) as running:
        yield running


def test_a_messages_conversation_reaches_the_policy(model):
    tools = [{"name": "look", "input_schema": SCHEMA}]
    request = {"model": "m", "max_tokens": 9, "system": "Rules", "tools": tools}
    with anthropic.Anthropic(base_url=model.url, api_key="k") as client:
        first = client.messages.create(**request, messages=[TASK]).content
        result = {"type": "tool_result", "tool_use_id": first[0].id, "content": '{"ok": 1}'}
        more = [{"role": "assistant", "content": first}, {"role": "user", "content": [result]}]
        assert client.messages.create(**request, messages=[TASK, *more]).content[0].text == "Saw 1"


def test_a_chat_conversation_reaches_the_policy(model):
    tools = [{"type": "function", "function": {"name": "look", "parameters": SCHEMA}}]
    messages = [{"role": "developer", "content": "Rules"}, TASK]
    with openai.OpenAI(base_url=f"{model.url}/v1", api_key="k") as client:
        first = client.chat.completions.create(model="m", messages=messages).choices[0].message
        result = {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": '{"ok": 1}'}
        messages += [first, result]
        second = client.chat.completions.create(model="m", messages=messages, tools=tools)
    assert second.choices[0].message.content == "Saw 1"


def test_a_responses_conversation_goes_on_from_a_stored_response(model):
    tools = [{"type": "function", "name": "look", "parameters": SCHEMA}]
    request = {"model": "m", "instructions": "Rules", "tools": tools}
    with openai.OpenAI(base_url=f"{model.url}/v1", api_key="k") as client:
        first = client.responses.create(**request, input="Task")
        block = json.dumps({"type": "text", "text": '{"ok": 1}'})
        result = {
            "type": "function_call_output",
            "call_id": first.output[0].call_id,
            "output": block,
        }
        second = client.responses.create(**request, previous_response_id=first.id, input=[result])
    assert second.output_text == "Saw 1"


KEY = {"x-api-key": "k", "anthropic-version": "2023-06-01"}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "input": {}}]}
OUTPUT = {"type": "function_call_output", "call_id": "c1"}


@pytest.mark.parametrize(
    ("path", "headers", "body", "status", "said"),
    [
        ("messages", {}, {}, 401, "No API key"),
        ("messages", {"x-api-key": "k"}, {}, 400, "anthropic-version"),
        ("messages", KEY, {"messages": [TASK]}, 400, "max_tokens"),
        ("messages", KEY, {"max_tokens": 9, "messages": [TASK, USE, TASK]}, 400, "tool call t1"),
        ("responses", KEY, {"input": [TASK, OUTPUT]}, 400, "tool result c1"),
        ("responses", KEY, {"input": "x", "previous_response_id": "r"}, 400, "no previous"),
        ("v1/messages", KEY, {}, 404, "There is no POST"),
    ],
)
def test_what_a_real_api_refuses_is_refused(model, path, headers, body, status, said):
    response = requests.post(f"{model.url}/v1/{path}", headers=headers, json={"model": "m", **body})
    assert response.status_code == status and said in response.text
