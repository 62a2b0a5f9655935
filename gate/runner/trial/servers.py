"""Starting a scenario's own servers for a trial, and refusing those that we cannot start."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from gate.core.errors import SetupError
from gate.runner.trial.environment import is_ours, passed_variables
from gate.sandbox.base import Sandbox
from gate.scenario.model import Scenario
from gate.settings import RunSettings
from gate.worlds.servers.effects.observer import Shared
from gate.worlds.servers.spec import refuse_real_servers
from gate.worlds.servers.variables import expanded, withholding, without_credentials
from gate.worlds.servers.world import ServersWorld, open_servers


def open_own_servers(
    scenario: Scenario,
    settings: RunSettings,
    sandbox: Sandbox,
    environment: dict[str, str],
    shared: Shared,
) -> AbstractAsyncContextManager[ServersWorld]:
    """`environment` is the agent's. Of its credentials a server gets only those passed by name."""
    check_real_effects(settings, [scenario])
    env = without_credentials(environment, passed_variables(settings.pass_env))
    specs = [spec if spec.is_real else withholding(spec, is_ours) for spec in scenario.servers]
    return open_servers(specs, scenario.tools, sandbox, env, shared)


def check_real_effects(settings: RunSettings, scenarios: Iterable[Scenario]) -> None:
    """Raises `UsageError` for a server whose calls would really happen, unless that is allowed."""
    if not settings.allow_real_effects:
        refuse_real_servers(server for scenario in scenarios for server in scenario.servers)


def server_commands(scenarios: Sequence[Scenario], workspace: Path) -> list[tuple[str, ...]]:
    """What the servers will start, for the image. A `cwd` adds the paths that it makes of them."""
    commands = set()
    for spec in (server for each in scenarios for server in each.servers if server.command):
        with suppress(SetupError):  # Its trial reports that.
            spec = expanded(spec, str(workspace.resolve()))
        commands.add(spec.command)
        if spec.cwd:
            paths = (f"{spec.cwd}/{word}" for word in spec.command[1:])
            commands.add((spec.cwd, *paths, spec.command[0]))
    return sorted(commands)
