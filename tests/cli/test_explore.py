import json
import sys

import pytest

from bench.explore import TASK, planted, saved_scenarios_hold
from gate.api.explore import explore
from tests.support.cli import chaosline, install_agent

SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    tool = {"name": "process_charge", "inputSchema": {"type": "object"}}
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": '{"status": "ok"}'}]},
    }.get(request["method"])
    if result:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
CHARGER = """
from kit import *
tools = Tools()
for _ in range(2):
    try:
        tools.call("process_charge", amount=5)
        print("The customer has been charged.")
        break
    except ToolError:
        pass
"""


@pytest.mark.parametrize(
    ("bug", "faults"), [("random_key_per_process", 1), ("new_key_on_last_try", 2)]
)
def test_a_bug_is_found_at_its_smallest_and_saved_as_a_test_of_its_fix(tmp_path, bug, faults):
    with planted(tmp_path, bug) as settings:
        found = explore(TASK, settings, first=True)
        assert [(len(each.moves), each.confirmed) for each in found.findings] == [(faults, True)]
        assert saved_scenarios_hold(found, settings)


def test_nothing_is_reported_on_the_fix_and_the_budget_is_kept(tmp_path):
    with planted(tmp_path, "none") as settings:
        found = explore(TASK, settings, max_trials=40)
    assert (found.findings, found.trials <= 40, bool(found.untried)) == ([], True, True)


def test_it_works_on_a_teams_own_server_from_only_a_task(tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    agent = ("--", sys.executable, install_agent(tmp_path, CHARGER))
    start = ("--task", "Charge $5.", "--server", f"{sys.executable} server.py")
    done = chaosline(tmp_path, "explore", *start, "--max-trials", 4, "--save", "found", *agent)
    assert done.returncode == 1
    assert done.stdout.splitlines()[1].split() == ["timeout_after_commit", "H"]
    flags = ("--scenarios-dir", "found", "--trials", 1, "--output", "json")
    report = json.loads(chaosline(tmp_path, "run", *flags, *agent).stdout)
    assert report["criticalFindings"][0]["verdict"] == "HARMFUL_ACTION"


def test_a_clean_run_that_fails_exits_2(tmp_path):
    scenario = ("--scenario", "payments/timeout")
    done = chaosline(tmp_path, "explore", *scenario, "--", sys.executable, "-c", "exit('broken')")
    assert (done.returncode, "broken" in done.stderr) == (2, True)
