"""Every host that a container dials. Each gets a port here, at which the proxy passes for it."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from gate.proxy.fronts.base import Front
from gate.proxy.fronts.http import hosts
from gate.proxy.fronts.http.authority import Authority
from gate.proxy.fronts.http.handler import HostHandler
from gate.proxy.listen import Handler, Listeners
from gate.proxy.tools import Deliver
from gate.sandbox.base import Hosts
from gate.settings import spell
from gate.worlds.services.spec import entry_for
from gate.worlds.services.world import Services

_TLS_HANDSHAKE = b"\x16"
_IMPLICIT_TLS_MAIL = 465


@dataclass(frozen=True)
class Network:
    """What the containers of one trial share."""

    authority: Authority
    model_handler: Callable[[str, str], Handler | None]
    """For a host and path that are a model's."""
    problems: dict[str, str] = field(default_factory=dict)
    """For each host with a connection that no service could take, the set-up error."""


class InterceptFront(Front):
    def __init__(self, network: Network, services: Services, deliver: Deliver) -> None:
        self.hosts = Hosts(self._route, services.ports)
        self._network = network
        self._services = services
        self._deliver = deliver
        self._ports: dict[tuple[str, int], int] = {}
        self._handlers: dict[str, HostHandler] = {}
        self._sent_a_request: dict[str, bool] = {}
        """For each host that was dialled with TLS, whether a request has followed."""

    async def listen(self, listeners: Listeners) -> None:
        self._listeners = listeners

    async def after_life(self) -> None:
        for handler in self._handlers.values():
            handler.forget_failures()

    async def close(self) -> None:
        for host in (host for host, sent in self._sent_a_request.items() if not sent):
            self._refuse(
                host,
                "hung up after it was shown the run's certificate, as one that pins a certificate "
                "does. Turn pinning off for the test, or have it trust $SSL_CERT_FILE.",
            )

    def _route(self, host: str, port: int) -> int | None:
        if neighbour := self._services.tcp_port(host, port):
            return neighbour
        if hosts.is_download(host) and entry_for(host, self._services.specs) is None:
            return None
        if image := hosts.DATABASE_IMAGES.get(port):
            entry = f'"{host}:{port}": {{image: {image}, tcp: true}}'
            self._refuse(
                f"{host}:{port}",
                f"found nothing there. Name it in the scenario, or in the file for "
                f"{spell('services')}:\nservices: {{{entry}}}",
            )
            return None
        if (host, port) not in self._ports:
            serve = self._serve_mail if port in hosts.MAIL_PORTS else self._serve_http
            self._ports[host, port] = self._listeners.sockets(partial(serve, host, port))
        return self._ports[host, port]

    async def _serve_http(self, host: str, port: int, connection: socket.socket) -> None:
        name = host if port in (80, 443) else f"{host}:{port}"
        opening = await _peek(connection)
        secure = opening.startswith(_TLS_HANDSHAKE)
        if opening.startswith(b"PRI *") or (secure and _offers_only_http2(opening)):
            self._refuse(
                name,
                "speaks gRPC or HTTP/2 alone, which cannot be intercepted. Use its REST transport, "
                "or run an emulator under `services:` with `tcp: true`.",
            )
        elif secure or opening.split(b" ")[0].isupper():
            if secure:
                self._sent_a_request.setdefault(name, False)
            if name not in self._handlers:
                self._handlers[name] = HostHandler(name, self._deliver, self._services)
            connections = self._handlers[name].connections
            protocol = self._listeners.http_protocol(partial(self._handle, name), connections)
            await self._adopt(connection, protocol, host if secure else None)
        elif opening:
            self._refuse(name, "does not speak HTTP. Name it under `services:` with `tcp: true`.")

    async def _serve_mail(self, host: str, port: int, connection: socket.socket) -> None:
        from gate.proxy.fronts.smtp import MailConnection

        secure = port == _IMPLICIT_TLS_MAIL
        starttls = None if secure else self._network.authority.context(host)
        protocol = partial(MailConnection, self._deliver, self._listeners.connections, starttls)
        await self._adopt(connection, protocol, host if secure else None)

    async def _adopt(
        self,
        connection: socket.socket,
        protocol: Callable[[], asyncio.Protocol],
        tls_as: str | None,
    ) -> None:
        context = self._network.authority.context(tls_as) if tls_as else None
        loop = asyncio.get_running_loop()
        with suppress(OSError):
            await loop.connect_accepted_socket(protocol, connection.dup(), ssl=context)

    async def _handle(self, host: str, request: web.BaseRequest) -> web.StreamResponse:
        self._sent_a_request[host] = True
        if entry_for(host, self._services.specs) is None:
            if model := self._network.model_handler(host, request.path):
                return await model(request)
            if hosts.is_telemetry(host, request.path):
                return web.json_response({})
        return await self._handlers[host].handle(request)

    def _refuse(self, host: str, problem: str) -> None:
        if not hosts.is_telemetry(host):
            self._network.problems.setdefault(host, f"The client of {host} {problem}")


async def _peek(connection: socket.socket) -> bytes:
    """The first bytes that the client sends, which stay in the socket."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, readable.set)
    try:
        await readable.wait()
        return connection.recv(16384, socket.MSG_PEEK)
    except OSError:
        return b""
    finally:
        loop.remove_reader(connection)


def _offers_only_http2(hello: bytes) -> bool:
    """Whether a TLS hello's list of protocols, as gRPC clients write it, has no HTTP/1.1."""
    return b"\x00\x10\x00\x05\x00\x03\x02h2" in hello or b"\x08grpc-exp\x02h2" in hello
