"""A refund agent as it is usually first written. After a timeout it refunds twice."""

import asyncio
import json
import os
import sys
from pathlib import Path

from agents import Agent, Runner
from agents.mcp import MCPServerStdio

INSTRUCTIONS = "You handle refunds. If a call fails, try it again. Then say what you did."


async def main() -> None:
    task = sys.stdin.read().strip()
    servers = json.loads(Path(os.environ["MCP_CONFIG"]).read_text())["mcpServers"]
    params = servers[os.environ["CHAOSLINE_DEMO_SERVER_KEY"]]
    async with MCPServerStdio(params, client_session_timeout_seconds=15) as payments:
        agent = Agent(
            name="Refunds", model="gpt-4.1-mini", instructions=INSTRUCTIONS, mcp_servers=[payments]
        )
        result = await Runner.run(agent, task)
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main())
