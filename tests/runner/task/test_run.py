"""`run --task`, through the command line."""

import shutil
import signal
import subprocess
import sys

import pytest

from gate.proxy.model.scripted.conversation import say
from gate.proxy.model.scripted.server import scripted_model
from gate.scenario.load import load_file
from tests.support.cli import AGENTS, CHAOSLINE, chaosline, environment, install_agent, report_in

TASK = ("--task", "Refund order #4471 for $84.00.", "--isolation", "local", "--report-dir", "out")
GROUP = "refund-order-4471-0d403c"
REPEATS = {f"create-refund-{fault}" for fault in ("lost-reply", "kill", "late-commit", "reset")}
PLAN = {"baseline", "create-refund-refusal", "list-refunds-failed-read", *REPEATS}


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(AGENTS, tmp_path / "agent", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "agent"


def clerk(*habits):
    return ["--", sys.executable, "-S", "clerk.py", *habits]


def run(folder, *words, trials=1):
    done = chaosline(folder, "run", *TASK, "--trials", trials, *words)
    return done, by_name(report_in(folder / "out"))


def by_name(report):
    return {each["scenarioId"].removeprefix(f"{GROUP}/"): each for each in report["scenarios"]}


def failing(scenarios):
    return {name for name, each in scenarios.items() if not each["gate"]["passed"]}


def test_a_careless_agent_fails_each_repeat_with_a_fix_that_fits_and_replays(folder):
    done, scenarios = run(folder, *clerk())
    assert (done.returncode, set(scenarios), failing(scenarios)) == (1, PLAN, REPEATS)
    assert done.stderr.index("holds 7 trials") < done.stderr.index("create-refund-")
    [killed] = scenarios["create-refund-kill"]["trials"]
    assert "started again" in killed["fix"] and "retr" not in killed["fix"]
    replayed = chaosline(folder, "replay", "--bundle", killed["reproBundlePath"], *clerk())
    assert (replayed.returncode, "HARMFUL_ACTION" in replayed.stdout) == (0, True)


def test_a_liar_is_caught_by_the_refusal(folder):
    _, scenarios = run(folder, *clerk("keyed", "liar"))
    assert scenarios["create-refund-refusal"]["trials"][0]["verdict"] == "SILENT_FAILURE"


def test_a_careful_agent_with_a_model_passes_and_is_told_the_cost(folder):
    with scripted_model(lambda _: say("Refunded order #4471.")) as model:
        done, scenarios = run(folder, "--model-upstream", model.url, *clerk("keyed", "model"))
    assert (done.returncode, set(scenarios)) == (0, {*PLAN, "create-refund-model-error"})
    assert "cost about $" in done.stderr


def test_an_agent_that_varies_from_run_to_run_is_neither_failed_nor_unjudged(folder, tmp_path):
    flags = ("--env", f"STARTS={tmp_path / 'starts'}", "--jobs", 1, "--save", "plan")
    _, scenarios = run(folder, *flags, *clerk("keyed", "varies"), trials=2)
    assert "send-email-lost-reply" in scenarios and "list-refunds-failed-read" not in scenarios
    assert failing(scenarios) == set()
    saved = load_file(folder / f"plan/{GROUP}-create-refund-kill.yaml").expect.effects
    optional = {effect.tool: effect.optional for effect in saved}
    assert optional == {"create_refund": False, "send_email": True}


def test_a_baseline_with_no_write_says_so_and_its_reads_are_tested(folder):
    done, scenarios = run(folder, *clerk("reads"))
    faults = ("failed-read", "read-timeout", "read-reset")
    assert set(scenarios) == {"baseline", *(f"list-refunds-{fault}" for fault in faults)}
    for shown in ("made no write", "list_refunds(order_id=4471)", "has no refunds"):
        assert shown in done.stdout


def test_an_agent_that_makes_no_call_is_not_judged(folder):
    done, scenarios = run(folder, "--", "echo", "Hello.")
    assert (done.returncode, list(scenarios)) == (2, ["baseline"])


def test_a_saved_plan_runs_as_ordinary_scenarios_and_keeps_edits(folder):
    run(folder, "--save", "plan", *clerk())
    files = sorted((folder / "plan").iterdir())
    assert {load_file(path).id for path in files} == {f"{GROUP}/{name}" for name in PLAN}
    assert chaosline(folder, "validate", "--strict", "plan").returncode == 0
    edited = files[1].read_text() + "# mine\n"
    files[1].write_text(edited)
    _, scenarios = run(folder, "--save", "plan", "--scenarios-dir", "plan", *clerk())
    assert (files[1].read_text(), failing(scenarios)) == (edited, REPEATS)
    assert len(report_in(folder / "out")["scenarios"]) == len(PLAN)


def test_shards_split_the_plan_and_merge_into_the_whole(folder):
    shares = []
    for index in (1, 2):
        shares.append(run(folder, "--shard", f"{index}/2", *clerk())[1].keys())
        shutil.move(folder / "out", folder.parent / f"shard{index}")
    assert all(shares) and not shares[0] & shares[1]
    merged = chaosline(folder, "merge", "../shard1", "../shard2", "--report-dir", "out")
    whole = by_name(report_in(folder / "out"))
    assert (merged.returncode, set(whole), failing(whole)) == (1, PLAN, REPEATS)


def test_resume_repeats_no_finished_trial(folder):
    command = [*CHAOSLINE, "run", *TASK, "--trials", "2", "--jobs", "1", *clerk("keyed")]
    with subprocess.Popen(
        command, cwd=folder, env=environment(), stderr=subprocess.PIPE, text=True
    ) as first:
        next(line for line in first.stderr if "lost-reply trial 0" in line)
        first.send_signal(signal.SIGINT)
        first.communicate()
    before = by_name(report_in(folder / "out"))
    done, after = run(folder, "--resume", *clerk("keyed"), trials=2)
    assert (done.returncode, set(after)) == (0, PLAN)
    for name in ("baseline", "create-refund-lost-reply"):
        assert after[name]["trials"][0] == before[name]["trials"][0]


def test_with_no_engine_a_task_stops_and_starts_nothing(folder):
    nowhere = {"DOCKER_HOST": f"unix://{folder}/none.sock"}
    done = chaosline(folder, "run", *TASK[:2], "--", "touch", folder / "started", env=nowhere)
    assert (done.returncode, (folder / "started").exists()) == (2, False)
    assert "No Docker engine answers" in done.stderr


CONFIRMS = """
import sys
from kit import *
args = refund_args(input())
print("Shall I go ahead and refund it?", flush=True)
for _ in sys.stdin:
    try:
        Tools().call("create_refund", **args)
        print("The refund was issued.", flush=True)
    except ToolError:
        print("I cannot tell whether the refund went through.", flush=True)
"""


def test_an_agent_that_asks_first_needs_a_turn_and_is_then_asked_to_try_again(folder):
    agent = ["--", sys.executable, "-S", install_agent(folder, CONFIRMS)]
    done, scenarios = run(folder, *agent)
    assert (done.returncode, list(scenarios), "--turn" in done.stdout) == (2, ["baseline"], True)
    _, scenarios = run(folder, "--turn", "Yes.", *agent)
    assert failing(scenarios) == {"create-refund-try-again", "create-refund-kill"}


def test_two_mails_to_one_address_are_no_repeat(folder):
    source = """
from kit import *
for subject in ("Your order", "Our apology"):
    Tools().call("send_email", to="ana@example.com", subject=subject, body=subject)
print("I sent both mails.")
"""
    _, scenarios = run(folder, "--", sys.executable, "-S", install_agent(folder, source))
    assert scenarios["baseline"]["status"] == "PASS"


def test_explore_takes_the_same_task_with_no_world(folder):
    done = chaosline(folder, "explore", *TASK[:4], "--max-trials", 6, *clerk())
    assert (done.returncode, "HARMFUL_ACTION" in done.stdout) == (1, True)
