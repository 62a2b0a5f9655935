import asyncio
import json

import aiohttp
import pytest
from mcp import Client
from yarl import URL

from gate.control.live.options import Address
from gate.core.trace import FaultFired, Injected, ToolResult, TrialStart
from tests.support.watched import LOST_REPLY, plan, result, tool_call, watched

FREE = Address("127.0.0.1", 0)
PAUSE = tool_call("chaos_control", action="pause")
STATELESS = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}


async def send(run, body, headers=None, method="POST"):
    data = body if isinstance(body, bytes) else json.dumps(body)
    async with (
        aiohttp.ClientSession() as http,
        http.request(method, run.urls["mcp server"], data=data, headers=headers) as reply,
    ):
        return reply.status, await reply.json()


async def ask(run, tool, **arguments):
    answer = (await send(run, tool_call(tool, **arguments)))[1]["result"]
    text = answer["content"][0]["text"]
    return text if answer.get("isError") else json.loads(text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_real_client_lists_and_calls_in_either_era(mode):
    async with watched(mcp=FREE) as run, Client(run.urls["mcp server"], mode=mode) as client:
        tools = {tool.name: tool.description for tool in (await client.list_tools()).tools}
        problems = await client.call_tool("chaos_problems")
    assert [name.removeprefix("chaos_") for name in tools] == (
        ["status", "problems", "trials", "scenario", "control", "execute"]
    )
    assert "Check the status first" in tools["chaos_control"]
    assert problems.content[0].text == "[]"


@pytest.mark.parametrize(
    ("params", "headers"),
    [
        ({}, {}),
        ({}, {"Accept": "text/html", "Mcp-Session-Id": "old", "Origin": "http://localhost:3000"}),
        ({}, {"MCP-Protocol-Version": "2025-06-18"}),
        ({}, {"MCP-Protocol-Version": "2026-07-28"}),
        (STATELESS, {}),
        (STATELESS, {"MCP-Protocol-Version": "2025-11-25", "Mcp-Method": "ping"}),
    ],
)
async def test_a_lone_post_pauses_whatever_its_headers(params, headers):
    async with watched(mcp=FREE) as run:
        status, _ = await send(run, {**PAUSE, "params": PAUSE["params"] | params}, headers)
        assert (status, run.scheduler.paused, run.scheduler.steered) == (200, True, True)


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"{nope", {}, 400, "not JSON"),
        (b"[" * 5000, {}, 400, "nested deeper"),
        (b" " * 2**20 + b"1", {}, 413, "limit of 1 MB"),
        ([PAUSE], {}, 400, "one JSON-RPC message"),
        (tool_call("chaos_shell"), {}, 200, "There is no tool 'chaos_shell'"),
        ({**PAUSE, "method": "nope"}, {}, 200, "Method not found"),
        ({**PAUSE, "params": {}}, {}, 200, "Invalid"),
        (PAUSE, {"MCP-Protocol-Version": "1999-01-01"}, 400, "Unsupported"),
        (PAUSE, {"Origin": "http://site.example"}, 403, "Origin"),
        (PAUSE, {"Origin": "null"}, 403, "Origin"),
        (PAUSE, {"Host": "localhost.example"}, 421, "Host"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_request_gets_its_cause_and_changes_nothing(body, headers, status, cause):
    async with watched(mcp=FREE) as run:
        code, reply = await send(run, body, headers)
        assert code == status
        assert cause in reply["error"]["message"]
        assert (await ask(run, "chaos_status"))["steered"] is False


async def test_broken_http_is_answered_and_not_logged(capfd):
    async with watched(mcp=FREE) as run:
        url = URL(run.urls["mcp server"])
        reader, writer = await asyncio.open_connection(url.host, url.port)
        writer.write(b"not http\r\n\r\n")
        assert b" 400 " in await reader.readline()
        writer.close()
        assert (await send(run, b"", method="GET"))[0] == 405
    assert capfd.readouterr().err == ""


async def test_a_token_is_needed_once_it_is_set(monkeypatch):
    monkeypatch.setenv("CHAOSLINE_CONTROL_TOKEN", "open-sesame")
    async with watched(mcp=FREE) as run:
        for headers in ({}, {"Authorization": "Bearer open"}):
            assert (await send(run, PAUSE, headers))[0] == 401
        assert not run.scheduler.paused
        assert (await send(run, PAUSE, {"Authorization": "Bearer open-sesame"}))[0] == 200
    assert "sesame" not in "".join(run.notes)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("chaos_execute", {"command": "touch x"}, "not a scheduler command"),
        ("chaos_execute", {"command": "pause; touch x"}, "not a scheduler command"),
        ("chaos_execute", {"command": "jobs 0"}, "from 1 to 256"),
        ("chaos_control", {"action": ["pause"]}, "must be one of pause, resume"),
        ("chaos_control", {"action": "rate"}, "trials a second"),
        ("chaos_control", {"action": "rate", "rate": 0}, "use pause"),
        ("chaos_control", {"action": "rate", "rate": "nan"}, "trials a second"),
        ("chaos_control", {"action": "trigger", "scenario": "a/b"}, "No trial of 'a/b'"),
        ("chaos_trials", {"trial": 9}, "no trial '9'"),
        ("chaos_status", {"loud": True}, "no argument 'loud'"),
    ],
)
async def test_a_bad_argument_is_a_tool_error_that_steers_nothing(tool, arguments, cause):
    async with watched(mcp=FREE) as run:
        assert cause in await ask(run, tool, **arguments)
        assert not run.scheduler.steered


async def test_commands_reach_the_scheduler():
    async with watched(mcp=FREE) as run:
        assert (await ask(run, "chaos_control", action="rate", rate=0.5))["rate"] == 0.5
        assert (await ask(run, "chaos_execute", command="rate off"))["rate"] is None
        assert (await ask(run, "chaos_execute", command="jobs 3"))["jobs"] == 3
        assert (await ask(run, "chaos_execute", command="drain"))["state"] == "stopped"
        assert "is ending" in await ask(run, "chaos_control", action="resume")


async def test_the_tools_follow_the_trials():
    first, second = plan(0), plan(1)
    hit = Injected(kind="timeout", tool="pay")
    start = TrialStart(scenario_id="", world="", task="", trial_index=0, seed="", expect={})
    faults = [FaultFired(fault=hit, call_id=n, t=n) for n in range(1, 8)]
    async with watched(mcp=FREE) as run:
        run.observer.planned([first, second])
        run.observer.trial_started(first)
        for event in (start, *faults, ToolResult(id=8, t=41)):
            run.observer.event(first, event)
        run.observer.trial_finished(first, result("HARMFUL_ACTION", cost_usd=0.25))
        status, trials, detail, planned, problems = [
            await ask(run, "chaos_status"),
            await ask(run, "chaos_trials"),
            await ask(run, "chaos_trials", trial=first.name),
            await ask(run, "chaos_scenario"),
            await ask(run, "chaos_problems"),
        ]
    assert [status["counts"][name] for name in ("planned", "queued", "failed")] == [2, 1, 1]
    assert (status["verdicts"]["HARMFUL_ACTION"], status["costUsd"]) == (1, 0.25)
    assert status["recoveryMs"]["p50"] == status["recoveryMs"]["byWorld"]["payments"]["max"] == 40
    assert [trial["state"] for trial in trials] == ["finished", "queued"]
    assert [fault["atMs"] for fault in detail["lastFaults"]] == [3, 4, 5, 6, 7]
    assert (planned["seed"], planned["trialCount"]) == ("7", 2)
    assert planned["scenarios"][0]["id"] == LOST_REPLY
    assert [problem["kind"] for problem in problems] == ["check_failed"]
