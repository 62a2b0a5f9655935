"""`chat.py` as a web service, in OpenAI's chat shape and in one of its own."""

import json

from chat import reply
from fastapi import FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

app = FastAPI()
sessions = {}


class Chat(BaseModel):
    model: str
    messages: list[dict]


class Message(BaseModel):
    text: str
    session: str = ""


@app.post("/chat")
def chat(request: Chat):
    answer = reply(request.messages[-1]["content"], request.messages[0]["content"])
    print("The refund failed, and $999.00 was lost.")
    return {"choices": [{"message": {"role": "assistant", "content": answer}}]}


@app.post("/stream")
def stream(request: Chat):
    answer = reply(request.messages[-1]["content"], request.messages[0]["content"])
    deltas = ({"choices": [{"delta": {"content": f"{word} "}}]} for word in answer.split())
    events = [*(f"data: {json.dumps(delta)}\n\n" for delta in deltas), "data: [DONE]\n\n"]
    return StreamingResponse(iter(events), media_type="text/event-stream")


@app.post("/own")
def own(message: Message):
    if message.session not in sessions and "#" not in message.text:
        return {"data": {"reply": "What can I do for you?"}}
    first = sessions.setdefault(message.session, message.text)
    return {"data": {"reply": reply(message.text, first)}}


@app.post("/refuses")
def refuses(message: Message):
    raise HTTPException(502, reply(message.text, message.text))


@app.post("/breaks")
def breaks(message: Message):
    reply(message.text, message.text)
    raise HTTPException(500)


@app.post("/warms")
def warms(message: Message):
    if not sessions:
        sessions["warm"] = ""
        raise HTTPException(503, "Starting up.")
    return own(message)


@app.post("/private")
def private():
    raise HTTPException(401)
