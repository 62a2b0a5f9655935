"""`chaosline mcp eval`: the real client and the real server, in a scratch project."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mcp import Client, MCPError, StdioServerParameters, types

from gate.control.assistant.consent import ALLOW, COMMANDS
from gate.control.assistant.fixtures import AGENT, MARKER, STAGES, Fixture, lay_out
from gate.control.assistant.invoke import BIN

_TIMEOUT_S = 300


@dataclass(frozen=True)
class Finding:
    tool: str
    name: str
    failure: str | None


async def evaluate(on_finding: Callable[[Finding], None]) -> list[Finding]:
    """It tests `CHAOSLINE_BIN` when that is set, and ignores the owner's other settings."""
    env = {name: value for name, value in os.environ.items() if name not in (ALLOW, COMMANDS)}
    if found := shutil.which(env.get(BIN, "")):
        env[BIN] = str(Path(found).absolute())
    findings = []
    with tempfile.TemporaryDirectory(prefix="chaosline-eval-") as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        lay_out(project)
        arguments = ["-P", "-m", "gate", "mcp", "serve", "--", *AGENT]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=env, cwd=project)
        async with Client(server, read_timeout_seconds=_TIMEOUT_S) as client:
            for stage in STAGES:
                failures = await asyncio.gather(*(_failure(client, one, project) for one in stage))
                for fixture, failure in zip(stage, failures, strict=True):
                    findings.append(Finding(fixture.tool, fixture.name, failure))
                    on_finding(findings[-1])
    return findings


async def _failure(client: Client, fixture: Fixture, project: Path) -> str | None:
    if fixture.before:
        fixture.before(project)
    try:
        result = await client.call_tool(fixture.tool, fixture.arguments)
    except MCPError as error:
        return f"The call failed: {error}"
    texts = [item.text for item in result.content if isinstance(item, types.TextContent)]
    whole = " ".join(" ".join(texts).split())
    if fixture.holds is None and (project / MARKER).exists():
        return "A command that had to be refused was run."
    if result.is_error != (fixture.holds is None):
        return f"It {'gave an error' if result.is_error else 'was not refused'}: {whole[:300]}"
    if missing := [words for words in fixture.says if words not in whole]:
        return f"It does not say {missing[0]!r}: {whole[:300]}"
    try:
        fits = fixture.holds is None or fixture.holds(json.loads(texts[0]))
    except (ValueError, LookupError, TypeError):
        fits = False
    return None if fits else f"The result is not as expected: {whole[:300]}"
