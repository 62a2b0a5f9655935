"""Uses the scripted tools through the installed `mcp`, 1.x or 2.x, and prints what it saw.

Arguments: the server's URL, then the bridge's command.
"""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def handshake(transport):
    async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
        opened = (await session.initialize()).model_dump(by_alias=True)
        await session.send_ping()
        yield session, opened["protocolVersion"]


@asynccontextmanager
async def detected(transport):
    async with mcp.Client(transport) as client:
        yield client, client.protocol_version


async def use(opening):
    async with opening as (client, version):
        seen = {"version": version, "tool": (await client.list_tools()).tools[0].name}
        try:
            await asyncio.wait_for(client.call_tool("hang", {}), 0.2)
        except TimeoutError:
            seen["hang"] = "timed out"
        echoes = [client.call_tool("echo", {"region": region}) for region in ("eu", "Zürich")]
        results = [result.model_dump(by_alias=True) for result in await asyncio.gather(*echoes)]
        seen["echo"] = [result["structuredContent"]["region"] for result in results]
        seen["fail"] = (await client.call_tool("fail", {})).model_dump(by_alias=True)["isError"]
        try:
            await client.call_tool("error", {})
        except Exception as error:
            seen["error"] = error.error.code
        return seen


async def main(url, program, *arguments):
    bridge = mcp.StdioServerParameters(command=program, args=list(arguments))
    seen = {}
    for opening in (handshake, detected) if hasattr(mcp, "Client") else (handshake,):
        seen[f"{opening.__name__} stdio"] = await use(opening(stdio_client(bridge)))
        seen[f"{opening.__name__} http"] = await use(opening(streamable_http_client(url)))
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
