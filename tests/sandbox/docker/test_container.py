"""The walls, as seen from inside. Traffic goes only to the container's own loopback."""

import asyncio

import pytest
import pytest_asyncio

from gate.core.errors import HarnessError
from gate.sandbox.base import Exit
from tests.support import engine
from tests.support.cells import (
    containers_of,
    echo,
    in_docker,
    outcome,
    output,
    python,
    serving,
    start,
    write_tree,
)

pytestmark = [pytest.mark.docker, pytest.mark.asyncio(loop_scope="module")]

CONNECT = """
    import socket, sys
    print(*(socket.socket().connect_ex(("127.0.0.1", int(port))) == 0 for port in sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    names = ("agent.py", ".git/config", "lib/.git", ".chaosline/trace", "env/pyvenv.cfg")
    return write_tree(tmp_path_factory.mktemp("walls"), dict.fromkeys(names, "print('hi')"))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def sandbox(workspace):
    async with in_docker(workspace, memory_mb=96, max_processes=40) as opened:
        yield opened


def the_cell(sandbox):
    [cell] = [c for c in containers_of(sandbox.run_id) if "-cell-" in c["Names"][0]]
    with engine.client() as api:
        return api.inspect_container(cell["Id"])


async def test_there_is_no_route_and_no_name_server(sandbox):
    async with sandbox.cell() as cell:
        states = await output(cell, ["sh", "-c", "grep . /sys/class/net/*/flags /dev/null"])
        routes = await output(cell, ["cat", "/proc/net/route"])
        routes_v6 = await output(cell, ["sh", "-c", "cat /proc/net/ipv6_route || true"])
        resolver = await output(cell, ["grep", "^nameserver", "/etc/resolv.conf"])
        up = [line.split("/")[4] for line in states.split() if int(line.split(":")[1], 16) & 1]
        assert up == ["lo"]
        assert routes.splitlines()[1:] == []
        assert all(line.split()[-1] == "lo" for line in routes_v6.splitlines())
        assert resolver == "nameserver 127.0.0.1"
        lookup = python("import socket; socket.getaddrinfo('tools.test', 80)")
        assert b"gaierror" in (await outcome(await start(cell, lookup)))[2]


async def test_the_agent_is_not_root_and_can_gain_nothing(sandbox):
    async with sandbox.cell() as cell:
        lines = (await output(cell, ["cat", "/proc/self/status"])).splitlines()
        status = {name: value.split() for name, _, value in (n.partition(":") for n in lines)}
        assert "0" not in status["Uid"] + status["Gid"] + status["Groups"]
        assert {int(status[f"Cap{kind}"][0], 16) for kind in ("Prm", "Eff", "Bnd")} == {0}
        assert status["NoNewPrivs"] == ["1"]
        assert await output(cell, ["id", "-un"]) == "agent"


async def test_no_engine_socket_host_path_or_variable_is_shared(sandbox):
    async with sandbox.cell() as cell:
        sockets = "find / -xdev -type s 2>/dev/null; sed 1d /proc/net/unix | grep / || true"
        assert await output(cell, ["sh", "-c", sockets], TOKEN="for-the-agent") == ""
        assert "DOCKER_HOST" not in await output(cell, ["env"])
        described = the_cell(sandbox)
        assert described["Mounts"] == []
        assert "for-the-agent" not in str(described)


async def test_the_workspace_comes_without_history_traces_or_the_hosts_packages(sandbox, workspace):
    async with sandbox.cell() as cell:
        listing = await output(cell, ["find", ".", "-name", ".venv", "-prune", "-o", "-print"])
        assert sorted(listing.split()) == [".", "./agent.py", "./lib"]
        assert await output(cell, ["python", str(workspace.resolve() / "agent.py")]) == "hi"


async def test_no_file_of_an_earlier_cell_remains(sandbox):
    script = 'for d in . /tmp "$HOME" /dev/shm "$0"; do test ! -e $d/mark; touch $d/mark; done'
    for _ in range(2):
        async with sandbox.cell() as cell:
            assert (
                await output(cell, ["sh", "-ec", f"{script}; echo clean", cell.scratch]) == "clean"
            )


async def test_a_cell_reaches_its_own_ports_and_none_of_another_or_an_earlier_cell(sandbox):
    async with serving(echo) as first, serving(echo) as second:
        async with sandbox.cell([first]) as one, sandbox.cell([second]) as two:
            assert await output(one, python(CONNECT, first, second)) == "True False"
            assert await output(two, python(CONNECT, first, second)) == "False True"
        async with sandbox.cell() as later:
            assert await output(later, ["sed", "1d", "/proc/net/tcp"]) == ""
            assert await output(later, python(CONNECT, first, second)) == "False False"


async def test_a_memory_eater_is_stopped_and_the_cell_lives_on(sandbox):
    async with sandbox.cell() as cell:
        process = await start(cell, python("kept = [b'x' * (1 << 20) for _ in range(400)]"))
        assert await process.wait() == Exit(137, out_of_memory=True)
        process = await start(cell, ["sleep", "600"])
        await process.kill()
        assert await process.wait() == Exit(137, out_of_memory=False)


async def test_forking_stops_at_the_cap_and_can_be_killed(sandbox):
    source = """
        import os, time
        for count in range(500):
            try:
                if os.fork() == 0:
                    time.sleep(600)
            except BlockingIOError:
                break
        print(count)
        time.sleep(600)
    """
    async with sandbox.cell() as cell:
        process = await start(cell, python(source))
        assert 30 < int(await process.stdout.readline()) < 40
        await process.kill()
        assert await output(cell, ["sh", "-c", "set -- /proc/[0-9]*; echo $#"]) == "2"


@pytest.mark.parametrize("victim", ["cell", "relay"])
async def test_a_lost_container_is_never_the_agents_failure(sandbox, victim):
    async with sandbox.cell() as cell:
        process = await start(cell, ["sleep", "600"])
        described = the_cell(sandbox)
        relay = described["HostConfig"]["NetworkMode"].removeprefix("container:")
        with engine.client() as api:
            await asyncio.to_thread(api.kill, relay if victim == "relay" else described["Id"])
        with pytest.raises(HarnessError, match="ended unexpectedly"):
            await process.wait()
    async with sandbox.cell() as cell:
        assert await output(cell, ["echo", "next"]) == "next"
