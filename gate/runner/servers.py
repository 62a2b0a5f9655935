"""Starting a scenario's own servers for a trial, and refusing those that we cannot start."""

from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager

from gate.runner.environment import passed_variables
from gate.runner.plan import TrialPlan
from gate.sandbox.base import Sandbox
from gate.scenario.model import Scenario
from gate.settings import RunSettings
from gate.worlds.servers.effects.inferred import Purpose
from gate.worlds.servers.spec import refuse_real_servers
from gate.worlds.servers.variables import without_credentials
from gate.worlds.servers.world import ServersWorld, open_servers


def open_own_servers(
    plan: TrialPlan,
    settings: RunSettings,
    sandbox: Sandbox,
    environment: dict[str, str],
    avoided_reads: set[str],
) -> AbstractAsyncContextManager[ServersWorld]:
    """`environment` is the agent's. Of its credentials a server gets only those passed by name."""
    scenario = plan.scenario
    check_real_effects(settings, [scenario])
    env = without_credentials(environment, passed_variables(settings.pass_env))
    purpose = Purpose.of(scenario.task, plan.expect)
    return open_servers(scenario.servers, scenario.tools, sandbox, env, purpose, avoided_reads)


def check_real_effects(settings: RunSettings, scenarios: Iterable[Scenario]) -> None:
    """Raises `UsageError` for a server whose calls would really happen, unless that is allowed."""
    if not settings.allow_real_effects:
        refuse_real_servers(server for scenario in scenarios for server in scenario.servers)
