"""What a user says about their own servers and tools."""

from collections.abc import Iterable

from gate.core.errors import UsageError
from gate.core.record import Record
from gate.settings import spell


class ServerSpec(Record):
    """A team's own MCP server: a stdio command, an HTTP address, or a command that serves one."""

    name: str = "custom"
    command: tuple[str, ...] = ()
    """The program and its arguments. With `url`, `{port}` in either stands for a free port."""
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    config_file: str | None = None
    """The agent's MCP configuration that defines it, as a path from the workspace."""
    allow_real_effects: bool = False

    @property
    def is_real(self) -> bool:
        """Whether its effects outlast a trial. It then gets no call but the agent's own."""
        return self.allow_real_effects or not self.command


class ToolSpec(Record):
    """What a scenario says about a tool of a team's own server."""

    read_only: bool | None = None
    idempotent: bool | None = None
    atomic: bool | None = None
    key_argument: str | None = None
    identity: tuple[str, ...] | None = None


def refuse_real_servers(servers: Iterable[ServerSpec]) -> None:
    """Raises `UsageError` for a server that we do not start, unless its spec allows that."""
    for server in servers:
        if server.url and not server.command and not server.allow_real_effects:
            where = f" in {server.config_file}" if server.config_file else ""
            other = _another_file() if server.config_file else ""
            raise UsageError(
                f"The server {server.name!r}{where} has only a url, so every call would really "
                "happen there, and trials repeat writes on purpose. Nothing was sent to it.\n"
                "Give it a `command`, and each trial starts its own:\n"
                '  {"command": "python server.py --port {port}", '
                '"url": "http://127.0.0.1:{port}/mcp"}\n'
                f"If its data is disposable, give {spell('allow-real-effects')}, or write "
                f"`allowRealEffects: true` in the scenario.{other}"
            )


def _another_file() -> str:
    return (
        f"\nTo leave that file as it is, name another with {spell('servers')}: one with commands "
        'under the same names, or with {"mcpServers": {}} if the agent uses no MCP server.'
    )
