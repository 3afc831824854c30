"""Drives `paddock serve` with the official Python client, and prints what it saw as JSON."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult


async def main(mode, command, *args):
    questions = []
    progress = []

    async def on_question(_context, question):
        questions.append(question.message)
        return ElicitResult(action="accept", content={})

    async def on_progress(_done, _total, message):
        progress.append(message or "")
        if "started" in "".join(progress):
            open("go", "w").close()

    server = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    async with Client(server, mode=mode, elicitation_callback=on_question) as client:
        tools = await client.list_tools()
        write = await client.call_tool("write_file", {"path": "AGENTS.md", "content": "hello"})
        read = await client.call_tool("read_file", {"path": "AGENTS.md"})
        refused = await client.call_tool("read_file", {"path": "~/.config/paddock/config.json"})
        waiting = {"command": "echo started; until [ -e go ]; do sleep 0.1; done"}
        run = await client.call_tool("run_command", waiting, progress_callback=on_progress)
        seen = {
            "revision": client.protocol_version,
            "tools": len(tools.tools),
            "questions": len(questions),
            "wrote": not write.is_error,
            "read": read.structured_content["text"],
            "refused": refused.content[0].text.split(":")[0],
            "exit_code": run.structured_content["exit_code"],
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
