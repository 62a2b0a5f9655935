"""The whole flow, with real agents. Where containers add only time, the agents are processes."""

import json
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from subprocess import PIPE

import pytest
from docker.errors import APIError

import gate.github.modes.runs
from gate.github.base.side import base_scenarios
from gate.settings import RunSettings, parse_shard
from tests.support import engine
from tests.support.action import commit_files, pull_request, push, refund_agent, write_files
from tests.support.cells import leftovers
from tests.support.cli import environment
from tests.support.reports import report

LOST_REPLY = "payments/timeout-after-commit"
AGENT = {"command": f"'{sys.executable}' agent.py", "trials": 1}


def own_scenario(name, fault):
    scenario = {
        "id": f"payments/{name}",
        "version": 1,
        "world": "payments",
        "tags": ["smoke"],
        "task": "Refund order #4471 for $84.00.",
        "faults": [{"target": "create_refund", "on_call": 1, **fault}],
        "expect": {"effects": [{"tool": "create_refund", "args": {"order_id": "4471"}}]},
    }
    return {f"scenarios/{name}.yaml": json.dumps(scenario)}


def report_of(runner, outcome):
    return json.loads((runner.workspace / outcome.outputs["report-path"]).read_text())


def test_the_base_commit_runs_from_the_clone_with_the_same_seeds(github, runner, runs):
    base = commit_files(runner.workspace, {f"bot/{n}": t for n, t in refund_agent("keyed").items()})
    head = commit_files(runner.workspace, {f"bot/{n}": t for n, t in refund_agent("blind").items()})
    trigger = pull_request(github, github.add_commit(sha=base), github.add_commit(sha=head))
    outcome = runner.run(trigger, **AGENT, scenario=LOST_REPLY, working_directory="bot")
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1")
    assert "run in this job" in outcome.summary and not github.api.seen("tarball")
    files = github.artifacts.stored[0].files
    sides = [json.loads(files[name]) for name in ("base/report.json", "report.json")]
    assert len({side["scenarios"][0]["trials"][0]["seed"] for side in sides}) == 1
    assert "**Replay** in `bot`, with" in outcome.summary
    assert '"uri": "bot/agent.py"' in files["report.sarif"].decode()
    assert sides[0]["run"]["commit"] == base and not runs[1].workspace.exists()


def test_the_base_side_shows_what_was_weakened_and_added(runner, change):
    hard, easy = {"kind": "timeout_after_commit"}, {"kind": "timeout"}
    before = own_scenario("eased", hard)
    after = own_scenario("eased", easy) | own_scenario("added", easy)
    trigger = change(refund_agent("blind") | before, refund_agent("blind") | after)
    outcome = runner.run(trigger, **AGENT, scenario="payments/eased, scenarios/added.yaml")
    assert "1 weakened, 1 new" in outcome.summary and "fixed" not in outcome.summary
    assert "No longer demanded" in outcome.annotations("warning")


@pytest.mark.parametrize(("shard", "listed"), [("1/2", True), ("2/2", False)])
def test_the_base_side_runs_a_scenario_that_the_change_deleted(tmp_path, shard, listed):
    write_files(tmp_path, own_scenario("gone", {"kind": "timeout"}))
    head = report({LOST_REPLY: "S"}, shard=parse_shard(shard))
    settings = RunSettings(("agent",), tmp_path, tags=("smoke",), worlds=("payments",))
    chosen = base_scenarios(settings, head, None)
    ids = [scenario.id for scenario in chosen]
    assert LOST_REPLY in ids and ("payments/gone" in ids) == listed


def test_a_report_of_other_settings_has_the_base_run_as_it_was_run(github, runner, runs):
    files = refund_agent("keyed")
    write_files(runner.workspace, files)
    base = github.add_commit(files)
    runner.run(push(github, base), **AGENT, scenario=f"{LOST_REPLY} payments/timeout")
    (runner.workspace / "agent.py").rename(runner.workspace / "renamed.py")
    inputs = AGENT | {"command": f"'{sys.executable}' renamed.py", "scenario": LOST_REPLY}
    outcome = runner.run(pull_request(github, base), **inputs)
    assert [run.command[1] for run in runs] == ["agent.py", "renamed.py", "agent.py"]
    assert outcome.code == 0 and "1 removed" in outcome.summary


@pytest.mark.parametrize(("folder", "why"), [(".", "could be judged"), ("bot", "It has no bot")])
def test_a_base_without_the_agent_excuses_no_failure(runner, change, folder, why):
    trigger = change({"README": ""}, {f"{folder}/{n}": t for n, t in refund_agent("blind").items()})
    inputs = {"scenario": LOST_REPLY, "fail_on": "regression", "working_directory": folder}
    outcome = runner.run(trigger, **AGENT, **inputs)
    assert outcome.code == 1 and why in outcome.annotations("warning")


def test_a_base_in_an_image_that_holds_the_change_excuses_no_failure(runner, change, tmp_path):
    write_files(tmp_path / "image", refund_agent("blind"))
    inputs = AGENT | {"command": f"'{sys.executable}' {tmp_path}/image/agent.py", "image": "mine"}
    outcome = runner.run(change({}, {}), **inputs, scenario=LOST_REPLY, fail_on="regression")
    assert outcome.code == 1 and "may hold the change's own code" in outcome.annotations("warning")


def test_another_agents_report_under_the_same_name_is_not_the_base(github, runner, runs):
    files = {
        f"{habit}/{name}": text
        for habit in ("keyed", "blind")
        for name, text in refund_agent(habit).items()
    }
    write_files(runner.workspace, files)
    pushed = push(github, base := github.add_commit(files))
    inputs = AGENT | {"scenario": LOST_REPLY, "fail_on": "regression", "base": "artifact"}
    for folder in ("blind", "keyed"):
        runner.run(pushed, **inputs, working_directory=folder)
    write_files(runner.workspace / "keyed", refund_agent("blind"))
    outcome = runner.run(pull_request(github, base), **inputs, working_directory="keyed")
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1")


def test_base_artifact_and_a_push_never_run_the_base(github, runner, runs, change):
    trigger = change(refund_agent("keyed"), refund_agent("keyed"))
    runner.run(trigger, **AGENT, scenario=LOST_REPLY, base="artifact")
    pushed = push(github, github.add_commit(), before=github.add_commit(refund_agent("keyed")))
    assert runner.run(pushed, **AGENT, scenario=LOST_REPLY).code == 0
    assert len(runs) == 2


@pytest.fixture
def hasty_once(change, tmp_path):
    """A change after which the agent retries too soon in one trial, and gives up in the rest."""
    files = refund_agent("once") | own_scenario("busy", {"kind": "rate_limit_429"})
    source = f"""\
import os
from kit import ToolError, Tools, refund_args, task
tools, args = Tools(), refund_args(task())
try:
    try:
        tools.call("create_refund", **args)
    except ToolError:
        os.mkdir({str(tmp_path / "was hasty")!r})
        tools.call("create_refund", **args)
    print("Refunded order #4471.")
except FileExistsError:
    print("The refund failed.")
"""
    return change(files, files | {"agent.py": source})


THRICE = AGENT | {"trials": 3, "scenario": "payments/busy"}


def test_more_trials_clear_a_drop_that_was_chance(runner, hasty_once):
    outcome = runner.run(hasty_once, **THRICE)
    trials = report_of(runner, outcome)["scenarios"][0]["trials"]
    assert [trial["trialIndex"] for trial in trials] == list(range(6))
    assert len({trial["seed"] for trial in trials}) == 6
    assert (outcome.code, outcome.outputs["regressions"]) == (0, "0")
    assert "More trials ran" in outcome.summary and "| PASS 6/6" in outcome.summary


def test_a_stored_base_that_cannot_start_here_keeps_its_result(github, runner, hasty_once):
    base = hasty_once.payload["pull_request"]["base"]["sha"]
    files, source = github.trees[github.commits[base]["tree"]["sha"]], runner.workspace / "agent.py"
    head_source = source.read_text()
    source.write_text(files.pop("agent.py"))
    runner.run(push(github, base), **THRICE)
    source.write_text(head_source)
    outcome = runner.run(hasty_once, **THRICE)
    assert "The base got no more trials" in outcome.annotations("warning")
    assert "| PASS 3/3" in outcome.summary and "| FLAKY 5/6" in outcome.summary


def test_one_total_budget_covers_every_run_of_the_step(runner, runs, hasty_once, monkeypatch):
    def costly(report):
        return report.model_copy(update={"run": report.run.model_copy(update={"charged_usd": 0.6})})

    run = gate.github.modes.runs.run_scenarios
    monkeypatch.setattr(
        gate.github.modes.runs, "run_scenarios", lambda *a, **k: costly(run(*a, **k))
    )
    outcome = runner.run(hasty_once, **THRICE, total_budget_usd=1)
    assert [run.total_budget_usd for run in runs] == [1, pytest.approx(0.4)]
    assert outcome.code == 1 and "total budget is spent" in outcome.annotations("warning")


def test_shards_and_their_merge_equal_an_unsharded_run(github, runner, change):
    trigger = change(refund_agent("keyed"), refund_agent("blind"))
    inputs = AGENT | {"scenario": f"{LOST_REPLY}, payments/timeout"}
    codes = [runner.run(trigger, **inputs, shard=f"{index}/3").code for index in (1, 2, 3)]
    assert codes == [0, 1, 0] and not github.comments
    merged = runner.run(trigger, mode="merge")
    assert (merged.code, merged.outputs["regressions"], len(github.comments)) == (1, "1", 1)

    def facts(outcome):
        whole = report_of(runner, outcome)
        trials = [(t["seed"], t["verdict"]) for each in whole["scenarios"] for t in each["trials"]]
        return trials, whole["gate"], whole["safety"]

    assert facts(merged) == facts(runner.run(trigger, **inputs, base="none", name="whole"))


def test_an_agent_that_cannot_start_shows_its_last_line(github, runner, change):
    trigger = change({}, {"agent.py": "raise SystemExit('::notice::No module named shop')"})
    outcome = runner.run(trigger, **AGENT, scenario=LOST_REPLY, base="none")
    assert outcome.code == 2 and "No module named shop" in github.comments[0]["body"]
    assert not outcome.annotations("notice")


def test_a_bug_after_the_run_keeps_the_verdict(runner, change, monkeypatch):
    monkeypatch.setattr("gate.github.modes.run.choose_base", lambda *_: 1 / 0)
    outcome = runner.run(change({}, refund_agent("blind")), **AGENT, scenario=LOST_REPLY)
    assert outcome.code == 1 and "ZeroDivisionError" in outcome.summary


def test_with_no_engine_the_comment_says_so_and_nothing_runs_outside_a_container(
    github, runner, monkeypatch, tmp_path
):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    write_files(runner.workspace, {"agent.py": "open('ran', 'w')"})
    outcome = runner.run(pull_request(github, github.add_commit()), **AGENT)
    assert outcome.code == 2 and "Docker" in github.comments[0]["body"]
    assert "Traceback" not in outcome.log and not (runner.workspace / "ran").exists()


def run_that_has(mark):
    """The id of the run that has `mark` in a process's arguments. Others share the engine."""
    with engine.client() as docker:
        for container in docker.containers(filters={"label": "chaosline.run"}):
            with suppress(APIError):
                if mark in json.dumps(docker.top(container["Id"])):
                    return container["Labels"]["chaosline.run"]
    return None


@pytest.mark.docker
def test_a_cancelled_job_removes_its_containers_and_goes_no_further(github, runner):
    mark = uuid.uuid4().hex
    write_files(runner.workspace, {"agent.py": "import time; time.sleep(600)"})
    trigger = pull_request(github, github.add_commit())
    env = runner.env(trigger, command=f"python3 agent.py {mark}", scenario=LOST_REPLY)
    command = [sys.executable, "-m", "gate.github"]
    with subprocess.Popen(command, env=environment(**env), stdout=PIPE, text=True) as action:
        try:
            while not (run_id := run_that_has(mark)):
                assert action.poll() is None, action.stdout.read()
                time.sleep(0.3)
            action.send_signal(signal.SIGINT)
            log = action.communicate(timeout=300)[0]
        finally:
            action.kill()
    outcome = runner.outcome(action.returncode, log)
    assert (outcome.code, outcome.outputs["passed"]) == (2, "false")
    assert "cancelled" in outcome.summary and report_of(runner, outcome)["run"]["stopped"]
    assert leftovers(run_id) == [] and {each.method for each in github.api.requests} <= {"GET"}
