import asyncio
import socket
import sys

import pytest

from gate.core.calls import Call
from gate.core.errors import HarnessError, SetupError
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from gate.worlds.servers import server
from gate.worlds.servers.group import Group
from gate.worlds.servers.probe import list_server_tools
from gate.worlds.servers.spec import ServerSpec
from tests.support.engine import base_image
from tests.support.mcp1 import mcp1_python
from tests.support.upstream import SERVERS, URL, charge, http_shop, shop, world_of

NAMES = ["charge", "void", "charges", "env"]


def script(code, **fields):
    return ServerSpec(command=(sys.executable, "-S", "-c", code), **fields)


async def refusal(*servers):
    with pytest.raises(SetupError) as caught:
        async with world_of(*servers):
            pass
    return str(caught.value)


@pytest.mark.parametrize(
    "spec",
    [
        shop(),
        shop("brittle"),
        shop("noisy"),
        shop("stateless"),
        shop("stateless", "brittle"),
        http_shop(),
        http_shop("brittle"),
        http_shop("sse"),
        http_shop("forgetful"),
    ],
    ids=lambda spec: "-".join(spec.command[3:]) or "plain",
)
async def test_a_hand_written_server_works_and_leaves_no_task(spec):
    async with world_of(spec) as world:
        assert [tool["name"] for tool in await world.tools()] == NAMES
        assert await Group(world.servers).forward("resources/list", {}, None) is None
        assert (await world.deliver(Call("nope", {}))).reply.code == -32602
        envelope = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}
        for number, extra in ((1, {}), (2, envelope)):
            delivery = await world.deliver(Call("charge", {"order": "A"}, extra))
            assert delivery.reply.body == {"id": f"ch_{number}", "order": "A"}
        await world.close()
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.parametrize(
    ("major", "arguments"),
    [(1, ()), (1, ("{port}", "json")), (2, ()), (2, ("{port}",))],
    ids=["1-stdio", "1-json", "2-stdio", "2-sse"],
)
async def test_a_server_on_the_real_sdk_works(major, arguments):
    python = mcp1_python() if major == 1 else sys.executable
    spec = ServerSpec(command=(python, "sdk_server.py", *arguments), url=URL if arguments else None)
    async with world_of(spec) as world:
        assert (await world.fake_success(charge())).body["order"] == "A"
        delivery = await world.deliver(charge())
        assert delivery.reply.body == {"charge_id": "ch_1", "order": "A"}
        assert len(delivery.effects) == 1
        asked = await world.deliver(Call("ask_client", {}))
        assert (asked.reply.body, asked.effects) == ({"result": "answered"}, ())
        group = Group(world.servers)
        assert group.about()["capabilities"].keys() == {"tools", "resources", "prompts"}
        assert group.about()["instructions"] == "Charge once."
        terms = await group.forward("resources/read", {"uri": "shop://terms"}, None)
        assert terms.payload["contents"][0]["text"] == "No refunds."
        prompt = await group.forward(
            "prompts/get", {"name": "greet", "arguments": {"name": "Al"}}, None
        )
        assert prompt.payload["messages"][0]["content"]["text"] == "Hello, Al."


async def test_a_running_server_is_reached_at_its_url_with_its_headers(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "sesame")
    command = [sys.executable, "-S", SERVERS / "shop.py", "port=0", "auth=Bearer sesame"]
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        url = URL.format(port=int(await process.stdout.readline()))
        assert "answered HTTP 401; check its headers" in await refusal(ServerSpec(url=url))
        spec = ServerSpec(url=url, headers={"Authorization": "Bearer ${SHOP_TOKEN}"})
        async with world_of(spec) as world:
            assert len((await world.deliver(charge())).effects) == 1
            assert not (await world.close()).withdrawn
    finally:
        process.kill()
        await process.wait()


async def test_a_server_gets_the_runs_variables_under_its_own(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "k1")
    env = {"KEY": "<${SHOP_KEY}>", "MODE": "${SHOP_UNSET:-test}", "PATH": "/mine", "COST": "$5"}
    env |= {"EDITOR": "${env:SHOP_KEY} ${input:shop-key}"}
    async with world_of(shop(env=env)) as world:
        seen = (await world.deliver(Call("env", {}))).reply.body
    wanted = {"KEY": "<k1>", "MODE": "test", "PATH": "/mine", "COST": "$5", "SHARED": "run"}
    wanted |= {"EDITOR": "k1 k1"}
    assert {name: seen[name] for name in wanted} == wanted
    assert "SHOP_KEY" not in seen


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (script("import nothing"), "code 1. Its last line of standard error: ModuleNotFoundError"),
        (script("import sys; sys.exit('no database')", url=URL), "standard error: no database"),
        (ServerSpec(command=("./absent",)), "'custom' did not start. Cannot start './absent'"),
        (ServerSpec(url="localhost:80"), "is not an HTTP address"),
        (ServerSpec(), "needs a command or a url"),
        (shop(env={"A": "${SHOP_UNSET}"}), "needs the variable SHOP_UNSET, which is not set"),
    ],
)
async def test_a_server_that_cannot_start_says_why(spec, message):
    assert message in await refusal(spec)


async def test_a_url_where_nothing_listens_is_refused():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        spec = ServerSpec(url=URL.format(port=bound.getsockname()[1]))
        assert "could not be reached" in await refusal(spec)


async def test_a_silent_server_does_not_start(monkeypatch):
    monkeypatch.setattr(server, "START_TIMEOUT_S", 0.1)
    assert "gave no MCP reply in 0.1 s" in await refusal(script("import time; time.sleep(600)"))


async def test_trials_take_turns_at_a_fixed_port_and_never_reach_a_strangers():
    async def trial():
        async with world_of(spec) as world:
            return (await world.deliver(charge())).reply.body["id"]

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        spec = shop(f"port={port}", url=URL.format(port=port))
        assert f"port {port} is in use" in await refusal(spec)
    assert "Two servers open the same port" in await refusal(spec, spec)
    assert await asyncio.gather(trial(), trial()) == ["ch_1", "ch_1"]


@pytest.mark.parametrize("spec", [shop(), http_shop()], ids=["stdio", "http"])
async def test_a_server_that_dies_is_a_harness_error(spec):
    async with world_of(spec) as world:
        with pytest.raises(HarnessError, match=r"code 3 during a call of charge\..*out of disk"):
            await world.deliver(charge(then="die"))
        with pytest.raises(HarnessError, match="exited with code 3"):
            await world.close()


@pytest.mark.parametrize("spec", [shop(), http_shop()], ids=["stdio", "http"])
async def test_a_server_that_hangs_is_a_harness_error(spec, monkeypatch):
    monkeypatch.setattr(server, "REPLY_TIMEOUT_S", 0.05)
    async with world_of(spec) as world:
        with pytest.raises(HarnessError, match=r"did not answer a call of charge in 0\.05 s"):
            await world.deliver(charge(then="hang"))


def test_the_probe_lists_every_page_of_tools():
    tools = list_server_tools(shop(), SERVERS)
    assert [tool["name"] for tool in tools] == NAMES
    assert tools[1]["inputSchema"] == {"type": "object"}


@pytest.mark.docker
async def test_servers_run_in_containers_of_their_own():
    specs = [
        shop("ledger", "brittle", python=["python3"]),
        http_shop("prefix=web_", "ledger", "sse", python=["python3"], name="web"),
    ]
    settings = SandboxSettings("docker", SERVERS, image=base_image())
    async with world_of(*specs, sandbox=open_sandbox(settings, print)) as world:
        for tool in ("charge", "web_charge"):
            (effect,) = (await world.deliver(Call(tool, {"order": tool}))).effects
            assert (effect.tool, effect.basis) == (tool, "observed")
        assert (await world.close()).snapshot == {
            "custom": [{"id": "ch_1", "order": "charge"}],
            "web": [{"id": "ch_1", "order": "web_charge"}],
        }
