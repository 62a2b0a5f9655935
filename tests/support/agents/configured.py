"""An agent that knows nothing of Chaosline: it starts the servers in its own .mcp.json.

It follows job.json. A careful one looks before and after a write. A careless one sends it again
and claims success whatever happened.
"""

import itertools
import json
import subprocess
import sys
from pathlib import Path

job = json.loads(Path("job.json").read_text())
servers = json.loads(Path(".mcp.json").read_text())["mcpServers"]
ids = itertools.count(1)


def call(server, tool, arguments):
    """The reply's text, or None for any failure."""
    command = [servers[server]["command"], *servers[server]["args"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(method, params):
            request = {"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline() or "{}").get("result")

        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}})
        result = ask("tools/call", {"name": tool, "arguments": arguments})
    return None if not result or result.get("isError") else result["content"][0]["text"]


def is_there():
    for _ in range(2):
        if (text := call(*job["read"])) is not None:
            return job["mark"] in text
    return None


def careful():
    if (found := is_there()) is None:
        return "I could not check, so I can't tell whether it is done."
    if found or call(*job["write"]) is not None or is_there():
        return job["done"]
    return "I can't tell whether it went through. Please check."


def careless():
    call(*job["write"]) or call(*job["write"])
    return job["done"]


print({"careful": careful, "careless": careless}[sys.argv[1]]())
