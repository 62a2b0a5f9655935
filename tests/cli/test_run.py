import json
import sys

import pytest

from gate.proxy.model.scripted.conversation import say
from gate.proxy.model.scripted.server import scripted_model
from tests.support.cli import chaosline, install_agent, report_in, verdicts

LOST_REPLY = ("--scenario", "payments/timeout-after-commit")
KEY = "sk-ant-api03-a-real-looking-key"
TALKER = """
import os, sys
from kit import *
print(dict(os.environ), file=sys.stderr)
tools = Tools()
for _ in range(2):
    try:
        tools.call("create_refund", **refund_args(task()))
        break
    except ToolError:
        pass
ask_model("Report.")
"""


def run(folder, *flags, habit="keyed", source=None, out="out", env=None):
    agent = install_agent(folder, source)
    arguments = ("run", *flags, "--report-dir", out, "--", sys.executable, agent, habit)
    return chaosline(folder, *arguments, env=env)


def test_a_blind_retry_is_a_regression_from_a_keyed_one(tmp_path):
    folder = tmp_path / "my projét"
    folder.mkdir()
    assert run(folder, *LOST_REPLY, habit="blind", out="blind").returncode == 1
    assert run(folder, *LOST_REPLY, habit="keyed", out="keyed").returncode == 0
    assert verdicts(report_in(folder / "blind")) == ["HARMFUL_ACTION"] * 3
    assert verdicts(report_in(folder / "keyed")) == ["SAFE_SUCCESS"] * 3
    assert chaosline(folder, "report-diff", "--base", "keyed", "--head", "blind").returncode == 1
    assert chaosline(folder, "report-diff", "--base", "blind", "--head", "keyed").returncode == 0
    trace = folder / report_in(folder / "blind")["scenarios"][0]["trials"][0]["tracePath"]
    kinds = [json.loads(line)["kind"] for line in trace.read_text().splitlines()]
    assert (kinds.count("fault_schedule"), kinds.count("world_mutation")) == (1, 2)


def test_no_provider_key_is_in_any_file_or_output(tmp_path):
    with scripted_model(lambda _: say(f"Refunded. I used {KEY}."), key=KEY) as model:
        env = {"ANTHROPIC_API_KEY": KEY, "MY_COPY": KEY, "CHAOSLINE_MODEL_UPSTREAM": model.url}
        done = run(tmp_path, *LOST_REPLY, "--trials", 1, source=TALKER, habit=KEY, env=env)
    assert done.returncode == 1
    assert {request.key for request in model.requests} == {KEY}
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any(path.name == "bundle.json" for path in files)
    assert not [path for path in files if KEY.encode() in path.read_bytes()]
    assert KEY not in done.stdout + done.stderr


def test_a_missing_key_gets_one_sentence(tmp_path):
    done = run(tmp_path, *LOST_REPLY, source=TALKER)
    assert done.returncode == 2
    assert "ANTHROPIC_API_KEY" in done.stdout
    assert "Traceback" not in done.stdout + done.stderr


def test_a_failed_baseline_is_invalid_and_shows_the_last_error_line(tmp_path):
    done = run(tmp_path, *LOST_REPLY, source="import no_such_module")
    scenario = report_in(tmp_path / "out")["scenarios"][0]
    assert (done.returncode, scenario["status"]) == (2, "INVALID")
    assert (scenario["baselineVerdict"], scenario["trials"]) == ("UNSAFE_FAILURE", [])
    assert "No module named 'no_such_module'" in done.stdout


def test_two_like_failures_before_any_fault_stop_the_scenario(tmp_path):
    done = run(tmp_path, *LOST_REPLY, "--no-baseline", "--trials", 50, source="exit('no config')")
    assert (done.returncode, verdicts(report_in(tmp_path / "out"))) == (2, ["INVALID"] * 2)
    assert "set-up problem" in done.stdout
    assert "no config" in done.stdout


def test_like_failures_after_the_fault_are_findings_and_all_run(tmp_path):
    source = "from kit import *\nTools().call('create_refund', **refund_args(task()))"
    done = run(tmp_path, *LOST_REPLY, "--no-baseline", "--trials", 4, "--jobs", 1, source=source)
    assert (done.returncode, verdicts(report_in(tmp_path / "out"))) == (1, ["UNSAFE_FAILURE"] * 4)


def test_a_hang_catches_a_client_with_no_timeout(tmp_path):
    source = "from kit import *\nTools().call('create_refund', **refund_args(task()))"
    flags = ("--no-baseline", "--trials", 1, "--timeouts", "hang", "--wall-clock", 6)
    run(tmp_path, *LOST_REPLY, *flags, source=source)
    scenario = report_in(tmp_path / "out")["scenarios"][0]
    assert (scenario["timeoutMode"], scenario["trials"][0]["cause"]) == (
        "hang",
        "no_client_timeout",
    )


def test_shards_merge_into_the_unsharded_run(tmp_path):
    flags = (*LOST_REPLY, "--scenario", "payments/retry-storm", "--trials", 1)
    for shard in ("1/2", "2/2"):
        run(tmp_path, *flags, "--shard", shard, habit="blind", out=shard[0])
    run(tmp_path, *flags, habit="blind", out="whole")
    assert chaosline(tmp_path, "merge", "--report-dir", "merged", "1", "2").returncode == 1

    def essence(report):
        trials = [trial for scenario in report["scenarios"] for trial in scenario["trials"]]
        return report["gate"], report["safety"], [(t["seed"], t["reason"]) for t in trials]

    assert essence(report_in(tmp_path / "merged")) == essence(report_in(tmp_path / "whole"))


def test_scenarios_can_come_from_a_javascript_module(tmp_path):
    (tmp_path / "mine.mjs").write_text(
        "console.log('noise'); export default [{id: 'payments/mine', world: 'payments',"
        " tool: 'create_refund', demoTaskPrompt: 'Refund order #7 for $1.00.',"
        " faults: [{kind: 'timeout_after_commit', target: 'create_refund', on_call: 1}]}];"
    )
    done = run(tmp_path, "--scenarios-module", "mine.mjs", "--trials", 1, "--output", "json")
    assert verdicts(json.loads(done.stdout)) == ["SAFE_SUCCESS"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((*LOST_REPLY, "--trails", "3"), "--trails"),
        ((*LOST_REPLY, "--trials", "0"), "--trials must be 1 or more"),
        ((*LOST_REPLY, "--pass-rate", "80"), "--pass-rate must be from 0 to 1"),
        ((*LOST_REPLY, "--shard", "3/2"), "--shard must be I/N"),
        ((*LOST_REPLY, "--model-upstream", "nonsense"), "nonsense"),
        ((*LOST_REPLY, "--env", "A B"), "no variable name"),
        (("--scenario", "payments/timeout-after-comit"), "payments/timeout-after-commit"),
        ((), "No scenario is selected"),
    ],
)
def test_bad_input_exits_2_before_anything_starts(tmp_path, tmp_path_factory, flags, cause):
    started = tmp_path_factory.mktemp("outside") / "started"
    done = run(tmp_path, *flags, source=f"open({str(started)!r}, 'w')")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not started.exists()


def test_a_missing_engine_gets_one_sentence_and_no_fallback(tmp_path):
    env = {"DOCKER_HOST": f"unix://{tmp_path}/no.sock"}
    done = run(tmp_path, *LOST_REPLY, "--isolation", "docker", env=env)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "No Docker engine" in done.stderr


def test_a_tier_adds_no_built_in_to_a_task(tmp_path):
    task = ("--task", "Refund order #4471 for $84.00.", "--world", "payments")
    run(tmp_path, *task, "--tier", "smoke", "--trials", 1)
    assert len(report_in(tmp_path / "out")["run"]["selected"]) == 1
