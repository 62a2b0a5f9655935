"""A server on the installed `mcp` 2.x that speaks back. On stdio, or HTTP when given a port."""

import asyncio
import sys
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from mcp.server.streamable_http import EventMessage, EventStore
from mcp_types import CreateMessageResult, ListRootsResult, SamplingMessage, TextContent
from pydantic import BaseModel

server = MCPServer("talker")
READ = {"readOnlyHint": True}
cancelled = asyncio.Event()


class Events(EventStore):
    def __init__(self):
        self.kept = []

    async def store_event(self, stream_id, message):
        self.kept.append((stream_id, message))
        return str(len(self.kept))

    async def replay_events_after(self, last_event_id, send_callback):
        last = int(last_event_id)
        stream = self.kept[last - 1][0]
        for number, (its_stream, message) in enumerate(self.kept[last:], last + 1):
            if its_stream == stream and message:
                await send_callback(EventMessage(message, str(number)))
        return stream


class Name(BaseModel):
    name: str


def ask_name():
    return Elicit("Who?", Name)


def ask_model():
    words = SamplingMessage(role="user", content=TextContent(type="text", text="Hi"))
    return Sample([words], max_tokens=5)


def ask_roots():
    return ListRoots()


@server.tool()
def add_name(who: Annotated[Name, Resolve(ask_name)]) -> str:
    return f"Added {who.name}"


@server.tool(annotations=READ)
def sample(word: str, said: Annotated[CreateMessageResult, Resolve(ask_model)]) -> str:
    return said.content.text


@server.tool(annotations=READ)
def roots(found: Annotated[ListRootsResult, Resolve(ask_roots)]) -> str:
    return " ".join(str(root.uri) for root in found.roots)


@server.tool(annotations=READ)
async def count(to: int, context: Context) -> str:
    for step in range(to):
        await context.report_progress(step + 1, to)
    return "counted"


@server.tool(annotations=READ)
async def sleep(context: Context) -> str:
    try:
        await context.report_progress(0)
        await asyncio.sleep(600)
    finally:
        cancelled.set()
    return "slept"


@server.tool()
async def charge(order: str, then: str, context: Context) -> str:
    return await sleep(context)


@server.tool(annotations=READ)
async def wait_for_cancellation() -> str:
    await cancelled.wait()
    return "cancelled"


@server.tool()
async def add_tool(context: Context) -> str:
    server.add_tool(lambda: "new", "get_new")
    if context.protocol_version < "2026":
        await context.session.send_tool_list_changed()
    await context.notify_tools_changed()
    return "Added"


@server.tool(annotations=READ)
async def get_later(word: str, context: Context) -> str:
    await context.close_sse_stream()
    await asyncio.sleep(0.05)
    return word


@server.tool(annotations=READ)
def get_era(context: Context) -> str:
    return context.protocol_version


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]), event_store=Events(), retry_interval=10)
else:
    server.run("stdio")
