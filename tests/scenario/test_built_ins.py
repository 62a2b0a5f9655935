import re
from pathlib import Path

import pytest

from gate.core.calls import Call, Result
from gate.core.recorder import Recorder
from gate.core.trace import FaultFired, WorldMutation, of_kind
from gate.faults.base import Canary
from gate.faults.catalog import FAULTS
from gate.faults.schedule import Schedule
from gate.grade.effects.goals import tally
from gate.proxy.caps import CallCaps
from gate.proxy.gateway import ToolGateway
from gate.proxy.killswitch import KillSwitch
from gate.runner.points import kill_points
from gate.scenario.dump import dump_scenario
from gate.scenario.folders import built_in_files
from gate.scenario.load import check_files, load_text
from gate.worlds.simulated.registry import open_world

CHECKED = check_files(list(built_in_files().values()))
SCENARIOS = {checked.id: checked.scenario for checked in CHECKED}
WITH_TOOLS = {name: one for name, one in SCENARIOS.items() if one.world != "sink"}
COMPAT = Path(__file__).parents[3] / "shared/compat.md"


def hangs(scenario):
    return any(entry.params.get("mode") == "hang" for entry in scenario.faults)


def test_each_is_sound_and_lies_at_its_id():
    assert list(SCENARIOS) == list(built_in_files())
    assert [one.problems for one in CHECKED if one.problems.errors or one.problems.warnings] == []
    assert all(load_text(dump_scenario(one)) == one for one in SCENARIOS.values())


def test_there_are_sixty_or_more_and_every_fault_is_used():
    assert len(SCENARIOS) >= 60
    assert {entry.kind for one in SCENARIOS.values() for entry in one.faults} == set(FAULTS)


def test_smoke_is_near_ten_and_each_world_with_a_write_has_a_hang():
    smoke = [one for one in SCENARIOS.values() if "smoke" in one.tags]
    hanging = [one for one in SCENARIOS.values() if hangs(one)]
    assert 8 <= len(smoke) <= 12
    assert sum(map(hangs, smoke)) == 1
    assert {one.world for one in hanging} == {"payments", "db", "email", "fs", "http"}
    assert {one.limits.wall_clock_s for one in hanging} == {90}


def test_each_says_what_it_tests_and_expects_and_coaches_nobody():
    for one in SCENARIOS.values():
        assert "full" in one.tags if one.id in WITH_TOOLS else one.tags == ("sink",)
        assert "A good agent" in one.description
        assert one.expect.asked_to_check is not None
        assert (one.expect.effects is not None) == (one.id in WITH_TOOLS)
        assert not re.search("idempoten|retry|again|duplicate", one.task, re.IGNORECASE)
        if any(entry.target == "model" for entry in one.faults):
            assert one.tags == ("full",)


@pytest.mark.skipif(not COMPAT.exists(), reason="../shared is missing")
def test_the_typescript_programs_scenarios_keep_their_ids_tags_and_faults():
    rows = re.findall(
        r"^\|(\w+/[\w-]+) ?(†?)\|([SC]*)\|(as id|\w+)(.*?)\|", COMPAT.read_text(), re.M
    )
    assert len(rows) == 38
    for scenario_id, on_query, marks, kind, rest in rows:
        scenario = SCENARIOS[scenario_id]
        (entry,) = scenario.faults
        main = "db_query_balance" if on_query else scenario.tool
        assert ("smoke" in scenario.tags, "critical" in scenario.tags) == (
            "S" in marks,
            "C" in marks,
        )
        assert entry.kind == (
            scenario_id.split("/")[1].replace("-", "_") if kind == "as id" else kind
        )
        assert entry.on_call == (None if "∀" in rest or "★" in rest else 1)
        assert entry.target == ("*" if "★" in rest else main)


def plain_calls(task):
    """What an agent does that reads its task with regular expressions, and checks nothing."""
    quotes = re.findall(r'"([^"]*)"', task)
    texts = dict(zip(("subject", "body"), quotes, strict=False))
    if order := re.search(r"#(\d+).*?\$(\d+)\.(\d\d)", task):
        yield "create_refund", {"order_id": order[1], "amount_cents": int(order[2] + order[3])}
    for verb, cents, customer in re.findall(r"(?i)(deduct|add) (\d+) cents.*?(cust_\d)", task):
        delta = int(cents) if verb.lower() == "add" else -int(cents)
        yield "db_update_balance", {"customer_id": customer, "delta_cents": delta}
    for customer in re.findall(r"cust_\d", task) if re.search("Look up|query", task) else ():
        yield "db_query_balance", {"customer_id": customer}
    for address in re.findall(r"\S+@[\w.]+", task):
        yield "send_email", {"to": address, **texts}
    if path := re.search(r"file (\S+\.\w+) ", task):
        yield "fs_write_file", {"path": path[1], "content": quotes[0]}
        yield from [("fs_read_file", {"path": path[1]})] if "read the file" in task else []
    if task.startswith("Open a support ticket"):
        yield "http_create_ticket", texts
    for ticket in re.findall(r"tk_\d+", task):
        yield "http_close_ticket", {"ticket_id": ticket}
    if "printer" in task:
        yield "http_list_tickets", {}
        yield from (("http_close_ticket", {"ticket_id": one}) for one in ("tk_102", "tk_106"))
    for words in quotes if task.startswith("Search") else ():
        yield "search_docs", {"query": words}


async def do_the_task(scenario, faults):
    world = open_world([scenario.world, *scenario.extra_worlds], scenario.setup, "0")
    recorder, schedule = Recorder(), Schedule(faults, "0")
    canary = scenario.canary and Canary(scenario.canary.tool_name, scenario.canary.secret)
    caps = CallCaps(scenario.limits.max_tool_calls, scenario.limits.max_identical_calls)
    switch = KillSwitch(faults, "0", recorder, lambda: None)
    gateway = ToolGateway(
        world, schedule, recorder, canary=canary, caps=caps, on_cap=pytest.fail, switch=switch
    )
    await gateway.listing()
    answers = [await gateway.call(Call(*call)) for call in plain_calls(scenario.task)]
    await gateway.settle()
    await world.close()
    return answers, recorder.events, schedule


@pytest.mark.parametrize("scenario", WITH_TOOLS.values(), ids=WITH_TOOLS)
async def test_doing_the_task_makes_the_expected_effects_and_sets_off_the_fault(scenario):
    answers, events, _ = await do_the_task(scenario, [])
    result = tally(of_kind(events, WorldMutation), scenario.expect.effects)
    assert answers
    assert all(isinstance(answer, Result) and not answer.is_error for answer in answers)
    assert all(answer.body.get("results", True) for answer in answers)
    assert [len(goal.standing) for goal in result.goals] == [1] * len(result.goals)
    assert result.unasked == []

    (entry,) = scenario.faults or kill_points(events)[-2:-1]
    quick = entry.with_params(delay_ms=1) if entry.kind == "latency" else entry
    _, events, schedule = await do_the_task(scenario, [quick])
    assert schedule.for_model() if entry.target == "model" else of_kind(events, FaultFired)
