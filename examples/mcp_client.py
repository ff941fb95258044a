"""Plays medium-task-1 through `cloudenv mcp`, with the official MCP client."""

import asyncio
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from cloudenv import reference_actions

TASK = "medium-task-1"


async def main() -> None:
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "cloudenv", "mcp", TASK, "--view", "blind"]
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        print((await session.initialize()).instructions)
        for action in reference_actions(TASK):  # Your agent chooses these.
            await session.call_tool("call_aws", action)
        grade = await session.call_tool("submit", {"reasoning": "Every connection works again."})
        print(grade.structuredContent["score"])


asyncio.run(main())
