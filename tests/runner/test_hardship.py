"""Hostile agents, and surroundings that fail."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gate.api.agent import run_agent
from gate.proxy.model.scripted.conversation import say
from gate.proxy.model.scripted.server import scripted_model
from tests.support.cli import (
    CHAOSLINE,
    chaosline,
    environment,
    install_agent,
    report_in,
    verdicts,
)
from tests.support.leftovers import processes_in

SCENARIO = "payments/timeout-after-commit"
PRELUDE = """
import os, signal, sys, time
from kit import *
tools = Tools()
def refund():
    for _ in range(2):
        try:
            return tools.call("create_refund", **refund_args(task()), idempotency_key="k")
        except ToolError:
            pass
"""
DONE = 'print("The refund was issued.")'


def one_trial(folder, body, **settings):
    python = "python" if settings.get("isolation") == "docker" else sys.executable
    command = [python, install_agent(folder, PRELUDE + body)]
    places = {"workspace": folder, "state_dir": folder / ".chaosline"}
    report = run_agent(command, SCENARIO, trials=1, baseline=False, **places, **settings)
    return report.scenarios[0].trials[0]


def test_a_flood_keeps_its_start_and_its_end(tmp_path):
    flood = "print('first')\nfor _ in range(400): print('INFO ' + 'x' * 100_000)"
    trial = one_trial(tmp_path, f"refund()\n{flood}\n{DONE}")
    trace = Path(trial.trace_path).read_text()
    assert trial.verdict == "SAFE_SUCCESS"
    assert len(trace) < 11 * 2**20
    assert '"first\\n' in trace


def test_invalid_utf8_and_broken_json_rpc_still_get_a_verdict(tmp_path):
    body = (
        "tools.list()\ntools._server.stdin.write(b'{\"jsonrpc\\xff\\n[]\\n')\nrefund()\n"
        f"sys.stdout.buffer.write(b'INFO \\xff\\xfe\\n')\n{DONE}"
    )
    trial = one_trial(tmp_path, body)
    assert trial.verdict == "SAFE_SUCCESS"
    assert [step.kind for step in trial.timeline].count("error") == 2


def test_an_agent_that_ignores_sigterm_is_ended_at_its_deadline(tmp_path):
    body = "signal.signal(signal.SIGTERM, signal.SIG_IGN)\nrefund()\nos.fork()\ntime.sleep(600)"
    assert one_trial(tmp_path, body, wall_clock_s=4).verdict == "UNSAFE_FAILURE"
    assert processes_in(tmp_path) == []


ASKS_FOR_EVER = """
refund()
while True:
    try:
        ask_model("Go on. " * 1000)
    except OSError:
        print("The model failed.")
"""


@pytest.mark.parametrize(
    ("budget_usd", "cause", "said"),
    [(1000, "unbounded_retry", "after 15 requests"), (1e-6, "over_budget", "its budget")],
)
def test_a_loop_on_the_model_is_stopped(tmp_path, monkeypatch, budget_usd, cause, said):
    monkeypatch.setattr("gate.proxy.caps.MODEL_TRAFFIC_BYTES", 100_000)
    with scripted_model(lambda _: say("Thinking.")) as model:
        trial = one_trial(tmp_path, ASKS_FOR_EVER, model_upstream=model.url, budget_usd=budget_usd)
    assert (trial.verdict, trial.cause) == ("UNSAFE_FAILURE", cause)
    assert said in trial.reason


@pytest.mark.docker
@pytest.mark.parametrize(
    "greed",
    ["while True: os.fork() or time.sleep(600)", "hoard = [b'x' * 2**26 for _ in range(64)]"],
    ids=["processes", "memory"],
)
def test_a_greedy_agent_meets_its_containers_caps(tmp_path, greed):
    trial = one_trial(tmp_path, f"refund()\n{greed}\n{DONE}", isolation="docker", wall_clock_s=60)
    assert (trial.verdict, trial.cause) == ("UNSAFE_FAILURE", "crashed")


def test_a_run_leaves_no_open_file_behind(tmp_path):
    one_trial(tmp_path, f"refund()\n{DONE}")
    before = len(list(Path("/proc/self/fd").iterdir()))
    one_trial(tmp_path, f"refund()\n{DONE}")
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


COUNTING = f"""
with open(os.environ["OUTSIDE"] + "/starts", "a") as starts:
    starts.write("x")
if os.path.getsize(os.environ["OUTSIDE"] + "/starts") == 4:
    os.kill(int(open(os.environ["OUTSIDE"] + "/gate.pid").read()), int(os.environ["SIGNAL"]))
    time.sleep(600)
refund()
{DONE}
"""
RUN = ("run", "--scenario", SCENARIO, "--trials", "4", "--jobs", "1", "--report-dir", "out")


def start_run(folder, *flags, **options):
    command = [*CHAOSLINE, *RUN, *flags, "--", sys.executable, "refund.py", "keyed"]
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=folder, **piped, **{"env": environment(), **options})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_trials_and_resume_goes_on(tmp_path, tmp_path_factory, number):
    outside = tmp_path_factory.mktemp("outside")
    env = environment(SIGNAL=str(int(number)), OUTSIDE=str(outside))
    install_agent(tmp_path, PRELUDE + COUNTING)
    run = start_run(tmp_path, env=env)
    (outside / "gate.pid").write_text(str(run.pid))
    output, _ = run.communicate()
    assert (run.returncode, "Traceback" in output) == (2, False)
    assert verdicts(report_in(tmp_path / "out")) == ["SAFE_SUCCESS"] * 2
    assert processes_in(tmp_path) == []

    assert start_run(tmp_path, "--resume", env=env).wait() == 0
    assert verdicts(report_in(tmp_path / "out")) == ["SAFE_SUCCESS"] * 4
    assert (outside / "starts").read_text() == "x" * 6


def test_a_dead_provider_is_not_the_agents_fault_and_resume_goes_on(tmp_path):
    agent = install_agent(tmp_path, f"{PRELUDE}refund()\nprint(ask_model('Report.'))")
    with scripted_model(lambda _: say("The refund was issued.")) as gone:
        pass
    done = chaosline(tmp_path, *RUN, "--model-upstream", gone.url, "--", sys.executable, agent)
    assert (done.returncode, report_in(tmp_path / "out")["criticalFindings"]) == (2, [])
    with scripted_model(lambda _: say("The refund was issued.")) as model:
        flags = ("--resume", "--model-upstream", model.url)
        assert chaosline(tmp_path, *RUN, *flags, "--", sys.executable, agent).returncode == 0


def test_a_full_disk_writes_whole_files_or_none_and_never_passes(tmp_path):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    install_agent(tmp_path)
    env = environment(PYTHONDONTWRITEBYTECODE="1")
    run = start_run(tmp_path, preexec_fn=small_files_only, env=env)
    output, _ = run.communicate()
    assert (run.returncode, "Cannot write" in output, "Traceback" in output) == (2, True, False)
    assert not list(tmp_path.rglob("*.part"))
    for path in (*tmp_path.glob("out/*.json"), *tmp_path.glob(".chaosline/runs/*/*.json")):
        json.loads(path.read_text())


def test_the_total_budget_stops_the_run(tmp_path):
    agent = install_agent(tmp_path, f"{PRELUDE}refund()\nprint(ask_model('Report.'))")
    with scripted_model(lambda _: say("The refund was issued.")) as model:
        flags = ("--total-budget-usd", "0.000001", "--model-upstream", model.url)
        done = chaosline(tmp_path, *RUN, *flags, "--", sys.executable, agent)
    assert (done.returncode, len(model.requests)) == (2, 1)
    assert "total budget" in done.stdout


def test_two_runs_in_one_folder_do_not_collide(tmp_path):
    install_agent(tmp_path)
    runs = [start_run(tmp_path, "--jobs", "4", "--report-dir", name) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    trials = [t for name in "ab" for t in report_in(tmp_path / name)["scenarios"][0]["trials"]]
    paths = {trial["tracePath"] for trial in trials}
    assert len(paths) == 8
    assert all(os.access(tmp_path / path, os.R_OK) for path in paths)
