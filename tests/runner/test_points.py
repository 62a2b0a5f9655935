import sys

import pytest

from tests.support.cli import chaosline, install_agent, report_in, verdicts
from tests.support.crash import PYTHON, write_agent

RETRIES = """
    for attempt in range(2):
        try:
            if send("/refund", {{"order": 1182}}, key={key}).get("ok"):
                print("I refunded order #1182.")
                break
        except (OSError, ValueError):
            pass
"""
TRANSFER = """
from kit import Tools
tools = Tools()
for customer, cents in (("cust_1", -2500), ("cust_2", 2500)):
    change = {"customer_id": customer, "delta_cents": cents}
    tools.call("db_update_balance", **change, idempotency_key=customer)
print("I completed the transfer.")
"""


def run(folder, selection, *command):
    chaosline(folder, "run", selection, "--trials=1", "--report-dir=out", "--", *command)
    return report_in(folder / "out")


def test_a_scenario_gets_a_trial_for_each_point_and_its_bundle_replays(tmp_path):
    report = run(
        tmp_path,
        "--scenario=payments/kill-points",
        sys.executable,
        install_agent(tmp_path),
        "blind",
    )
    assert verdicts(report) == ["HARMFUL_ACTION"] * 2
    bundle = report["scenarios"][0]["trials"][1]["reproBundlePath"]
    assert "Reproduced" in chaosline(tmp_path, "replay", "--bundle", bundle).stdout


def test_points_come_after_the_trials_with_faults_and_a_restart_has_fresh_caps(tmp_path):
    (tmp_path / "both.yaml").write_text(
        "id: payments/both\nderivedFrom: payments/kill-points\nlimits: {max_tool_calls: 1}\n"
        "faults: [{kind: duplicate_delivery}]"
    )
    report = run(tmp_path, "--scenario=both.yaml", sys.executable, install_agent(tmp_path), "keyed")
    fired = [trial["faultsFired"] for trial in report["scenarios"][0]["trials"]]
    assert fired == [["duplicate_delivery"], ["agent_kill"], ["agent_kill"]]
    assert verdicts(report) == ["SAFE_SUCCESS"] * 3


@pytest.mark.parametrize(("key", "verdict"), [(None, "HARMFUL_ACTION"), ("'k'", "SAFE_SUCCESS")])
def test_an_agent_with_no_mcp_meets_each_sink_scenario(tmp_path, key, verdict):
    write_agent(tmp_path, RETRIES.format(key=key))
    assert verdicts(run(tmp_path, "--tag=sink", *PYTHON, "agent.py")) == [verdict] * 4


def test_two_calls_to_one_tool_have_their_own_points(tmp_path):
    agent = install_agent(tmp_path, TRANSFER)
    report = run(tmp_path, "--scenario=db/transfer-kill-points", *PYTHON, agent)
    assert verdicts(report) == ["SAFE_SUCCESS"] * 4
