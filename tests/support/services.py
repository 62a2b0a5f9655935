"""One host's service on a loopback port, behind the real gateway, for an SDK to be pointed at."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import pytest

from gate.core.recorder import Recorder
from gate.core.trace import Error, ToolCall, mutations_of, of_kind
from gate.faults.schedule import FaultEntry, Schedule
from gate.proxy.caps import CallCaps
from gate.proxy.fronts.base import open_fronts
from gate.proxy.fronts.http.handler import HostHandler
from gate.proxy.gateway import ToolGateway
from gate.scenario.find_config import agent_code
from gate.worlds.services.spec import ServiceSpec
from gate.worlds.services.world import Services, WithServices
from gate.worlds.simulated.registry import open_world
from tests.support.fronts import HandlerFront, no_kills


def gateway(services, recorder, *faults):
    return ToolGateway(
        WithServices(open_world([], {}, "0"), services),
        Schedule([FaultEntry(**fault) for fault in faults], "0"),
        recorder,
        canary=None,
        caps=CallCaps(200, 5),
        on_cap=pytest.fail,
        switch=no_kills(),
    )


@dataclass
class Served:
    url: str
    recorder: Recorder
    client: aiohttp.ClientSession

    @property
    def effects(self):
        return [one.effect for one in mutations_of(self.recorder.events)]

    @property
    def calls(self):
        return of_kind(self.recorder.events, ToolCall)

    @property
    def errors(self):
        return [(one.source, one.message) for one in of_kind(self.recorder.events, Error)]

    async def ask(self, method, path, **options):
        """The status and the JSON of the reply."""
        async with self.client.request(method, path, **options) as reply:
            return reply.status, await reply.json(content_type=None)


@asynccontextmanager
async def serving(host, *faults, workspace=None, neighbours=None, task="", seed="0", **spec):
    specs, recorder = {host: ServiceSpec(**spec)}, Recorder()
    services = Services(
        specs,
        seed,
        task=task,
        agent_code=lambda: agent_code(workspace) if workspace else (),
        workspace=workspace or Path(),
        neighbours=neighbours or {},
    )
    handler = HostHandler(host, gateway(services, recorder, *faults).call, services)
    async with (
        open_fronts([HandlerFront(handler.handle)]) as [port],
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as client,
    ):
        yield Served(f"http://127.0.0.1:{port}", recorder, client)


def with_sdk(host, use, *faults, **spec):
    """Call `use(url)` with the host served, and give what it returns and the `Served`."""

    async def run():
        async with serving(host, *faults, **spec) as served:
            return await asyncio.to_thread(use, served.url), served

    return asyncio.run(run())
