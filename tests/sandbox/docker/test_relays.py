"""Host names inside a container. Every connection ends at a listener of the test's own."""

import asyncio
import ssl

import pytest
import pytest_asyncio
import trustme
from aiohttp import web

from gate.sandbox.base import Hosts
from tests.support.cells import echo, in_docker, outcome, output, python, serving, start, write_tree
from tests.support.engine import client

pytestmark = [pytest.mark.docker, pytest.mark.asyncio(loop_scope="module")]

AUTHORITY = trustme.CA()
URL = "'https://api.shop.test/'"
PYTHON_CLIENTS = {
    "requests": f"import requests; requests.get({URL})",
    "httpx": f"import httpx; httpx.get({URL})",
    "aiohttp": "import aiohttp, asyncio\nasync def get():\n"
    f" async with aiohttp.request('GET', {URL}): pass\nasyncio.run(get())",
    "boto3": "import boto3; boto3.client('sqs', 'us-east-1', aws_access_key_id='a',"
    " aws_secret_access_key='b').list_queues()",
    "stripe": "import stripe; stripe.Refund.create(api_key='sk_test_a')",
    "slack_sdk": "import slack_sdk; slack_sdk.WebClient('a').api_test()",
    "PyGithub": "import github; github.Github().get_user('a')",
}
HOSTS = ("api.shop.test", "api.stripe.com", "slack.com", "api.github.com")


@pytest_asyncio.fixture(loop_scope="module")
async def tls():
    """Hosts that lead to an HTTPS server, and the host of each request that it gets."""
    context, asked = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    AUTHORITY.issue_cert(*HOSTS, "sqs.us-east-1.amazonaws.com").configure_cert(context)

    async def answer(request):
        asked.append(request.host)
        return web.json_response({"ok": True})

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    yield Hosts(lambda host, port: runner.addresses[0][1] if port == 443 else None), asked
    await runner.cleanup()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def sandbox(tmp_path_factory):
    other = trustme.CA().cert_pem.bytes()
    root = write_tree(tmp_path_factory.mktemp("names"), {"own.crt": other * 10, "pin.crt": other})
    async with in_docker(root, authority=AUTHORITY.cert_pem.bytes()) as opened:
        yield opened


async def test_each_name_and_port_is_routed_and_there_is_still_no_route(sandbox):
    source = """
        import socket
        for to in [("A.test", 80), ("b.test", 5432), ("b.test", 7000), ("localhost", 7000)]:
            peer = socket.create_connection(to)
            try:
                peer.sendall(b"echoed")
                print(peer.recv(9).decode())
            except ConnectionError:
                print("reset")
    """
    asked = []
    async with serving(echo) as port:

        def route(*to):
            asked.append(to)
            return None if to[1] == 5432 else port

        async with sandbox.cell(hosts=Hosts(route, (7000,))) as cell:
            assert await output(cell, python(source)) == "echoed\nreset\nechoed\nechoed"
            assert await output(cell, ["sed", "1d", "/proc/net/route"]) == ""
        async with sandbox.cell() as later:
            assert b"gaierror" in (await outcome(await start(later, python(source))))[2]
    assert asked == [("a.test", 80), ("b.test", 5432), ("b.test", 7000), ("localhost", 7000)]


async def test_a_port_that_agents_use_too_is_routed_and_is_otherwise_left_to_them(sandbox):
    source = """
        import socket
        for to in [("a.test", 80), ("b.test", 8080), ("b.test", 8080), ("b.test", 3000)]:
            peer = socket.create_connection(to)
            peer.sendall(b"echoed")
            print(peer.recv(9).decode())
        socket.create_server(("", 8000))
        socket.create_server(("127.0.0.1", 8080))
    """
    async with serving(echo) as port, sandbox.cell(hosts=Hosts(lambda *_: port)) as cell:
        assert (await output(cell, python(source))).split() == ["echoed"] * 4


async def test_the_authority_joins_each_bundle_and_no_pin(sandbox, tls):
    source = f"""
        import ssl, sys, urllib.request
        context = ssl.create_default_context(cafile=sys.argv[1] or None)
        urllib.request.urlopen({URL}, context=context)
    """
    hosts, asked = tls
    async with sandbox.cell(hosts=hosts) as cell:
        await output(cell, python(source, ""), SSL_CERT_FILE="/the/users/own")
        await output(cell, python(source, "own.crt"))
        refusal = (await outcome(await start(cell, python(source, "pin.crt"))))[2]
    assert b"CERTIFICATE_VERIFY_FAILED" in refusal
    assert asked == ["api.shop.test"] * 2


@pytest.mark.slow
async def test_real_clients_trust_the_authority_with_no_edit(tmp_path, tls):
    package = '{"dependencies": {"stripe": "*"}}'
    write_tree(tmp_path, {"requirements.txt": "\n".join(PYTHON_CLIENTS), "package.json": package})
    commands = [
        *(("python", "-c", source) for source in PYTHON_CLIENTS.values()),
        ("node", "-e", f"fetch({URL})"),
        ("node", "-e", "new (require('stripe'))('sk_test_a').refunds.create({})"),
        ("curl", "--silent", "--fail", URL.strip("'")),
    ]
    hosts, asked = tls
    settings = {"commands": tuple(commands), "authority": AUTHORITY.cert_pem.bytes()}
    async with in_docker(tmp_path, **settings) as sandbox, sandbox.cell(hosts=hosts) as cell:
        for command in commands:
            await output(cell, command)
    assert len(asked) == len(commands)


async def test_relays_that_were_started_ahead_serve_the_cells_and_go_with_the_run(tmp_path):
    def relays():
        with client() as engine:
            return len(engine.containers(all=True, filters={"name": f"{opened.run_id}-relay"}))

    async with in_docker(tmp_path) as opened:
        with opened.preparing_for(3):
            while relays() < 3:
                await asyncio.sleep(0.1)
        async with opened.cell() as first, opened.cell():
            assert await output(first, python("print(1)")) == "1"
        assert relays() == 3
        with opened.preparing_for(50):
            await asyncio.sleep(0)
    assert relays() == 0
