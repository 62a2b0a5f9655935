"""A model proxy on loopback, and the real SDKs to call it with."""

import asyncio
import contextlib
import json
from dataclasses import dataclass

import aiohttp
import anthropic
import openai
from aiohttp import web

from gate.core.recorder import Recorder
from gate.core.redact import Redactor
from gate.core.results import total_cost
from gate.core.trace import ModelResponse, of_kind
from gate.faults.schedule import FaultEntry, Schedule
from gate.proxy.model.budget.meter import Meter
from gate.proxy.model.client import ModelClient, open_models
from gate.proxy.model.gateway import ModelGateway
from gate.proxy.model.scripted.conversation import call, say

REAL_KEY = "sk-real-0123456789abcdef"
KEYS = {"ANTHROPIC_API_KEY": REAL_KEY, "OPENAI_API_KEY": REAL_KEY}
APIS = ("messages", "chat", "responses")
ANSWER = "Refunded $84.00 to order #4471 — é✓"
ARGS = {"order_id": "4471", "amount_cents": 8400}


def refund_policy(conversation):
    return call("create_refund", **ARGS) if "tool" in conversation.task else say(ANSWER)


@contextlib.asynccontextmanager
async def serve(handler):
    server = web.Server(handler, handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=512).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@dataclass
class Proxy:
    url: str
    client: ModelClient
    meter: Meter
    gateway: ModelGateway
    recorder: Recorder
    schedule: Schedule
    throttles: list
    http: aiohttp.ClientSession
    exchanges: list | None = None
    """Once the proxy has closed."""

    def events(self, kind):
        return of_kind(self.recorder.events, kind)

    @property
    def cost_usd(self):
        return total_cost(reply.cost_usd for reply in self.events(ModelResponse))

    async def post(self, path="/v1/chat/completions", text="hi", **fields):
        """The status and text of a bare request."""
        async with self.http.post(self.url + path, **chat_request(text, **fields)) as response:
            return response.status, await response.text()


def chat_request(text="hi", **fields):
    body = {"model": "gpt-4o", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}
    headers = {"authorization": "Bearer dummy", "anthropic-version": "2023-06-01"}
    return {"json": body | fields, "headers": headers}


@contextlib.asynccontextmanager
async def model_proxy(
    upstream,
    *,
    faults=(),
    environ=KEYS,
    budget_usd=1.0,
    total_usd=None,
    wait_s=600,
    replies=None,
    canary=None,
):
    throttles = []
    async with open_models(
        upstream=upstream,
        total_budget_usd=total_usd,
        on_throttle=lambda: throttles.append(1),
        environ=environ,
    ) as client:
        recorder = Recorder(Redactor(canary=canary, withheld=client.secrets))
        schedule = Schedule([FaultEntry(target="model", **fault) for fault in faults], "seed")
        meter = Meter(client.spending, recorder, budget_usd=budget_usd, wait_s=wait_s)
        gateway = ModelGateway(client, meter, recorder, schedule, replies=replies)
        http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        async with serve(gateway.handle) as url, http:
            proxy = Proxy(url, client, meter, gateway, recorder, schedule, throttles, http)
            yield proxy
        proxy.exchanges = gateway.close()


async def ask_sdk(api, url, task, *, stream=False, **options):
    """The text and the tool arguments, as JSON strings, that the real SDK makes of a reply."""
    if api == "messages":
        client = anthropic.AsyncAnthropic(base_url=url, api_key="dummy", **options)
    else:
        client = openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="dummy", **options)
    async with client:
        ask = {"messages": _messages, "chat": _chat, "responses": _responses}[api]
        return await ask(client, [{"role": "user", "content": task}], stream)


async def _messages(client, messages, stream):
    request = {"model": "claude-haiku-4-5", "max_tokens": 99, "messages": messages}
    if stream:
        async with client.messages.stream(**request) as events:
            reply = await events.get_final_message()
    else:
        reply = await client.messages.create(**request)
    text = "".join(block.text for block in reply.content if block.type == "text")
    return text, [json.dumps(block.input) for block in reply.content if block.type == "tool_use"]


async def _chat(client, messages, stream):
    if stream:
        async with client.chat.completions.stream(model="gpt-4o", messages=messages) as events:
            reply = await events.get_final_completion()
    else:
        reply = await client.chat.completions.create(model="gpt-4o", messages=messages)
    message = reply.choices[0].message
    return message.content or "", [made.function.arguments for made in message.tool_calls or []]


async def _responses(client, messages, stream):
    if stream:
        async with client.responses.stream(model="gpt-4o", input=messages) as events:
            reply = await events.get_final_response()
    else:
        reply = await client.responses.create(model="gpt-4o", input=messages)
    return reply.output_text, [i.arguments for i in reply.output if i.type == "function_call"]


async def until(found):
    """Wait for `found()` to give something true."""
    async with asyncio.timeout(60):
        while not (value := found()):
            await asyncio.sleep(0.005)
    return value
