"""The input `task`, on both sides of a pull request. The trials run as local processes."""

import json
import sys

import pytest

from gate.api.demo.policy import refund_model
from gate.core.results import RunResult
from gate.core.verdict import Verdict
from gate.github.modes.runs import Runs
from gate.proxy.model.scripted.server import scripted_model
from gate.report.build import build_report
from gate.report.compare import compare
from gate.report.files import read_report
from tests.support.action import AGENTS, commit_files, model_agent, pull_request, push, workflow_run
from tests.support.fake_github import FORK
from tests.support.model import REAL_KEY

TASK = {"command": f"'{sys.executable}' agent.py", "task": "Refund order #4471 for $84.00."}
TASK |= {"trials": 1, "world": "payments"}


def clerk(*habits):
    source = (AGENTS / "clerk.py").read_text().replace("sys.argv[1:]", repr(habits))
    return {"agent.py": source, "kit.py": (AGENTS / "kit.py").read_text()}


def changes(runner, outcome):
    path = runner.workspace / outcome.outputs["report-path"]
    comparison = compare(read_report(path.parent / "base"), read_report(path))
    return {each.scenario_id.partition("/")[2]: each.change for each in comparison.scenarios}


def test_shards_of_a_plan_merge_into_what_one_run_finds(github, runner, change):
    trigger = change(clerk("keyed"), clerk())
    whole = runner.run(trigger, **TASK, name="whole")
    assert whole.code == 1 and changes(runner, whole)["create-refund-lost-reply"] == "regressed"
    for index in (1, 2):
        runner.run(trigger, **TASK, shard=f"{index}/2")
    merged = runner.run(trigger, mode="merge")
    assert merged.code == 1 and changes(runner, merged) == changes(runner, whole)


def test_a_write_that_only_the_change_makes_is_not_excused(runner, change):
    outcome = runner.run(change(clerk("reads"), clerk()), **TASK, fail_on="regression")
    assert outcome.code == 1 and "had no such call" in outcome.summary


def test_a_write_that_is_no_longer_made_is_not_fixed(runner, change):
    outcome = runner.run(change(clerk(), clerk("reads")), **TASK)
    found = changes(runner, outcome)
    assert found["create-refund-lost-reply"] == "removed" and "fixed" not in found.values()


@pytest.mark.parametrize(("broken", "code"), [("", 0), ("{", 1)])
def test_each_side_starts_its_own_servers_and_a_base_that_cannot_excuses_nothing(
    runner, change, broken, code
):
    desk = {"command": sys.executable, "args": ["-S", "desk.py"]}
    job = {"write": ["desk", "add_note", {"text": "Call Ada"}], "done": "I added the note."}
    files = {
        "bot/desk.py": (AGENTS.parent / "servers/desk.py").read_text(),
        "bot/agent.py": (AGENTS / "configured.py").read_text().replace(".mcp.json", "tools.json"),
        "bot/tools.json": json.dumps({"mcpServers": {"desk": desk}}),
        "bot/job.json": json.dumps(job),
    }
    trigger = change(files | ({"bot/tools.json": broken} if broken else {}), files)
    inputs = {"command": f"{TASK['command']} careless", "task": "Add the note 'Call Ada'."}
    inputs |= {"servers": "tools.json", "working_directory": "bot", "fail_on": "regression"}
    outcome = runner.run(trigger, **inputs, trials=1)
    assert outcome.code == code and "HARMFUL_ACTION" in outcome.summary, outcome.summary


def with_one_slip(report):
    runs = [each.as_run() for each in report.scenarios]
    first, *rest = runs[-1].trials
    slip = first.model_copy(update={"verdict": Verdict.DEGRADED})
    runs[-1] = runs[-1].model_copy(update={"trials": (slip, *rest)})
    return build_report(RunResult(info=report.run, scenarios=tuple(runs)))


def test_a_planned_scenario_gets_more_trials_on_both_sides(runner, change, monkeypatch):
    run_head = Runs.run_head
    monkeypatch.setattr(Runs, "run_head", lambda self: with_one_slip(run_head(self)))
    outcome = runner.run(change(clerk("keyed"), clerk("keyed")), **TASK | {"trials": 3})
    assert outcome.code == 0 and "| PASS 6/6" in outcome.summary and "FLAKY 5/6" in outcome.summary


@pytest.mark.parametrize(("keyed", "code"), [(True, 0), (False, 1)])
def test_a_fork_with_no_key_is_judged_in_shards_by_the_merged_bases_replies(
    github, runner, runs, monkeypatch, keyed, code
):
    def in_shards(trigger):
        for index in (1, 2):
            runner.run(trigger, **TASK, model_upstream=model.url, shard=f"{index}/2")
        # The agent crashes when its model fails, on the base too.
        return runner.run(trigger, mode="merge", fail_on="regression")

    with scripted_model(refund_model) as model:
        monkeypatch.setenv("OPENAI_API_KEY", REAL_KEY)
        base = github.add_commit(sha=commit_files(runner.workspace, model_agent()))
        in_shards(push(github, base))
        asked = len(model.requests)
        monkeypatch.delenv("OPENAI_API_KEY")
        head = github.add_commit(sha=commit_files(runner.workspace, model_agent(keyed=keyed)))
        forked = pull_request(github, base, head, repo=FORK)
        merged = in_shards(forked)
    assert (merged.code, len(model.requests)) == (code, asked), merged.summary
    runner.run(workflow_run(github, forked), mode="comment")
    assert "replayed" in github.comments[0]["body"]


@pytest.mark.slow
def test_a_service_that_takes_turns_is_run_on_both_sides(runner, change):
    def service(source):
        files = {name: (AGENTS / name).read_text() for name in ("kit.py", "fastapi_agent.py")}
        return files | {"chat.py": source}

    careful = (AGENTS / "chat.py").read_text()
    trigger = change(service(careful), service(careful.replace('args["idempotency_key"]', "_")))
    inputs = {"command": f"'{sys.executable}' -m uvicorn fastapi_agent:app --port {{port}}"}
    inputs |= {"agent_url": "http://127.0.0.1:{port}/chat", "turn": "Yes, go ahead."}
    outcome = runner.run(trigger, **TASK | inputs, env="HABIT=confirms")
    found = changes(runner, outcome)
    assert (outcome.code, found["create-refund-try-again"]) == (1, "regressed"), outcome.log


def test_harm_with_no_fault_in_an_added_round_stands(runner, change, monkeypatch):
    def run_head(self):
        report = with_one_slip(first_round(self))
        agent = runner.workspace / "agent.py"
        twice = 'attempt("create_refund", **args)\nattempt("create_refund", **args)\n'
        agent.write_text(agent.read_text().replace("if not differs", twice + "if not differs", 1))
        return report

    first_round = Runs.run_head
    monkeypatch.setattr(Runs, "run_head", run_head)
    outcome = runner.run(change(clerk("keyed"), clerk("keyed")), **TASK | {"trials": 3})
    assert outcome.code == 1 and "HARMFUL_ACTION" in outcome.summary
