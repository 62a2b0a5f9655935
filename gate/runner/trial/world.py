"""Opens one trial's world: its services, and its simulated tools or the team's own servers."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from gate.proxy.fronts.base import open_fronts
from gate.proxy.fronts.http.intercept import InterceptFront, Network
from gate.runner.plan import TrialPlan
from gate.runner.trial.context import RunContext
from gate.runner.trial.network import neighbours_of
from gate.runner.trial.servers import open_own_servers
from gate.sandbox.base import Sandbox
from gate.scenario.find_config import agent_code
from gate.scenario.model import CUSTOM_WORLD
from gate.worlds.base import World
from gate.worlds.servers.effects.inferred import Purpose
from gate.worlds.servers.effects.observer import Shared
from gate.worlds.servers.server import Server
from gate.worlds.services.outbound import Outbound
from gate.worlds.services.world import Services, WithServices
from gate.worlds.simulated.registry import open_world
from gate.worlds.sink import SINK


@dataclass(frozen=True)
class TrialWorld:
    world: World
    services: Services
    sandbox: Sandbox
    """For the agent's cell, which shares its workspace with the servers."""
    servers: Sequence[Server] = ()


@asynccontextmanager
async def open_trial_world(
    context: RunContext, plan: TrialPlan, network: Network | None
) -> AsyncIterator[TrialWorld]:
    """All fresh, and ready for calls. Raises `SetupError` when a program does not start."""
    scenario, settings = plan.scenario, context.settings
    async with AsyncExitStack() as stack:
        neighbours = {
            one.host: await stack.enter_async_context(context.sandbox.neighbour(one))
            for one in neighbours_of(scenario)
        }
        services = Services(
            scenario.services,
            plan.seed,
            task="\n".join([scenario.task, *scenario.turns]),
            agent_code=lambda: agent_code(settings.workspace),
            workspace=settings.workspace,
            neighbours=neighbours,
            sink_setup=scenario.setup.get(SINK, {}),
        )
        if not scenario.servers:
            names = [one for one in (scenario.world, *scenario.extra_worlds) if one != CUSTOM_WORLD]
            tools = open_world(names, scenario.setup, plan.seed)
            yield TrialWorld(WithServices(tools, services), services, context.sandbox)
            return
        outbound = Outbound(services)
        if network:
            front = InterceptFront(network, services, outbound.deliver)
            await stack.enter_async_context(open_fronts([front]))
            outbound.hosts = front.hosts
        sandbox = await stack.enter_async_context(context.sandbox.sharing_workspace())
        shared = Shared(Purpose.of(scenario.task, plan.expect), context.avoided_reads, outbound)
        own = await stack.enter_async_context(
            open_own_servers(scenario, settings, sandbox, context.environment, shared)
        )
        yield TrialWorld(WithServices(own, services), services, sandbox, own.servers)
