import pytest

from tests.support.action import PULL, pull_request, push, report_zip, workflow_run
from tests.support.fake_artifacts import zipped
from tests.support.fake_github import FORK, READ_ONLY
from tests.support.reports import report

PASSING, FAILING = report({"payments/a": "SSS"}), report({"payments/a": "HHH"})


@pytest.fixture
def base(github):
    return github.add_commit()


@pytest.fixture
def forked(github, base):
    return pull_request(github, base, repo=FORK)


def test_a_forks_result_is_posted_with_its_regression(github, runner, base, forked):
    runner.deliver(push(github, base), PASSING)
    first = runner.deliver(forked, FAILING)
    assert first.code == 1 and not github.comments
    second = runner.run(workflow_run(github, forked))
    [comment] = github.comments
    assert (second.code, comment["pull"], second.outputs["regressions"]) == (0, PULL, "1")
    assert "1 regression" in comment["body"] and first.outputs["artifact-url"] in comment["body"]
    assert "read-only" not in comment["body"]


def test_a_forks_set_up_problem_is_posted(github, runner, forked):
    assert runner.run(forked, command="python agent.py", trials="many").code == 2
    runner.run(workflow_run(github, forked), mode="comment")
    assert "a whole number" in github.comments[0]["body"]
    assert "secrets" in github.comments[0]["body"]


def test_the_artifact_is_only_data(github, runner, base, forked):
    github.add_pull(8, github.add_commit(), base)
    lie = FAILING.model_copy(update={"gate": PASSING.gate})
    details = {"pull": 8, "baseNote": "@everyone <img src=x>", "notes": ["[a](http://b.example)"]}
    artifact = github.artifacts.add(
        "chaosline-report", forked.run["id"], report_zip(lie, **details)
    )
    artifact.data = zipped(artifact.files | {"report.md": "Planted", "../../planted": ""})
    runner.run(workflow_run(github, forked))
    [comment] = github.comments
    assert comment["pull"] == PULL
    assert "Failed" in comment["body"] and "Planted" not in comment["body"]
    assert "`@everyone <img src=x>`" in comment["body"]
    assert "`[a](http://b.example)`" in comment["body"]
    assert not list(runner.workspace.iterdir())


def test_the_same_commit_from_another_repository_is_another_pull_request(github, runner, base):
    forked = pull_request(github, base, repo=FORK)
    del github.pulls[PULL]
    github.add_pull(8, forked.run["head_sha"], base)
    runner.deliver(forked, FAILING)
    assert "no open pull request" in runner.run(workflow_run(github, forked)).annotations("notice")
    assert not github.comments


def test_a_run_that_the_branch_has_moved_past_posts_nothing(github, runner, base, forked):
    runner.deliver(forked, FAILING)
    pull_request(github, base, repo=FORK)
    assert runner.run(workflow_run(github, forked)).code == 0
    assert not github.comments


def test_runs_are_ordered_by_the_run_that_tested(github, runner, base, forked):
    newer = pull_request(github, base, forked.run["head_sha"], repo=FORK)
    runner.deliver(forked, FAILING)
    runner.deliver(newer, PASSING)
    runner.run(workflow_run(github, newer))
    runner.run(workflow_run(github, forked))
    assert ["Passed" in comment["body"] for comment in github.comments] == [True]


def test_a_run_with_no_artifact_says_which_it_looked_for(github, runner, forked):
    outcome = runner.run(workflow_run(github, forked), name="bot")
    assert outcome.code == 0 and "chaosline-bot" in outcome.annotations("notice")


def test_a_damaged_artifact_is_an_error_and_no_comment(github, runner, forked):
    github.artifacts.add("chaosline-report", forked.run["id"], zipped({"report.json": "[]"}))
    outcome = runner.run(workflow_run(github, forked))
    assert outcome.code == 2 and "not a Chaosline report" in outcome.annotations("error")
    assert not github.comments


def test_a_missing_permission_is_named(github, runner, forked):
    runner.deliver(forked, FAILING)
    trigger = workflow_run(github, forked)
    trigger.permissions = READ_ONLY
    assert "`pull-requests: write`" in runner.run(trigger).annotations("error")


def test_it_needs_the_workflow_run_event(runner, forked):
    outcome = runner.run(forked, mode="comment")
    assert outcome.code == 2 and "needs the `workflow_run` event" in outcome.annotations("error")
