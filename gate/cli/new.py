"""`chaosline new`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.common import Format, Output, note
from gate.cli.hub import Beside, show_created, show_written
from gate.core.errors import UsageError

if TYPE_CHECKING:
    from gate.worlds.servers.spec import ServerSpec


def new(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME | -- SERVER...]", help="The name, or with --from-server the server."
        ),
    ] = None,
    beside: Beside = None,
    name: Annotated[
        str | None, typer.Option(help="NAME or WORLD/NAME. With --from-server, the ids' group.")
    ] = None,
    world: Annotated[
        str | None, typer.Option(help="The simulated world to start from. By default payments.")
    ] = None,
    from_server: Annotated[
        bool,
        typer.Option(
            "--from-server",
            help="Test --task on an MCP server: its command or URL, after `--`.",
        ),
    ] = False,
    task: Annotated[
        list[str] | None, typer.Option(help="With --from-server, the agent's task. Repeatable.")
    ] = None,
    allow_real_effects: Annotated[
        bool,
        typer.Option("--allow-real-effects", help="With --from-server, let it reach a URL."),
    ] = False,
    output: Output = Format.TEXT,
) -> None:
    """Write a scenario to start from, or one that tests a task on your own MCP server."""
    words = words or []
    if from_server:
        if not words or not words[0].strip():
            raise UsageError("--from-server needs the server after `--`: `-- python server.py`.")
        if world not in (None, "custom"):
            raise UsageError("Give --world or --from-server, not both.")
        server = _server(words, allow_real_effects)
        if not task:
            raise UsageError('--from-server needs a task: --task "Refund order 4471 for $84.00."')
        _write_tasks(task, server, name, beside, output)
    elif task:
        raise UsageError("--task needs --from-server. Or write a plan: `run --task … --save DIR`.")
    elif len(words) + (name is not None) > 1:
        raise UsageError("Give one name. For a server's command, add --from-server.")
    else:
        _write_one(words[0] if words else name, world, beside, output)


def _write_one(name: str | None, world: str | None, beside: Path | None, output: Format) -> None:
    from gate.scenario.authoring import copy_built_in, free_id, named_id, template_for

    group = (name or "").rpartition("/")[0]
    template = template_for(world, group)
    group = template.partition("/")[0]
    scenario_id = free_id(f"{group}/my-scenario", beside) if name is None else named_id(name, group)
    show_written(scenario_id, copy_built_in(template, scenario_id, beside), output)


def _server(words: list[str], allow_real_effects: bool) -> "ServerSpec":
    from gate.worlds.servers.spec import ServerSpec, refuse_real_servers

    is_url = len(words) == 1 and words[0].startswith(("http://", "https://"))
    server = ServerSpec(url=words[0]) if is_url else ServerSpec(command=tuple(words))
    if not allow_real_effects:
        refuse_real_servers([server])
    return server


def _write_tasks(
    tasks: list[str], server: "ServerSpec", name: str | None, beside: Path | None, output: Format
) -> None:
    from gate.scenario.authoring import named_id, write_tasks
    from gate.scenario.mcp_config import as_configured
    from gate.scenario.model import CUSTOM_WORLD
    from gate.scenario.secrets import with_references
    from gate.scenario.task import task_scenario
    from gate.worlds.servers.probe import list_server_tools

    group = named_id(CUSTOM_WORLD if name is None else name, CUSTOM_WORLD).partition("/")[2]
    servers, variables = as_configured(server, Path.cwd()), list[str]()
    if servers == (server,):
        kept, variables = with_references(server)
        servers = (kept,)
    scenarios = [
        each.model_copy(update={"id": f"{group}/{each.id.partition('/')[0]}"})
        for each in (task_scenario(task, servers=servers) for task in tasks)
    ]
    if not list_server_tools(server, Path.cwd()):
        raise UsageError("The server lists no tools, so there is nothing to write a scenario for.")
    show_created(write_tasks(scenarios, beside), output)
    if variables:
        note(f"Its credentials are left out of the file. Set {' and '.join(variables)} for a run.")
    note("Next: chaosline run --world custom --isolation docker -- YOUR_AGENT")
