"""The secrets that a scenario gives to its servers."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from gate.core.redact import MARK, Redactor
from gate.core.secrets import Secrets, is_secret_name
from gate.scenario.load import check_file
from gate.scenario.model import Scenario
from gate.scenario.services import load_services
from gate.worlds.servers.spec import ServerSpec
from gate.worlds.servers.variables import edited

_REFERENCE = re.compile(r"\$\{(?:env:)?(?P<name>[^}:]*)(?::-?(?P<default>[^}]*))?\}")
_ONLY_A_SCHEME = re.compile(r"\w+ +")


def secrets_of(scenario: Scenario) -> Secrets:
    """Every `env` and `headers` value, whatever it looks like, and what commands and URLs hold."""
    secrets = Secrets()
    for server in scenario.servers:
        _add_values(secrets, server.env)
        _add_values(secrets, server.headers)
        secrets.add_command(server.command)
        secrets.add_urls(f"{server.name} URL", server.url or "")
    for service in scenario.services.values():
        # Its other values are names, such as a database's, which calls and answers use too.
        _add_values(
            secrets, {name: one for name, one in service.env.items() if is_secret_name(name)}
        )
        secrets.add_command(service.command)
    return secrets


def without_secrets(scenario: Scenario) -> Scenario:
    """The scenario as it may be printed or saved. It names the file where its secrets stay."""
    redacted = Redactor(secrets_of(scenario)).value(scenario)
    origin = scenario.secrets_from if lacks_secrets(redacted) else None
    return redacted.model_copy(update={"id": scenario.id, "secrets_from": origin})


def with_secrets(scenario: Scenario, workspace: Path) -> Scenario:
    """The reverse of `without_secrets`, and what it needs. Raises `UsageError`."""
    if not scenario.secrets_from and scenario.source and secrets_of(scenario):
        own_file = os.path.relpath(scenario.source, workspace)
        return scenario.model_copy(update={"secrets_from": own_file})
    if not scenario.secrets_from or not lacks_secrets(scenario):
        return scenario
    path = workspace / scenario.secrets_from
    origin = check_file(path).scenario or Scenario(id="", world="", services=load_services(path))
    return Redactor(secrets_of(origin)).restore(scenario)


def with_references(server: ServerSpec) -> tuple[ServerSpec, list[str]]:
    """With `${NAME}` for each credential in its command or URL, and those names."""
    secrets = secrets_of(Scenario(id="", world="", servers=(server,)))
    names = {text: re.sub(r"\W+", "_", name).strip("_").upper() for name, text in secrets.items()}
    if not names:
        return server, []
    found = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
    server = edited(server, lambda text: found.sub(lambda each: f"${{{names[each[0]]}}}", text))
    return server, [name for name in names.values() if f"${{{name}}}" in server.model_dump_json()]


def lacks_secrets(scenario: Scenario) -> bool:
    inline = [server for server in scenario.servers if not server.config_file]
    return any(MARK.search(one.model_dump_json()) for one in (*inline, *scenario.services.values()))


def _add_values(secrets: Secrets, values: Mapping[str, str]) -> None:
    """A `${NAME}` is no secret itself: its value is, and so is the text around it."""
    for key, value in values.items():
        for reference in _REFERENCE.finditer(value):
            secrets.add(reference["name"], os.environ.get(reference["name"], ""))
            secrets.add(key, reference["default"] or "")
        for text in _REFERENCE.sub("\0", value).split("\0"):
            if not _ONLY_A_SCHEME.fullmatch(text):
                secrets.add(key, text)
