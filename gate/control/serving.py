"""What the two MCP servers share."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from gate import __version__
from gate.core.errors import ChaoslineError
from gate.core.record import JsonObject

Context = ServerRequestContext[Any]
Call = Callable[[Context, str, JsonObject], Awaitable[types.CallToolResult]]


def build_server(name: str, instructions: str, tools: Sequence[JsonObject], call: Call) -> Server:
    """A server of `tools`. A `ChaoslineError` from `call` becomes a tool error."""
    names = [tool["name"] for tool in tools]

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in names:
            message = f"There is no tool {params.name[:100]!r}. The tools are {', '.join(names)}."
            raise MCPError(types.INVALID_PARAMS, message)
        try:
            return await call(context, params.name, params.arguments or {})
        except ChaoslineError as error:
            return tool_result(str(error), is_error=True)

    return Server(
        name,
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def tool_result(*texts: str, is_error: bool = False) -> types.CallToolResult:
    content: list[types.ContentBlock] = [
        types.TextContent(text=text.encode(errors="replace").decode()) for text in texts
    ]
    return types.CallToolResult(content=content, is_error=is_error)
