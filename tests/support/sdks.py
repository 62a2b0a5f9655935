"""One conversation with a tool through each vendor's real SDK, set up by its own variables.

Each function takes the task, whether to stream, and a function that runs a tool call. It gives the
final text. Clients are made with no address and no key, as an agent makes them.
"""

import json

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}
TOOL = "create_refund"
RULES = "Be brief."


def _messages(client, model, task, stream, run):
    request = {"model": model, "max_tokens": 99, "system": RULES}
    request["tools"] = [{"name": TOOL, "input_schema": SCHEMA}]
    messages = [{"role": "user", "content": task}]
    while True:
        if stream:
            with client.messages.stream(**request, messages=messages) as events:
                blocks = events.get_final_message().content
        else:
            blocks = client.messages.create(**request, messages=messages).content
        results = [
            {"type": "tool_result", "tool_use_id": b.id, "content": run(b.name, b.input)}
            for b in blocks
            if b.type == "tool_use"
        ]
        if not results:
            return "".join(block.text for block in blocks)
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def anthropic_bedrock(task, stream, run):
    from anthropic import AnthropicBedrock

    with AnthropicBedrock(max_retries=0) as client:
        return _messages(client, "us.anthropic.claude-haiku-4-5-20251001-v1:0", task, stream, run)


def _google_token():
    """Given outright: google-auth reads its metadata variables once in a process."""
    from google.oauth2.credentials import Credentials

    return Credentials("dummy")


def anthropic_vertex(task, stream, run):
    from anthropic import AnthropicVertex

    place = {"project_id": "shop", "region": "us-east5"}
    with AnthropicVertex(**place, credentials=_google_token(), max_retries=0) as client:
        return _messages(client, "claude-haiku-4-5@20251001", task, stream, run)


def _chat(client, model, task, stream, run):
    tools = [{"type": "function", "function": {"name": TOOL, "parameters": SCHEMA}}]
    messages = [{"role": "system", "content": RULES}, {"role": "user", "content": task}]
    while True:
        reply = client.chat.completions.create(
            model=model, messages=messages, tools=tools, stream=stream
        )
        parts = [c.choices[0].delta for c in reply] if stream else [reply.choices[0].message]
        calls = [call for part in parts for call in part.tool_calls or []]
        if not calls:
            return "".join(part.content or "" for part in parts)
        name, arguments = calls[0].function.name, "".join(c.function.arguments for c in calls)
        made = {"id": calls[0].id, "function": {"name": name, "arguments": arguments}}
        result = run(name, json.loads(arguments) if arguments.endswith("}") else arguments)
        messages.append({"role": "assistant", "tool_calls": [{"type": "function", **made}]})
        messages.append({"role": "tool", "tool_call_id": made["id"], "content": result})


def azure(task, stream, run):
    from openai import AzureOpenAI

    with AzureOpenAI(max_retries=0) as client:
        return _chat(client, "gpt-4o", task, stream, run)


def groq(task, stream, run):
    from groq import Groq

    with Groq(max_retries=0) as client:
        return _chat(client, "llama-3.3-70b-versatile", task, stream, run)


def gemini(task, stream, run, **options):
    from google import genai
    from google.genai import types

    tool = {"function_declarations": [{"name": TOOL, "parameters_json_schema": SCHEMA}]}
    config = {"system_instruction": RULES, "tools": [tool]}
    with genai.Client(**options) as client:
        chat, message = client.chats.create(model="gemini-2.5-flash", config=config), task
        while True:
            parts = (
                list(chat.send_message_stream(message)) if stream else [chat.send_message(message)]
            )
            message = [
                types.Part.from_function_response(
                    name=call.name, response={"result": run(call.name, call.args)}
                )
                for part in parts
                for call in part.function_calls or []
            ]
            if not message:
                return "".join(part.text or "" for part in parts)


def vertex(task, stream, run):
    place = {"project": "shop", "location": "europe-west4"}
    return gemini(task, stream, run, vertexai=True, **place, credentials=_google_token())


def boto3_converse(task, stream, run):
    import boto3
    from botocore.config import Config

    config = Config(retries={"total_max_attempts": 1})
    client = boto3.Session().client("bedrock-runtime", config=config)
    request = {"modelId": "amazon.nova-pro-v1:0", "system": [{"text": RULES}]}
    request["toolConfig"] = {
        "tools": [{"toolSpec": {"name": TOOL, "inputSchema": {"json": SCHEMA}}}]
    }
    messages = [{"role": "user", "content": [{"text": task}]}]
    while True:
        if stream:
            parts = _gathered(client.converse_stream(**request, messages=messages)["stream"])
        else:
            parts = client.converse(**request, messages=messages)["output"]["message"]["content"]
        results = [
            {
                "toolResult": {
                    "toolUseId": c["toolUseId"],
                    "content": [{"text": run(c["name"], c["input"])}],
                }
            }
            for part in parts
            if (c := part.get("toolUse"))
        ]
        if not results:
            return "".join(part["text"] for part in parts)
        messages += [{"role": "assistant", "content": parts}, {"role": "user", "content": results}]


def _gathered(events):
    call, text = None, ""
    for event in events:
        call = event.get("contentBlockStart", {}).get("start", {}).get("toolUse", call)
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        text += delta.get("text") or delta.get("toolUse", {}).get("input", "")
    return [{"toolUse": {**call, "input": json.loads(text)}} if call else {"text": text}]


def ollama(task, stream, run):
    from ollama import Client

    tools = [{"type": "function", "function": {"name": TOOL, "parameters": SCHEMA}}]
    messages = [{"role": "system", "content": RULES}, {"role": "user", "content": task}]
    while True:
        reply = Client().chat("llama3.2", messages, tools=tools, stream=stream)
        parts = [each.message for each in (reply if stream else [reply])]
        calls = [call for part in parts for call in part.tool_calls or []]
        if not calls:
            return "".join(part.content for part in parts)
        messages.append({"role": "assistant", "tool_calls": calls})
        messages += [
            {"role": "tool", "content": run(c.function.name, c.function.arguments)} for c in calls
        ]


SDKS = {
    each.__name__: each
    for each in (
        gemini,
        vertex,
        azure,
        boto3_converse,
        anthropic_bedrock,
        anthropic_vertex,
        groq,
        ollama,
    )
}
