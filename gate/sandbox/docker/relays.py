"""The pool of relay containers. A cell borrows one's network, which has nothing but loopback.

A network of its own would double the time that a cell's container takes to start.
"""

import _socket
import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

from gate.core.errors import HarnessError
from gate.sandbox.base import Hosts
from gate.sandbox.docker.attached import Attached, confined, container_config
from gate.sandbox.docker.image import CellImage
from gate.sandbox.docker.lease import Lease
from gate.sandbox.docker.runtime import program
from gate.sandbox.inside import tunnel
from gate.sandbox.inside.ports import carry, connect, dial, listen, take
from gate.sandbox.tasks import finish


class Relay:
    def __init__(self, lease: Lease) -> None:
        self.container = Attached(lease.engine, lease.container_name("relay"), self._connect)
        self.ports: set[int] = set()
        self._hosts: Hosts | None = None
        self._listeners: list[_socket.socket] = []

    async def open_ports(self, ports: Sequence[int], hosts: Hosts | None = None) -> None:
        """Drop every connection, port and name of the last cell, and open these."""
        self.ports, self._hosts = set(ports), hosts
        for listener in self._listeners:
            asyncio.get_running_loop().remove_reader(listener.fileno())
            listener.close()
        self._listeners.clear()
        await self._request(tunnel.LISTEN, self.ports)
        if hosts:
            await self._request(tunnel.INTERCEPT, set(hosts.ports) - self.ports)

    async def listening(self) -> set[int]:
        return {int(port) for port in (await self._request(tunnel.PROBE, set())).split()}

    def expose(self, port: int) -> int:
        try:
            listener = listen(0)
        except OSError as error:
            raise HarnessError(f"Cannot open a loopback port: {error.strerror}.") from error
        self._listeners.append(listener)
        asyncio.get_running_loop().add_reader(listener.fileno(), self._accept, listener, port)
        return int(listener.getsockname()[1])

    async def _request(self, kind: int, ports: set[int]) -> bytes:
        payload = b" ".join(b"%d" % port for port in ports)
        return await self.container.request(kind, payload, "open a trial's ports")

    def _accept(self, listener: _socket.socket, port: int) -> None:
        if peer := take(listener):
            carry(self.container.tunnel, self.container.next_number(), peer, b"%d" % port)
        if not self.container.alive:
            self.container.tunnel.reset_channels()

    def _connect(self, kind: int, number: int, destination: bytes) -> None:
        port = self._route(destination) if kind == tunnel.CONNECT else None
        connect(self.container.tunnel, number, dial(port) if port else None)

    def _route(self, destination: bytes) -> int | None:
        port, named, host = destination.decode("ascii", "replace").partition(" ")
        if not port.isdigit():
            return None
        if named:
            return self._hosts.route(host, int(port)) if self._hosts else None
        return int(port) if int(port) in self.ports else None


class RelayPool:
    """Grows whenever none is idle, so no cell ever waits for another. The lease removes them."""

    def __init__(self, lease: Lease, image: CellImage) -> None:
        self._lease = lease
        self._image = image
        self._idle: list[Relay] = []
        self._all: list[Relay] = []
        self._wanted: list[int] = []
        self._growing: asyncio.Task[None] | None = None

    @contextmanager
    def growing_to(self, size: int) -> Iterator[None]:
        """Start relays ahead of their cells, one at a time, so that running cells hardly notice."""
        self._wanted.append(size)
        if self._growing is None or self._growing.done():
            self._growing = asyncio.create_task(self._grow())
        try:
            yield
        finally:
            self._wanted.remove(size)

    @asynccontextmanager
    async def borrow(self, ports: Sequence[int], hosts: Hosts | None) -> AsyncIterator[Relay]:
        self._idle = [relay for relay in self._idle if relay.container.alive]
        relay = self._idle.pop() if self._idle else await self._start()
        try:
            await relay.open_ports(ports, hosts)
            yield relay
        finally:
            await finish(self._give_back(relay))

    async def close(self) -> None:
        """End every relay at once. The engine removes each as it ends."""
        if self._growing:
            await self._growing
        for relay in self._all:
            relay.container.disconnect()

    async def _grow(self) -> None:
        with suppress(HarnessError):  # A cell that needs a relay meets the same error.
            while len(self._all) < max(self._wanted, default=0):
                relay = await self._start()
                self._idle.append(relay)

    async def _give_back(self, relay: Relay) -> None:
        with suppress(HarnessError):
            await relay.open_ports(())
            self._idle.append(relay)

    async def _start(self) -> Relay:
        relay = Relay(self._lease)
        self._all.append(relay)
        config = container_config(
            self._lease.run_id,
            self._image.id,
            program("relay"),
            NetworkMode="none",
            # The host's name servers and search domains are none of the agent's business.
            Dns=["127.0.0.1"],
            DnsSearch=["."],
            Sysctls={
                # A closed connection must not linger, and hold its port, into the next trial.
                "net.ipv4.tcp_max_tw_buckets": "0",
                "net.ipv4.ip_unprivileged_port_start": "0",
            },
        )
        config["Hostname"] = "localhost"
        await relay.container.start(confined(config, self._image.user, memory_mb=256, processes=16))
        return relay
