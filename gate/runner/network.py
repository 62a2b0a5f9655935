"""What lies behind a trial's host names: its twins, and the team's own emulators and databases."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from gate.core.calls import host_of
from gate.core.errors import UsageError
from gate.proxy.fronts.http.authority import Authority
from gate.runner.plan import TrialPlan
from gate.sandbox.base import Neighbour, Sandbox
from gate.scenario.model import Scenario
from gate.settings import RunSettings, spell
from gate.worlds.services.world import Services
from gate.worlds.sink import SINK


def prepare_interception(settings: RunSettings, scenarios: Sequence[Scenario]) -> Authority | None:
    """The run's authority, if its trials are in containers. Raises `UsageError`."""
    in_docker = settings.isolation == "docker"
    for scenario in scenarios:
        named = [*scenario.services, *(host_of(entry.target) for entry in scenario.faults)]
        if not in_docker and (host := next(filter(None, named), None)):
            raise UsageError(
                f"{scenario.id} needs Docker: under local isolation its calls would reach the "
                f"real {host}. Use {spell('isolation', 'docker')}."
            )
        for host, spec in scenario.services.items():
            if spec.openapi:
                from gate.worlds.twins.openapi import read_spec

                read_spec(settings.workspace / spec.openapi, host)
    return Authority() if in_docker else None


def neighbours_of(scenario: Scenario) -> list[Neighbour]:
    return [
        Neighbour(host, spec.command, spec.image, spec.env, spec.port, tuple(spec.setup))
        for host, spec in scenario.services.items()
        if spec.command or spec.image
    ]


@asynccontextmanager
async def open_services(
    plan: TrialPlan, settings: RunSettings, sandbox: Sandbox
) -> AsyncIterator[Services]:
    """Fresh services, each ready for calls. Raises `SetupError` when one does not start."""
    scenario = plan.scenario
    async with AsyncExitStack() as stack:
        running = {
            neighbour.host: await stack.enter_async_context(sandbox.neighbour(neighbour))
            for neighbour in neighbours_of(scenario)
        }
        yield Services(
            scenario.services,
            plan.seed,
            workspace=settings.workspace,
            neighbours=running,
            sink_setup=scenario.setup.get(SINK, {}),
        )
