"""The real action.yml and Dockerfile, on a real engine."""

import json

import pytest

from gate.api.demo.policy import refund_model
from gate.proxy.model.scripted.server import scripted_model
from tests.support.act import Act, build_image
from tests.support.action import (
    commit_files,
    model_agent,
    pull_request,
    push,
    refund_agent,
    workflow_run,
)
from tests.support.engine import base_image
from tests.support.fake_github import FORK
from tests.support.model import REAL_KEY

pytestmark = pytest.mark.act

SCENARIO = "payments/timeout-after-commit"
INPUTS = {"command": "python3 agent.py", "scenario": SCENARIO}


@pytest.fixture(scope="module")
def image():
    build_image()


@pytest.fixture
def act(image, github, tmp_path):
    return Act(github, tmp_path)


def test_a_regression_is_named_against_the_pushs_report_in_one_comment(github, act):
    base = github.add_commit(sha=commit_files(act.workspace, refund_agent("keyed")))
    pushed = act.run(push(github, base), **INPUTS)
    assert pushed.succeeded and pushed.outputs["passed"] == "true", pushed.log
    [artifact] = github.artifacts.stored
    report = json.loads(artifact.files["report.json"])
    assert (report["run"]["isolation"], report["scenarios"][0]["passed"]) == ("docker", 3)
    assert {"report.html", "badge.svg"} <= set(artifact.files)

    head = commit_files(act.workspace, refund_agent("blind"))
    failed = act.run(pull_request(github, base, github.add_commit(sha=head)), **INPUTS)
    assert not failed.succeeded and failed.outputs["regressions"] == "1", failed.log
    [first] = [dict(comment) for comment in github.comments]
    text = first["body"].replace("`", "")
    assert "1 regression" in text and SCENARIO in text and "HARMFUL_ACTION" in text
    assert f"the report of the base commit {base[:7]}" in text
    assert "repro/payments_timeout-after-commit/trial_0.json" in github.artifacts.stored[1].files

    head = commit_files(act.workspace, refund_agent("keyed"))
    mended = act.run(pull_request(github, base, github.add_commit(sha=head)), **INPUTS)
    assert mended.succeeded, mended.log
    [second] = github.comments
    assert second["id"] == first["id"] and "Passed" in second["body"]


def test_a_fork_runs_the_base_commit_and_a_second_workflow_comments(github, act):
    base = github.add_commit(refund_agent("keyed"))
    head = github.add_commit(sha=commit_files(act.workspace, refund_agent("blind")))
    forked = pull_request(github, base, head, repo=FORK)
    tested = act.run(forked, **INPUTS)
    assert not tested.succeeded and tested.outputs["regressions"] == "1", tested.log
    assert github.api.seen(f"tarball/{base}") and not github.comments

    posted = act.run(workflow_run(github, forked), mode="comment")
    assert posted.succeeded, posted.log
    [comment] = github.comments
    assert "1 regression" in comment["body"] and "run in this job" in comment["body"]


def test_a_pull_request_with_no_key_is_judged_on_the_bases_replies(github, act):
    with scripted_model(refund_model, key=REAL_KEY) as model:
        inputs = {**INPUTS, "model_upstream": model.url}
        base = github.add_commit(sha=commit_files(act.workspace, model_agent()))
        pushed = act.run(push(github, base), {"OPENAI_API_KEY": REAL_KEY}, **inputs)
        assert pushed.succeeded, pushed.log
        asked = len(model.requests)

        head = github.add_commit(sha=commit_files(act.workspace, model_agent(keyed=False)))
        failed = act.run(pull_request(github, base, head), {"OPENAI_API_KEY": ""}, **inputs)
    assert not failed.succeeded and failed.outputs["regressions"] == "1", failed.log
    [comment] = github.comments
    assert "HARMFUL_ACTION" in comment["body"] and "3 of 3 trials replayed" in comment["body"]
    report = json.loads(github.artifacts.stored[1].files["report.json"])
    assert (len(model.requests), report["cost"]["totalUsd"]) == (asked, 0)


@pytest.mark.slow
def test_a_dockerfile_that_needs_buildkit_builds_without_an_earlier_steps_credentials(github, act):
    lines = (
        f"FROM {base_image()}",
        "WORKDIR /app",
        "COPY --chmod=755 . .",
        "RUN --mount=type=cache,target=/cache test ! -e gha-creds-1.json",
    )
    files = {**refund_agent("keyed"), "agent.Dockerfile": "\n".join(lines)}
    base = github.add_commit(sha=commit_files(act.workspace, files))
    (act.workspace / "gha-creds-1.json").write_text("{}")
    pushed = act.run(push(github, base), dockerfile="agent.Dockerfile", **INPUTS)
    assert pushed.succeeded, pushed.log
