"""`chaosline shim`, which only says what to do instead."""

from typing import Annotated

import typer

from gate.cli.common import Format, Output
from gate.core.errors import UsageError


def shim(
    server: Annotated[list[str] | None, typer.Argument(help="Not used.")] = None,
    output: Output = Format.TEXT,
) -> None:
    """Not needed: MCP_CONFIG already leads an agent to the fault proxy."""
    raise UsageError(
        "There is no shim to start: the file at MCP_CONFIG already holds the bridge to the fault "
        "proxy, so have your agent start the server that it names. To put your own server behind "
        "the proxy, write a scenario with `world: custom` and "
        "`customServerCommand: {command: python, args: [server.py]}`, then use `chaosline run`."
    )
