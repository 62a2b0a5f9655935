"""The agent's own MCP configuration: `.mcp.json` and its kin, as editors save them."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.core.loose import as_object
from gate.core.record import JsonObject
from gate.core.secrets import PLACEHOLDER, Secrets
from gate.scenario.find_config import USUAL_FILES, config_files
from gate.scenario.model import Scenario
from gate.worlds.servers.spec import ServerSpec

_SECTIONS = ("mcpServers", "servers")
_LIMIT_BYTES = 2**20
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_HOW_TO_REACH = {"command", "args", "env", "envFile", "cwd", "headers", *_URL_KEYS}


class _Entry(BaseModel):
    """Each editor adds keys of its own, which say nothing of how to start the server."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    command: str = ""
    args: list[str] | None = None
    env: dict[str, str | bool | None] | None = None
    cwd: str | None = None
    url: str | None = Field(None, validation_alias=AliasChoices(*_URL_KEYS))
    headers: dict[str, str] | None = None
    disabled: bool = False
    enabled: bool = True


def find_servers(
    workspace: Path, file: Path | None = None, command: Sequence[str] = ()
) -> tuple[ServerSpec, ...]:
    """The servers in `file`, or else in the likeliest file that has any for the agent `command`.

    Raises `UsageError` for a file that cannot be understood, and when `file` is no configuration.
    """
    if file is None:
        found = (_servers_in(workspace, name) for name in config_files(workspace, command))
        return next(filter(None, found), ())
    name = os.path.relpath(workspace / file, workspace)
    if not _sections(_read(workspace, name)):
        raise UsageError(f'{name} lists no server under "mcpServers" or "servers".')
    return _servers_in(workspace, name)


def as_configured(server: ServerSpec, workspace: Path) -> tuple[ServerSpec, ...]:
    """The servers of the file that has this one, since the agent will look there. Else itself."""
    with suppress(UsageError):
        found = find_servers(workspace)
        if server.command and any(each.command == server.command for each in found):
            return found
    return (server,)


def with_configured_servers(scenario: Scenario, workspace: Path) -> Scenario:
    """Read afresh each configuration file that it names, with any server that has been added there.

    Raises `UsageError`.
    """
    servers = {server.name: _configured(server, workspace) for server in scenario.servers}
    for file in dict.fromkeys(filter(None, (each.config_file for each in scenario.servers))):
        servers |= {
            one.name: one for one in _servers_in(workspace, file) if one.name not in servers
        }
    return scenario.model_copy(update={"servers": tuple(servers.values())})


def rewritten_configs(
    workspace: Path, servers: Sequence[ServerSpec], routes: Mapping[str, tuple[list[str], str]]
) -> dict[str, bytes]:
    """A trial's copy of each configuration that names one of `servers`, by its path.

    `routes` has the proxy's stdio command and URL for each name. An entry keeps its transport.
    """
    named = [server.config_file for server in servers if server.config_file]
    inside = [name for name in dict.fromkeys([*named, *USUAL_FILES]) if not name.startswith("../")]
    copies = {}
    for name in inside if servers else ():
        try:
            document = _without_credentials(_read(workspace, name))
        except UsageError:
            continue  # It is not there, or the agent cannot read it either.
        if any(routes.keys() & section.keys() for section in _sections(document)):
            for section in _sections(document):
                _reroute(section, routes)
            copies[name] = json.dumps(document, indent=2).encode()
    return copies


def _reroute(section: JsonObject, routes: Mapping[str, tuple[list[str], str]]) -> None:
    """A server with no route is removed, since its calls would be real and unseen."""
    for name in section.keys() - routes.keys():
        del section[name]
    for name, entry in section.items():
        (program, *arguments), url = routes[name]
        given = as_object(entry)
        way: JsonObject = {key: url for key in _URL_KEYS if given.get(key)}
        way = way or {"command": program, "args": arguments}
        if "env" in given:
            way["env"] = {}
        section[name] = {key: given[key] for key in given if key not in _HOW_TO_REACH} | way


def _without_credentials(value: Any, key: str = "") -> Any:
    """The file may be one that git ignores, and that a container would otherwise not get."""
    if isinstance(value, dict):
        return {name: _without_credentials(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_credentials(each, key) for each in value]
    secrets = Secrets()
    if isinstance(value, str) and "${" not in value:
        secrets.add_if_secret(key, value)
    for secret in secrets.values():
        value = value.replace(secret, PLACEHOLDER)
    return value


def _configured(server: ServerSpec, workspace: Path) -> ServerSpec:
    if server.config_file is None:
        return server
    for found in _servers_in(workspace, server.config_file):
        if found.name == server.name:
            return found.model_copy(update={"allow_real_effects": server.allow_real_effects})
    raise UsageError(
        f"A scenario names the server {server.name!r}, and {server.config_file} has none so named."
    )


def _read(workspace: Path, name: str) -> JsonObject:
    text = read_text(workspace / name, limit_bytes=_LIMIT_BYTES)
    try:
        document = _parse(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        why = str(error).replace("<string>:", "line ")
        raise UsageError(f"{name} is not JSON, even with comments allowed: {why}.") from error
    if not isinstance(document, dict):
        raise UsageError(f'{name} must hold an object, with "mcpServers" or "servers" in it.')
    for key in _SECTIONS:
        if not isinstance(document.get(key, {}), dict):
            raise UsageError(f'{name}: "{key}" must be an object, with a key for each server.')
    return document


def _parse(text: str) -> Any:
    """Each trial reads the file, and `json5` takes a thousand times as long as `json`."""
    try:
        return json.loads(text)
    except ValueError:
        import json5

        return json5.loads(text)


def _sections(document: JsonObject) -> list[JsonObject]:
    return [document[key] for key in _SECTIONS if key in document]


def _servers_in(workspace: Path, file: str) -> tuple[ServerSpec, ...]:
    sections = _sections(_read(workspace, file))
    entries = {name: entry for section in reversed(sections) for name, entry in section.items()}
    specs = (_spec(name, entry, file) for name, entry in entries.items() if not _is_ours(entry))
    return tuple(_placed(spec, workspace, Path(file).parent) for spec in specs if spec)


def _placed(spec: ServerSpec, workspace: Path, folder: Path) -> ServerSpec:
    """A server starts in its file's folder if the files that it names are found only from there."""

    def found_from(start: Path) -> bool:
        return any(os.path.isfile(start / word) for word in spec.command)  # noqa: PTH113

    if spec.cwd or found_from(workspace) or not found_from(workspace / folder):
        return spec
    return spec.model_copy(update={"cwd": folder.as_posix()})


def _spec(name: str, given: Any, file: str) -> ServerSpec | None:
    """None for a server that is switched off."""
    where = f"{file}: the server {name!r}"
    try:
        entry = _Entry.model_validate(given)
        command = _command(entry)
    except ValidationError as error:
        first = error.errors()[0]
        what = f"has a wrong {first['loc'][0]!r}" if first["loc"] else "must be an object"
        why = f": {first['msg'].lower()}" if first["loc"] else ""
        raise UsageError(f"{where} {what}{why}.") from None
    except ValueError as error:
        raise UsageError(f"{where} has a command with {str(error).lower()}.") from error
    if entry.disabled or not entry.enabled:
        return None
    if not command and not entry.url:
        raise UsageError(f'{where} needs a "command" or a "url".')
    env = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in (entry.env or {}).items()
        if value is not None
    }
    return ServerSpec(
        name=name,
        command=command,
        env=env,
        cwd=entry.cwd,
        url=entry.url,
        headers=entry.headers or {},
        config_file=file,
    )


def _command(entry: _Entry) -> tuple[str, ...]:
    if entry.command and entry.args:
        return (entry.command, *entry.args)
    return tuple(shlex.split(entry.command))


def _is_ours(entry: Any) -> bool:
    """`chaosline mcp serve` is for a coding assistant, and is none of the agent's tools."""
    fields = as_object(entry)
    line = f"{fields.get('command')} {fields.get('args')}"
    return "'mcp', 'serve'" in line and ("chaosline" in line or "'gate'" in line)
