"""Reads the servers of a `custom` scenario. Nothing here starts or contacts one."""

import re
import shlex

from gate.scenario.fields import Fields
from gate.scenario.model import CUSTOM_WORLD
from gate.scenario.problems import Problems, quoted
from gate.worlds.servers.spec import ServerSpec

_DEFINING = ("command", "args", "env", "cwd", "type", "url", "headers")


def read_servers(
    file: Fields, inherited: tuple[ServerSpec, ...], problems: Problems
) -> tuple[ServerSpec, ...]:
    given: dict[str, Fields] = dict(file.get("servers", {}))
    if "custom_server_command" in file:
        if given:
            message = "give `customServerCommand` or `servers`, not both."
            problems.error(file.line("servers"), message)
        given[CUSTOM_WORLD] = file["custom_server_command"]
    own = tuple(_server(name, fields, problems) for name, fields in given.items())
    for_all = {key: file[key] for key in ("allow_real_effects",) if key in file}
    return tuple(server.model_copy(update=for_all) for server in own or inherited)


def _server(name: str, given: Fields, problems: Problems) -> ServerSpec:
    allowed = given.get("allow_real_effects", False)
    if "config_file" in given:
        for key in filter(given.attempted, _DEFINING):
            problems.error(given.line(key), f"`{key}` comes from `configFile`. Remove one.")
        return ServerSpec(name=name, config_file=given["config_file"], allow_real_effects=allowed)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        message = f"the server name {quoted(name)} may hold only letters, digits, `_` and `-`."
        problems.error(given.start, message)
    if not given.attempted("command") and not given.attempted("url"):
        problems.error(given.start, f"the server {quoted(name)} needs a `command` or a `url`.")
    elif "type" in given and (given["type"] == "stdio") == given.attempted("url"):
        problems.error(given.line("type"), "`type` is `http` with a `url`, and else `stdio`.")
    url = given.get("url")
    if url and not re.match(r"https?://[^/\s]|\$\{", url):
        problems.error(given.line("url"), "`url` must start with http:// or https://.")
    if url and "{port}" in url and not given.attempted("command"):
        problems.error(given.line("url"), "`{port}` needs a `command` that listens on it.")
    for key in ("headers", "args", "env", "cwd"):
        needs = "url" if key == "headers" else "command"
        if given.get(key) and not given.attempted(needs):
            problems.error(given.line(key), f"`{key}` has no use without `{needs}`.")
    return ServerSpec(
        name=name,
        command=_command(given, problems),
        env=given.get("env", {}),
        cwd=given.get("cwd"),
        url=url,
        headers=given.get("headers", {}),
        allow_real_effects=allowed,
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
