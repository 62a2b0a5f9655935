"""What an assistant may start or contact. Only the owner decides, when the server starts.

Nothing here reads a setting from the project, where the assistant could have written it.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gate.core.errors import UsageError
from gate.core.setting import split_words

if TYPE_CHECKING:
    from gate.scenario.model import Scenario
    from gate.settings import RunSettings
    from gate.worlds.servers.spec import ServerSpec

YES, ALLOW_TARGET = "yes", "allow-target"
ALLOW = "CHAOSLINE_MCP_ALLOW"
COMMANDS = "CHAOSLINE_MCP_COMMANDS"
_GUARD = "CHAOSLINE_MCP_GUARD"
"""Hands the owner's choices to each command that the server starts."""

Command = tuple[str, ...]


@dataclass(frozen=True)
class Need:
    argument: str
    """The consent that is needed: `yes` or `allow-target`."""
    reason: str


@dataclass(frozen=True)
class Owner:
    agent: Command = ()
    """For a call that names no command."""
    commands: frozenset[Command] = frozenset()
    allows: frozenset[str] = frozenset()

    @classmethod
    def configured(cls, agent: Sequence[str], trusted: Iterable[str]) -> "Owner":
        """From the server's own arguments and environment."""
        lines = [*trusted, *os.environ.get(COMMANDS, "").splitlines()]
        commands = {tuple(agent), *map(split_words, lines)} - {()}
        allows = re.split(r"[,\s]+", os.environ.get(ALLOW, "").lower().replace("_", "-"))
        return cls(tuple(agent), frozenset(commands), frozenset(one.strip("-") for one in allows))

    def needs(
        self, agent: Sequence[str], scenarios: Iterable["Scenario"], *, on_host: bool = True
    ) -> Iterator[Need]:
        """Whatever goes beyond the owner's commands, allowed or not.

        A server in a trial's container reaches nothing of the owner's, so it needs no consent.
        """
        from gate.core.redact import Redactor
        from gate.scenario.programs import commands_of
        from gate.scenario.secrets import secrets_of

        if agent and tuple(agent) not in self.commands:
            yield Need(YES, f"The owner has not configured the command `{shlex.join(agent)}`")
        for scenario in scenarios:
            redact = Redactor(secrets_of(scenario)).value
            for words in commands_of(scenario):
                if on_host and words not in self.commands:
                    what = f"`{shlex.join(redact(words))}`, which the owner has not configured"
                    yield Need(YES, f"The scenario {scenario.id} runs {what}")
            for server in scenario.servers:
                if server.url and not _serves_its_url(server):
                    what = f"{redact(server.url)}, a server that the run does not start"
                    yield Need(ALLOW_TARGET, f"The scenario {scenario.id} aims at {what}")

    def lacking(self, needs: Iterable[Need]) -> list[Need]:
        return [need for need in needs if need.argument not in self.allows]

    def guard(self) -> dict[str, str]:
        """The variables that make `check_guard` hold a command to this owner's choices."""
        return {
            _GUARD: json.dumps({"commands": sorted(self.commands), "allows": sorted(self.allows)})
        }


def refusal(needs: Sequence[Need], by_hand: str | None) -> UsageError:
    arguments = sorted({need.argument for need in needs})
    lines = [
        f"Refused: only the owner can give {' and '.join(f'`{one}`' for one in arguments)}. "
        "Nothing was run.",
        *dict.fromkeys(f"{need.reason}." for need in needs),
        f"The owner can set {ALLOW}={','.join(arguments)} in this MCP server's environment and "
        f"restart it{f', or run this by hand: {by_hand}' if by_hand else '.'}",
        "Pass this on to them, and do not work around it.",
    ]
    return UsageError("\n".join(lines))


def is_guarded() -> bool:
    """Whether the server started this command."""
    return _GUARD in os.environ


def check_guard(
    settings: "RunSettings",
    scenarios: Iterable["Scenario"],
    *,
    yes: bool = False,
    allow_target: bool = False,
) -> None:
    """In a command that the server started, check the scenarios as they were really loaded.

    A file can change after the server has looked at it. A person's own run is never held back.
    """
    if not is_guarded():
        return
    choices = json.loads(os.environ[_GUARD])
    allows = frozenset([*choices["allows"], *[YES] * yes, *[ALLOW_TARGET] * allow_target])
    owner = Owner(commands=frozenset(map(tuple, choices["commands"])), allows=allows)
    needs = owner.needs(settings.command, scenarios, on_host=settings.isolation == "local")
    if lacking := owner.lacking(needs):
        raise refusal(lacking, None)


def _serves_its_url(server: "ServerSpec") -> bool:
    """The runner picks a `{port}`, and checks that a fixed one is free, on 127.0.0.1 alone."""
    try:
        url = urlsplit(server.url or "")
    except ValueError:
        return False
    place = re.fullmatch(r"(?:127\.0\.0\.1|localhost|\[::1\]):(\{port\}|\d+)", url.netloc)
    own_port = place is not None and (place[1] == "{port}" or "{port}" not in (server.url or ""))
    return bool(server.command) and own_port
