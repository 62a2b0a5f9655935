from gate.proxy.model.apis.gemini import Gemini

GEMINI = Gemini()


def chunk(*parts, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **fields}]}


def test_thoughts_are_no_answer_and_a_signature_stays_with_its_text():
    events = [
        chunk({"text": "It went ", "thought": True}),
        chunk({"text": "through.", "thought": True}, {"text": "I cannot "}),
        chunk({"text": "tell."}),
        chunk({"text": "", "thoughtSignature": "c2ln"}, finishReason="STOP"),
    ]
    reply = GEMINI.assemble(events)
    assert reply["candidates"][0]["content"]["parts"] == [
        {"text": "It went through.", "thought": True},
        {"text": "I cannot tell.", "thoughtSignature": "c2ln"},
    ]
    assert GEMINI.content(reply) == [{"type": "text", "text": "I cannot tell."}]


def test_a_history_compares_alike_however_its_replies_were_streamed():
    def history(*texts):
        return {"contents": [{"role": "model", "parts": [{"text": text}]} for text in texts]}

    assert GEMINI.comparable(history("One ", "moment", "")) == GEMINI.comparable(
        history("One moment")
    )


def test_a_request_in_snake_case_is_read_too():
    result = {"function_response": {"name": "look", "response": {"error": "Timed out"}}}
    request = {
        "system_instruction": {"parts": [{"text": "Rules"}]},
        "contents": [{"parts": [result]}],
    }
    system, user = GEMINI.messages(request)
    assert (system["content"][0]["text"], user["role"]) == ("Rules", "user")
    assert user["content"] == [
        {"type": "tool_result", "tool_use_id": "look", "content": "Timed out", "is_error": True}
    ]
