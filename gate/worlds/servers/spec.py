"""What a user says about their own servers and tools."""

from gate.core.record import Record


class ServerSpec(Record):
    """A team's own MCP server: a stdio command, an HTTP address, or a command that serves one."""

    name: str = "custom"
    command: tuple[str, ...] = ()
    """The program and its arguments. With `url`, `{port}` in either stands for a free port."""
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}


class ToolSpec(Record):
    """What a scenario says about a tool of a team's own server."""

    read_only: bool | None = None
    key_argument: str | None = None
    identity: tuple[str, ...] | None = None
