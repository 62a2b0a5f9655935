"""A server on the installed `mcp`, 1.x or 2.x. It speaks stdio, or HTTP when given a port."""

import itertools
import sys

from pydantic import BaseModel

HTTP = {"port": int(sys.argv[1]), "json_response": "json" in sys.argv} if sys.argv[1:] else {}

try:
    from mcp.server.mcpserver import Context, MCPServer

    server, run_options = MCPServer("shop", instructions="Charge once."), HTTP
except ImportError:
    from mcp.server.fastmcp import Context, FastMCP

    server, run_options = FastMCP("shop", instructions="Charge once.", **HTTP), {}

numbers = itertools.count(1)


class Charge(BaseModel):
    charge_id: str
    order: str


@server.tool()
def charge(order: str) -> Charge:
    return Charge(charge_id=f"ch_{next(numbers)}", order=order)


@server.tool(annotations={"readOnlyHint": True})
async def ask_client(context: Context) -> str:
    await context.session.send_ping()
    return "answered"


@server.resource("shop://terms")
def terms() -> str:
    return "No refunds."


@server.prompt()
def greet(name: str) -> str:
    return f"Hello, {name}."


server.run("streamable-http" if HTTP else "stdio", **run_options)
