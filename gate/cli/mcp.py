"""`chaosline mcp`."""

from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.common import Format, Output, show, show_json

if TYPE_CHECKING:
    from gate.control.assistant.evaluate import Finding

app = typer.Typer(help="Let a coding assistant write and run the tests.", no_args_is_help=True)


@app.command()
def serve(
    agent: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- AGENT...]", help="The agent that an assistant may run."),
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COMMAND",
            help="Another agent or tool server that it may run. Repeatable. "
            "[env: CHAOSLINE_MCP_COMMANDS, one a line]",
        ),
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """Serve MCP over stdio, for the project in the working directory."""
    import asyncio

    from gate.control.assistant import server
    from gate.control.assistant.consent import Owner

    asyncio.run(server.serve(Owner.configured(agent or (), trust or ())))


@app.command("eval")
def eval_(output: Output = Format.TEXT) -> None:
    """Try every tool and refusal in a scratch project. Exits 1 if one fails."""
    import asyncio

    from gate.control.assistant.evaluate import evaluate

    findings = asyncio.run(evaluate(_show if output is Format.TEXT else lambda finding: None))
    passed = not any(finding.failure for finding in findings)
    if output is Format.JSON:
        fixtures = [
            {"tool": one.tool, "name": one.name, "status": _status(one), "reason": one.failure}
            for one in findings
        ]
        show_json({"passed": passed, "fixtures": fixtures})
    raise typer.Exit(0 if passed else 1)


def _status(finding: "Finding") -> str:
    return "FAIL" if finding.failure else "PASS"


def _show(finding: "Finding") -> None:
    reason = f". {finding.failure}" if finding.failure else ""
    show(f"{_status(finding)} {finding.tool}: {finding.name}{reason}")
