"""The secrets that a scenario gives to its servers."""

import os
import re
from collections.abc import Mapping

from gate.core.redact import Redactor
from gate.core.secrets import Secrets, is_secret_name
from gate.scenario.model import Scenario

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
        _add_values(
            secrets, {name: one for name, one in service.env.items() if is_secret_name(name)}
        )
    return secrets


def shown(scenario: Scenario) -> Scenario:
    """The scenario as it may be printed."""
    return Redactor(secrets_of(scenario)).value(scenario)


def _add_values(secrets: Secrets, values: Mapping[str, str]) -> None:
    """A `${NAME}` is no secret itself: its value is, and so is the text around it."""
    for key, value in values.items():
        for reference in _REFERENCE.finditer(value):
            secrets.add(reference["name"], os.environ.get(reference["name"], ""))
            secrets.add(key, reference["default"] or "")
        for text in _REFERENCE.sub("\0", value).split("\0"):
            if not _ONLY_A_SCHEME.fullmatch(text):
                secrets.add(key, text)
