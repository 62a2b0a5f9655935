"""Reads the servers of a `custom` scenario. Nothing here starts or contacts one."""

import re
import shlex

from gate.scenario.fields import Fields
from gate.scenario.model import CUSTOM_WORLD
from gate.scenario.problems import Problems, quoted
from gate.worlds.servers.spec import ServerSpec


def read_servers(file: Fields, problems: Problems) -> tuple[ServerSpec, ...]:
    given: dict[str, Fields] = dict(file.get("servers", {}))
    if "custom_server_command" in file:
        if given:
            message = "give `customServerCommand` or `servers`, not both."
            problems.error(file.line("servers"), message)
        given[CUSTOM_WORLD] = file["custom_server_command"]
    return tuple(_server(name, fields, problems) for name, fields in given.items())


def _server(name: str, given: Fields, problems: Problems) -> ServerSpec:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        message = f"the server name {quoted(name)} may hold only letters, digits, `_` and `-`."
        problems.error(given.start, message)
    if not given.attempted("command") and not given.attempted("url"):
        problems.error(given.start, f"the server {quoted(name)} needs a `command` or a `url`.")
    url = given.get("url")
    if url and not re.match(r"https?://[^/\s]", url):
        problems.error(given.line("url"), f"{quoted(url)} must start with http:// or https://.")
    if url and "{port}" in url and not given.attempted("command"):
        problems.error(given.line("url"), "`{port}` needs a `command` that listens on it.")
    for key, needs in (("headers", "url"), ("args", "command"), ("env", "command")):
        if given.get(key) and not given.attempted(needs):
            problems.error(given.line(key), f"`{key}` has no use without `{needs}`.")
    return ServerSpec(
        name=name,
        command=_command(given, problems),
        env=given.get("env", {}),
        url=url,
        headers=given.get("headers", {}),
    )


def _command(given: Fields, problems: Problems) -> tuple[str, ...]:
    if "command" not in given:
        return ()
    line = given.line("command")
    try:
        words = (
            [given["command"], *given["args"]] if "args" in given else shlex.split(given["command"])
        )
    except ValueError as error:
        problems.error(line, f"cannot split the command: {str(error).lower()}. Use `args`.")
        return ()
    if not words or not words[0].strip():
        problems.error(line, "'command' cannot be empty.")
    if any("\0" in word for word in words):
        problems.error(line, "a command cannot hold a NUL character.")
    return tuple(words)
