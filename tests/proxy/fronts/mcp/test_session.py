import asyncio
import json

import pytest

from gate.core.calls import Hang, Reset
from gate.proxy.fronts.mcp.endpoint import Endpoint
from gate.proxy.fronts.mcp.session import Session, outcome_of
from gate.worlds.servers.group import Group
from tests.support.fronts import META, ScriptedTools, call, cancel, line, request, stateless


@pytest.fixture
def tools():
    return ScriptedTools()


@pytest.fixture
async def session(tools):
    return Session(Endpoint(tools, "shop", Group()))


@pytest.fixture
def ask(session):
    async def ask(message):
        return (await session.receive(message if type(message) is bytes else line(message))).message

    return ask


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [
        *((version, version) for version in ("2024-11-05", "2025-03-26", "2025-06-18")),
        *((version, "2025-11-25") for version in ("2026-07-28", "1.0", None, {})),
    ],
)
async def test_initialize_echoes_a_known_version_or_names_another(ask, offered, chosen):
    result = (await ask(request("initialize", {"protocolVersion": offered})))["result"]
    assert (result["protocolVersion"], result["serverInfo"]["name"]) == (chosen, "shop")
    assert result["capabilities"] == {"tools": {}}


async def test_discovery_names_the_versions(ask):
    result = (await ask(stateless(request("server/discover"))))["result"]
    assert result["supportedVersions"][0] == "2026-07-28"
    wanted = {"capabilities": {"tools": {}}, "resultType": "complete", "ttlMs": 0}
    assert wanted.items() <= result.items()


async def test_other_methods_are_unknown(ask, tools):
    assert (await ask(request("resources/list")))["error"]["code"] == -32601
    assert tools.violations == []


@pytest.mark.parametrize(
    ("message", "code", "words"),
    [
        (b"{oops", -32700, "not JSON"),
        (b'"\xff"', -32700, "not UTF-8"),
        pytest.param(b"[" * 100_000, -32700, "100 levels", id="deep"),
        pytest.param(b"9" * 5000, -32700, "not JSON", id="long number"),
        (call("echo", n=float("nan")), -32700, "not a finite number"),
        (7, -32600, "must be an object"),
        ([], -32600, "a batch holds"),
        ({"id": 1, "method": "ping"}, -32600, "jsonrpc must be"),
        (request(3), -32600, "method must be"),
        (request("ping", id=None), -32600, "id must be"),
        (request("ping", id=[]), -32600, "id must be"),
        (request("ping", "x"), -32600, "params must be"),
        (request("tools/call", {"name": []}), -32602, "needs a name"),
        (request("tools/call", {"name": "echo", "arguments": "{}"}), -32602, "must be an object"),
        (request("server/discover"), -32602, "protocolVersion"),
        (request("tools/list", {"_meta": dict([*META.items()][:1])}), -32602, "clientCapabilities"),
    ],
)
async def test_a_broken_message_gets_its_error_and_a_complaint(ask, tools, message, code, words):
    error = (await ask(message))["error"]
    assert error["code"] == code
    assert words in error["message"]
    assert (tools.violations, tools.calls) == ([error["message"]], [])


async def test_notifications_and_responses_get_no_reply(session, tools):
    nameless = {key: value for key, value in call("echo").items() if key != "id"}
    for message in (cancel(9), cancel({}), {"jsonrpc": "2.0", "id": 1, "result": {}}, nameless):
        assert await session.receive(line(message)) is None
    assert (tools.calls, tools.violations) == ([], ["A tools/call had no id, so it was not run"])


async def test_a_call_that_is_cancelled_at_once_still_reaches_the_tools(session, tools):
    pending = session.receive(line(call("wait", id=5)))
    session.receive(line(cancel(5)))
    await asyncio.wait([pending])
    assert (outcome_of(pending), len(tools.cancelled)) == (None, 1)


async def test_a_batch_gets_the_replies_that_are_due(ask, session):
    replies = await ask([call("echo", id=1), cancel(9), call("hang", id=2), 3])
    assert [reply["id"] for reply in replies] == [1, None]
    assert await session.receive(line([call("hang")])) == Hang()
    assert await session.receive(line([call("echo"), call("reset")])) == Reset()
    assert await session.receive(line([cancel(9)])) is None


@pytest.mark.parametrize("version", ["2024-11-05", "2025-06-18"])
async def test_other_revisions_have_no_batches(ask, tools, version):
    await ask(request("initialize", {"protocolVersion": version}))
    assert "only MCP 2025-03-26 has batches" in json.dumps(await ask([call("echo")]))
    assert tools.calls == []
