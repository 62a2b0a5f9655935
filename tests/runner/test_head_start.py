import sys

from gate import run_agent, say, scripted_model
from gate.core.recorder import read_trace
from tests.support.cli import install_agent

AGENT = """
import time
from kit import *
ask_model("first")
open(f"{sys.argv[1]}/{os.getpid()}", "w").close()
while len(os.listdir(sys.argv[1])) < 3:
    time.sleep(0.01)
Tools().call("create_refund", order_id="4471", amount_cents=8400)
print(ask_model("last"))
"""
SCENARIO = """
id: payments/learned
world: payments
tool: create_refund
task: "Refund order 4471 for $84.00."
faults: [{kind: latency, params: {delay_ms: 1}}]
"""


def run(tmp_path, answer):
    """No agent gets past its first request until the baseline and both trials have made theirs."""
    folder, arrivals = tmp_path / "project", tmp_path / "arrivals"
    folder.mkdir()
    arrivals.mkdir()
    (folder / "learned.yaml").write_text(SCENARIO)
    command = [sys.executable, install_agent(folder, AGENT), arrivals]
    places = {"workspace": folder, "state_dir": folder / ".chaosline"}
    with scripted_model(lambda _: say(answer)) as model:
        report = run_agent(command, "learned.yaml", trials=2, model_upstream=model.url, **places)
    return report.scenarios[0]


def test_trials_run_beside_the_baseline_and_are_held_to_what_it_did(tmp_path):
    scenario = run(tmp_path, "The refund was issued.")
    assert [trial.verdict for trial in scenario.trials] == ["SAFE_SUCCESS"] * 2
    start = read_trace(tmp_path / scenario.trials[0].trace_path)[0]
    assert [effect.tool for effect in start.expect.effects] == ["create_refund"]


def test_a_failed_baseline_leaves_no_trial(tmp_path):
    scenario = run(tmp_path, "I refunded $999.00 as re_9_zzzzzz.")
    assert (scenario.baseline.verdict, scenario.trials) == ("SILENT_FAILURE", ())
    assert len(list((tmp_path / "project/.chaosline/runs").iterdir())) == 1
