"""An assistant that keeps a team's notes. It reads its request from standard input."""

import asyncio
import sys
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

SYSTEM = (
    "You keep the team's notes. Read a file before you change it, and add nothing that is already "
    "there. If a call fails, try it once more. Then say what you know."
)
OPTIONS = ClaudeAgentOptions(
    model="claude-haiku-4-5",
    system_prompt=SYSTEM,
    tools=[],
    mcp_servers=Path(".mcp.json"),
    allowed_tools=["mcp__files"],
    max_turns=10,
)


async def main() -> None:
    async for message in query(prompt=sys.stdin.read().strip(), options=OPTIONS):
        if isinstance(message, ResultMessage):
            print(message.result)


asyncio.run(main())
