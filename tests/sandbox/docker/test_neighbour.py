import asyncio
import json
from contextlib import closing

import pytest
import pytest_asyncio

from gate.core.errors import HarnessError, SetupError
from gate.sandbox.base import Hosts, Neighbour
from gate.sandbox.docker import neighbour
from tests.support import engine
from tests.support.cells import containers_of, in_docker, output, python, write_tree

pytestmark = [pytest.mark.docker, pytest.mark.asyncio(loop_scope="module")]

COUNTER = """
import os, socket, sys, time
time.sleep(0.2)
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while (peer := server.accept()[0]).recv(4) != b"quit":
    with open("/tmp/count", "a+") as file:
        file.write(os.environ["MARK"])
        file.seek(0)
        peer.sendall(file.read().encode())
"""
ASK = """
    import socket, sys
    peer = socket.create_connection((sys.argv[1], int(sys.argv[2])))
    peer.sendall(b"next")
    print(peer.recv(99).decode())
"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def sandbox(tmp_path_factory):
    root = write_tree(tmp_path_factory.mktemp("near"), {"counter.py": COUNTER, "db/seed": "seed "})
    async with in_docker(root) as opened:
        yield opened


@pytest.fixture(scope="module")
def image():
    """It has an entry point that starts as root and steps down, as official images do."""
    entry = ["setpriv", "--reuid=99", "python3", "-c", COUNTER]
    changes = [f"ENTRYPOINT {json.dumps(entry)}", 'CMD ["7000"]', "EXPOSE 7000"]
    with engine.image_after("true", *changes) as name:
        yield name


@pytest.mark.parametrize("kind", ["command", "image"])
async def test_each_is_fresh_set_up_and_reached_by_its_name(sandbox, image, kind):
    how = {"image": image} if kind == "image" else {"command": ("python", "counter.py", "{port}")}
    setup = ("install", "-m", "666", "db/seed", "/tmp/count")
    for _ in range(2):
        async with sandbox.neighbour(Neighbour("db", env={"MARK": "x"}, setup=setup, **how)) as at:
            hosts = Hosts(lambda *to: at.gate_port if to == ("db", at.port) else None, (at.port,))
            async with sandbox.cell(hosts=hosts) as cell:
                assert await output(cell, python(ASK, "db", at.port)) == "seed x"
                assert await output(cell, python(ASK, "db", at.port)) == "seed xx"
    assert not [c for c in containers_of(sandbox.run_id) if "neighbour" in c["Names"][0]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": ("sh", "-c", "echo no licence; exit 3")}, r"exited with code 3 .*no licence"),
        ({"command": ("absent",)}, r"did not start: .*absent"),
        ({"command": ("python", "counter.py", "1"), "port": 2}, "did not listen on port 2 in"),
        (
            {"command": ("python", "counter.py", "{port}"), "setup": ("cat", "gone")},
            r"failed its `setup` with code 1.*gone",
        ),
    ],
)
async def test_one_that_does_not_get_ready_is_named(sandbox, monkeypatch, settings, message):
    if "port" in settings:
        monkeypatch.setattr(neighbour, "START_TIMEOUT_S", 0.5)
    with pytest.raises(SetupError, match=f"(?s)^The service api.test {message}"):
        async with sandbox.neighbour(Neighbour("api.test", **settings)):
            pass


async def test_one_that_ends_early_is_never_the_agents_failure(sandbox):
    with pytest.raises(HarnessError, match="service db exited with code 0 before the trial ended"):
        async with sandbox.neighbour(Neighbour("db", ("python", "counter.py", "7001"))) as at:
            _, writer = await asyncio.open_connection("127.0.0.1", at.gate_port)
            with closing(writer), engine.client() as api:
                [own] = [c for c in containers_of(sandbox.run_id) if "neighbour" in c["Names"][0]]
                writer.write(b"quit")
                await asyncio.to_thread(api.wait, own["Id"])


async def test_a_missing_image_names_its_host(tmp_path):
    with pytest.raises(SetupError, match=r"image Not_A_Name .*check the `image` of db\.internal"):
        async with in_docker(tmp_path, neighbours=(Neighbour("db.internal", image="Not_A_Name"),)):
            pass
