"""One trial's services by host, beside the world that has its MCP tools."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gate.core.calls import Call, Reply, Result, is_action
from gate.core.errors import SetupError
from gate.core.http import KEY, METHODS, HttpRequest
from gate.core.record import JsonObject
from gate.sandbox.base import Address
from gate.settings import spell
from gate.worlds import aws
from gate.worlds.base import Closing, Delivery, Traits, World
from gate.worlds.ids import Ids
from gate.worlds.services.emulator import Emulator
from gate.worlds.services.spec import ServiceSpec, entry_for
from gate.worlds.sink import SINK, Sink
from gate.worlds.twins.base import MissingRoute, Refusal, Twin
from gate.worlds.twins.premises import Premises, noun_of
from gate.worlds.twins.registry import TWINS
from gate.worlds.twins.rest import KeylessRestTwin, RestTwin


class Services:
    """Each host's service is made at its first call. The sink's URL is the host with no name."""

    def __init__(
        self,
        specs: Mapping[str, ServiceSpec],
        seed: str,
        *,
        task: str = "",
        agent_code: Callable[[], Iterable[str]] = tuple,
        workspace: Path = Path(),
        neighbours: Mapping[str, Address] = {},
        sink_setup: Mapping[str, Any] = {},
    ) -> None:
        self.specs = specs
        self._ids = Ids(seed)
        self._premises = Premises(task, agent_code)
        self._workspace = workspace
        self._neighbours = neighbours
        self._services: dict[str, Twin | Emulator] = {}
        self.called_hosts: set[str] = set()
        self.sink = Sink(sink_setup, self._ids)

    @property
    def ports(self) -> tuple[int, ...]:
        """Those that the agent may dial for a service that is named."""
        named = (int(name.partition(":")[2]) for name in self.specs if ":" in name)
        return tuple({*named, *(one.port for one in self._neighbours.values())})

    def tcp_port(self, host: str, port: int) -> int | None:
        """The loopback port of the `tcp` service at this address, if there is one."""
        name = entry_for(f"{host}:{port}", self.specs)
        return self._neighbours[name].gate_port if name and self.specs[name].tcp else None

    def at(self, host: str) -> Twin | Emulator:
        name = entry_for(host, self.specs)
        # One emulator may stand for many hosts, and Slack has several names.
        vendor = TWINS.get(host)
        key = name if name and name in self._neighbours else vendor.hosts[0] if vendor else host
        if key not in self._services:
            self._services[key] = self._open(key)
        return self._services[key]

    def traits(self, tool: str) -> Traits:
        """A route that a twin lacks counts as a read, since it changes nothing."""
        method, _, where = tool.partition(" ")
        host, slash, route = where.partition("/")
        if method not in METHODS or not slash:
            return Traits(key_argument=KEY)
        return self.at(host).traits(method, f"/{route}") or Traits(read_only=True)

    def receive(self, call: Call) -> Call:
        """Take note of a request before any fault can stop it, and add what its twin infers."""
        if (request := call.http) is None:
            return call
        if request.method == "PUT":
            self._premises.tried.add(request.path.rstrip("/"))
        elif request.method == "POST" and not self.traits(request.name).read_only:
            self._premises.tried.add(noun_of(request.path))
        service = self.at(request.host)
        implied = service.implied_args(call) if isinstance(service, Twin) else {}
        return replace(call, args=call.args | implied)

    async def deliver(self, call: Call) -> Delivery:
        """Raises `SetupError` for a route that a twin lacks."""
        if call.http is None:
            return self.sink.take(call)
        self.called_hosts.add(call.http.host)
        try:
            return await self.at(call.http.host).deliver(call, call.http)
        except MissingRoute:
            raise SetupError(_missing(call.http)) from None

    def error_body(self, host: str, status: int, message: str) -> Any:
        return self.at(host).error_body(Refusal(status, message))

    def snapshot(self) -> JsonObject:
        twins = {host: one for host, one in self._services.items() if isinstance(one, Twin)}
        states = {host or "http": twin.records.snapshot() for host, twin in twins.items()}
        return {name: state for name, state in (states | {SINK: self.sink.landed}).items() if state}

    def _open(self, host: str) -> Twin | Emulator:
        if host in self._neighbours:
            return Emulator(host, self._neighbours[host].gate_port, self._ids)
        vendor = TWINS.get(host)
        names = (entry_for(one, self.specs) for one in (vendor.hosts if vendor else [host]))
        spec = next((self.specs[name] for name in names if name), ServiceSpec())
        if spec.openapi:
            from gate.worlds.twins.openapi import OpenApiTwin, read_spec

            routes = read_spec(self._workspace / spec.openapi, host)
            return OpenApiTwin(spec, self._ids, self._premises, routes)
        make = vendor or (RestTwin if self.sink.dedupe else KeylessRestTwin)
        return make(spec, self._ids, self._premises if host else Premises())


class WithServices:
    """A world whose actions go to `services`, and all else to `tools`."""

    def __init__(self, tools: World, services: Services) -> None:
        self._tools = tools
        self._services = services

    async def tools(self) -> list[JsonObject]:
        return await self._tools.tools()

    def traits(self, tool: str) -> Traits | None:
        return self._services.traits(tool) if is_action(tool) else self._tools.traits(tool)

    async def deliver(self, call: Call) -> Delivery:
        return await (self._services if is_action(call.tool) else self._tools).deliver(call)

    async def fake_success(self, call: Call) -> Reply:
        if call.http:
            return self._services.at(call.http.host).fake_success(call, call.http)
        return Result.of({}) if is_action(call.tool) else await self._tools.fake_success(call)

    async def recall(self, call: Call) -> Result | None:
        if call.http:
            return self._services.at(call.http.host).recall(call, call.http)
        return await self._tools.recall(call)

    async def close(self) -> Closing:
        closing, states = await self._tools.close(), self._services.snapshot()
        return (
            replace(closing, snapshot={"tools": closing.snapshot, **states}) if states else closing
        )


def _missing(request: HttpRequest) -> str:
    where = f"in the scenario or in the file for {spell('services')}"
    if aws.is_for(request):
        return (
            f"Nothing answers {request.name}. Add `moto[server]` to the project's packages, and "
            f"name it {where}:\n"
            f'services: {{"*.amazonaws.com": {{command: "moto_server -p {{port}}"}}}}'
        )
    stub = f"{{method: {request.method}, path: {json.dumps(request.route)}, body: {{}}}}"
    return (
        f"Nothing answers {request.name}. Give it a stub with the body that the agent expects, "
        f"{where}:\n"
        f"services: {{{json.dumps(request.host)}: {{stubs: [{stub}]}}}}"
    )
