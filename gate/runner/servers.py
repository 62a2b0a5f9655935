"""Starting a scenario's own servers for a trial, and refusing those that we cannot start."""

from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager

from gate.runner.environment import passed_variables
from gate.sandbox.base import Sandbox
from gate.scenario.model import Scenario
from gate.settings import RunSettings
from gate.worlds.servers.effects.observer import Shared
from gate.worlds.servers.spec import refuse_real_servers
from gate.worlds.servers.variables import without_credentials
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
    return open_servers(scenario.servers, scenario.tools, sandbox, env, shared)


def check_real_effects(settings: RunSettings, scenarios: Iterable[Scenario]) -> None:
    """Raises `UsageError` for a server whose calls would really happen, unless that is allowed."""
    if not settings.allow_real_effects:
        refuse_real_servers(server for scenario in scenarios for server in scenario.servers)
