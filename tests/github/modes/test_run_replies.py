import json
import sys

import pytest

from gate.api.demo.policy import refund_model
from gate.proxy.model.providers.variables import CREDENTIAL_VARIABLES
from gate.proxy.model.scripted.server import scripted_model
from tests.support.action import commit_files, model_agent, pull_request, push
from tests.support.fake_github import FORK, REPO
from tests.support.model import REAL_KEY

pytestmark = pytest.mark.usefixtures("runs")

INPUTS = {
    "command": f"'{sys.executable}' agent.py",
    "scenario": "payments/timeout-after-commit",
    "trials": 1,
}


@pytest.fixture
def model(monkeypatch):
    for name in CREDENTIAL_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with scripted_model(refund_model) as running:
        yield running


@pytest.mark.parametrize(
    ("base_key", "head_key", "repo", "replayed"),
    [(REAL_KEY, "", FORK, True), (REAL_KEY, REAL_KEY, REPO, False), ("", "", REPO, False)],
    ids=["no key", "a key", "a model that needs none"],
)
def test_only_a_job_that_lacks_the_bases_key_gets_its_replies(
    github, runner, model, monkeypatch, base_key, head_key, repo, replayed
):
    monkeypatch.setenv("OPENAI_API_KEY", base_key)
    base = github.add_commit(sha=commit_files(runner.workspace, model_agent()))
    assert runner.run(push(github, base), **INPUTS, model_upstream=model.url).code == 0
    asked = len(model.requests)

    monkeypatch.setenv("OPENAI_API_KEY", head_key)
    head = github.add_commit(sha=commit_files(runner.workspace, model_agent(keyed=False)))
    trigger = pull_request(github, base, head, repo=repo)
    outcome = runner.run(trigger, **INPUTS, model_upstream=model.url)
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1"), outcome.log
    assert (len(model.requests) == asked, "replayed" in outcome.summary) == (replayed, replayed)
    report = json.loads((runner.workspace / outcome.outputs["report-path"]).read_text())
    assert "replies" not in report["run"]["settings"]


def test_a_model_with_no_price_leaves_less_of_the_budget_for_the_base(github, runner):
    files = {name: text.replace("gpt-4o", "house") for name, text in model_agent().items()}
    base = github.add_commit(sha=commit_files(runner.workspace, files))
    with scripted_model(refund_model) as model:
        inputs = {**INPUTS, "model_upstream": model.url}
        alone = runner.run(pull_request(github, base), **inputs, base="none")
        asked = len(model.requests)
        report = json.loads((runner.workspace / alone.outputs["report-path"]).read_text())
        total = report["run"]["chargedUsd"] * 1.01
        runner.run(pull_request(github, base), **inputs, base="run", total_budget_usd=total)
    assert len(model.requests) == 2 * asked + 1
