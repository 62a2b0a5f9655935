"""The front alone, on loopback. Real containers and clients are in tests/api/test_services.py."""

import asyncio
import http.client
import json
import smtplib
import socket
import ssl
from contextlib import asynccontextmanager, closing, suppress

import pytest
from aiohttp import web

from gate.core.recorder import Recorder
from gate.core.trace import ToolCall, of_kind
from gate.proxy.fronts.base import open_fronts
from gate.proxy.fronts.http.authority import Authority
from gate.proxy.fronts.http.intercept import InterceptFront, Network
from gate.worlds.services.world import Services
from tests.support.services import gateway

HOST = "orders.example.com"
AUTHORITY = Authority()


def trusting():
    context = ssl.create_default_context(cadata=AUTHORITY.certificate.decode())
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


async def model(request):
    return web.json_response({"model": True})


class Cell:
    def __init__(self, route, events, problems):
        self.route, self.events, self.problems = route, events, problems

    def dial(self, host, port, use, tls=None):
        def run(local):
            connection = socket.create_connection(("127.0.0.1", local))
            with (
                connection,
                tls.wrap_socket(connection, server_hostname=host) if tls else connection as one,
            ):
                return use(one)

        return asyncio.to_thread(run, self.route(host, port))

    @property
    def calls(self):
        return [call.tool for call in of_kind(self.events, ToolCall)]

    @property
    def errors(self):
        return list(self.problems.values())


@asynccontextmanager
async def intercepting():
    recorder, services = Recorder(), Services({}, "0")
    network = Network(AUTHORITY, lambda host, _: {"model.example.com": model}.get(host))
    front = InterceptFront(network, services, gateway(services, recorder).call)
    async with open_fronts([front]):
        yield Cell(front.hosts.route, recorder.events, network.problems)


def post(path):
    def use(connection):
        with closing(http.client.HTTPConnection("localhost")) as client:
            client.sock = connection
            client.request("POST", path, "{}")
            return json.load(client.getresponse())

    return use


async def test_one_host_has_one_state_with_and_without_tls_and_each_port_has_its_own():
    async with intercepting() as cell:
        await cell.dial(HOST, 443, post("/refunds"), trusting())
        assert len((await cell.dial(HOST, 80, post("/refunds/search")))["data"]) == 1
        assert (await cell.dial(HOST, 8443, post("/refunds/search"), trusting()))["data"] == []
    assert (cell.calls[2], cell.errors) == (f"POST {HOST}:8443/refunds/search", [])


async def test_models_and_telemetry_make_no_call():
    async with intercepting() as cell:
        assert await cell.dial("model.example.com", 443, post("/v1"), trusting()) == {"model": True}
        assert await cell.dial(HOST, 443, post("/v1/traces"), trusting()) == {}
    assert cell.calls == []


@pytest.mark.parametrize("tls", [ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trusting()])
async def test_a_client_that_rejects_the_certificate_during_or_after_the_handshake_is_named(tls):
    async with intercepting() as cell:
        with suppress(ssl.SSLCertVerificationError):
            await cell.dial(HOST, 443, lambda _: None, tls)
    (error,) = cell.errors
    assert HOST in error
    assert "pins a certificate" in error


async def test_grpc_other_protocols_and_databases_are_named():
    only_http2 = trusting()
    only_http2.set_alpn_protocols(["h2"])
    async with intercepting() as cell:
        with pytest.raises(OSError):
            await cell.dial("grpc.example.com", 443, lambda _: None, only_http2)
        with suppress(OSError):
            await cell.dial("queue.example.com", 8080, lambda one: (one.send(b"\0\1"), one.recv(1)))
        assert cell.route("db", 5432) is None
    grpc, queue, database = cell.errors
    assert "grpc.example.com speaks gRPC" in grpc
    assert "queue.example.com:8080 does not speak HTTP" in queue
    assert '"db:5432": {image: postgres, tcp: true}' in database


@pytest.mark.parametrize("host", ["smtp.example.com", "mail_server"])
async def test_mail_to_any_host_is_a_call_after_starttls(host):
    def send(port):
        with smtplib.SMTP("127.0.0.1", port, local_hostname="test") as client:
            client._host = host
            client.starttls(context=trusting())
            client.login("anyone", "anything")
            client.sendmail("a@example.com", "b@example.com", "Subject: Hi\n\nYo")

    async with intercepting() as cell:
        await asyncio.to_thread(send, cell.route(host, 587))
    assert cell.calls == ["SMTP to:b@example.com"]


async def test_leaving_ends_a_connection_that_never_spoke():
    async with intercepting() as cell:
        silent = socket.create_connection(("127.0.0.1", cell.route(HOST, 443)))
    with silent, suppress(ConnectionResetError):
        assert silent.recv(1) == b""
    assert (asyncio.all_tasks(), cell.errors) == ({asyncio.current_task()}, [])
