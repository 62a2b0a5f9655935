"""What a run of a scenario would start or contact, for those who must agree to it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from gate.scenario.model import Scenario


def commands_of(scenario: Scenario) -> Iterator[tuple[str, ...]]:
    """Each with its variables, since one such as PATH changes what runs."""
    for server in scenario.servers:
        if server.command:
            yield _words(server.env, server.command)
    for service in scenario.services.values():
        if service.command or service.image:
            yield _words(service.env, [*filter(None, [service.image]), *service.command])
        if isinstance(service.setup, tuple) and service.setup:
            yield service.setup


def command_lines(scenario: Scenario) -> list[str]:
    return [shlex.join(words) for words in commands_of(scenario)]


def urls_of(scenario: Scenario) -> list[str]:
    return [server.url for server in scenario.servers if server.url]


def _words(env: Mapping[str, str], command: Sequence[str]) -> tuple[str, ...]:
    return (*(f"{name}={value}" for name, value in env.items()), *command)
