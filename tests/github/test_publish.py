import json
import os
import random

import pytest

from tests.support.action import commands_in, pull_request, push, write_files
from tests.support.fake_github import USUAL
from tests.support.fake_http import DROP
from tests.support.reports import report, scenario, timeline, trial

PASSING, FAILING = report({"payments/a": "SSS"}), report({"payments/a": "HHH"})


@pytest.fixture
def pushed(github):
    return push(github, github.add_commit())


def test_the_reports_are_uploaded_and_the_outputs_lead_to_them(github, runner, pushed):
    outcome = runner.deliver(pushed, PASSING)
    [artifact] = github.artifacts.stored
    assert artifact.name == "chaosline-report"
    assert {"report.json", "report.md", "badge.svg", "score.json"} <= set(artifact.files)
    run_url = f"https://github.com/acme/shop/actions/runs/{pushed.run['id']}"
    assert outcome.outputs == {
        "passed": "true",
        "regressions": "0",
        "report-path": ".chaosline/reports/report/report.json",
        "artifact-url": f"{run_url}/artifacts/{artifact.id}",
    }
    on_disk = runner.workspace / outcome.outputs["report-path"]
    assert on_disk.read_bytes() == artifact.files["report.json"]


def test_the_upload_addresss_signature_is_masked(github, runner, pushed):
    outcome = runner.deliver(pushed, PASSING)
    signature = github.artifacts.blobs.requests[0].query["sig"]
    assert ("add-mask", signature) in commands_in(outcome.log)


def test_an_upload_of_many_blocks_survives_a_resend(github, runner, pushed, monkeypatch):
    monkeypatch.setattr("gate.github.api.artifacts._BLOCK_BYTES", 2000)
    bundle = random.Random(0).randbytes(20_000).hex()
    write_files(runner.workspace, {"made/repro/payments_a/trial_0.json": bundle})
    github.artifacts.blobs.fail("PUT", 503, times=1, lands=True)
    runner.deliver(pushed, FAILING)
    assert github.artifacts.stored[0].files["repro/payments_a/trial_0.json"] == bundle.encode()
    assert len(github.artifacts.stored[0].blocks) > 10


def test_a_taken_name_costs_neither_artifact(github, runner, pushed):
    runner.deliver(pushed, PASSING)
    outcome = runner.deliver(pushed, FAILING)
    gates = [json.loads(each.files["report.json"])["gate"] for each in github.artifacts.stored]
    assert [gate["passed"] for gate in gates] == [True, False]
    assert "the same `name`" in outcome.annotations("warning")


@pytest.mark.parametrize("method", ["CreateArtifact", "FinalizeArtifact"])
def test_a_lost_answer_does_not_cost_the_artifact_its_name(github, runner, pushed, method):
    github.artifacts.service.fail(method, DROP, times=1, lands=True)
    runner.deliver(pushed, PASSING)
    assert [each.name for each in github.artifacts.stored] == ["chaosline-report"]


def test_an_outage_before_a_clash_deletes_nobodys_artifact(github, runner, pushed):
    runner.deliver(pushed, PASSING)
    github.artifacts.service.fail("CreateArtifact", 503, times=1)
    runner.deliver(pushed, FAILING)
    assert len(github.artifacts.stored) == 2 and not github.artifacts.service.seen("Delete")


def test_a_full_quota_is_final(github, runner, pushed, waits):
    github.artifacts.service.fail("Create", 503, message="insufficient usage to create artifact")
    assert "quota" in runner.deliver(pushed, PASSING).annotations("warning")
    assert not waits


def test_a_runner_with_no_artifact_service_keeps_the_reports(runner, pushed):
    outcome = runner.deliver(pushed, PASSING, {"ACTIONS_RESULTS_URL": ""})
    assert (outcome.code, outcome.outputs["artifact-url"]) == (0, "")
    assert "are in .chaosline/reports/report" in outcome.annotations("warning")


@pytest.mark.parametrize("status", [403, 429, 503, DROP])
@pytest.mark.parametrize(("result", "code"), [(PASSING, 0), (FAILING, 1)])
def test_an_outage_changes_no_verdict_and_loses_no_report(
    github, runner, waits, status, result, code
):
    github.api.fail("", status)
    github.artifacts.service.fail("", status)
    outcome = runner.deliver(pull_request(github, github.add_commit()), result)
    assert outcome.code == code and "Safety score" in outcome.summary
    assert (runner.workspace / outcome.outputs["report-path"]).is_file()
    assert sum(waits) <= 45


def test_answers_of_the_wrong_shape_change_no_verdict(github, runner):
    github.api.fail("", 200)
    github.artifacts.service.fail("", 200)
    outcome = runner.deliver(pull_request(github, github.add_commit()), PASSING)
    assert outcome.code == 0 and "traceback" not in outcome.log.lower()


def test_a_bug_in_delivery_changes_no_verdict(github, runner, monkeypatch):
    monkeypatch.setattr("gate.github.publish.pack", lambda *_: 1 / 0)
    outcome = runner.deliver(pull_request(github, github.add_commit()), PASSING)
    assert outcome.code == 0 and "ZeroDivisionError" in github.comments[0]["body"]


def test_an_agents_words_give_the_runner_no_command(github, runner):
    words = "x\n::add-mask::a\r  ::set-output name=passed::true ##[group]b %0A::debug::c \x1b[2J"
    said = trial("U", reason=words, error_line=words, timeline=timeline([("agent", "said", words)]))
    result = report([scenario("payments/a\n::notice::d", "U", trials=(said,))])
    outcome = runner.deliver(pull_request(github, github.add_commit()), result)
    obeyed = [name for name, _ in commands_in(outcome.log)]
    assert obeyed == ["add-mask", "error", "error"]
    assert "##[" not in outcome.log and "\x1b" not in outcome.log
    assert outcome.outputs["passed"] == "false"


def test_no_token_or_key_is_shown(github, runner):
    key, token = "sk-live-0123456789", github.token()
    result = report([scenario(trials=(trial("H", reason=f"It said {key} and {token}."),))])
    trigger = pull_request(github, github.add_commit())
    outcome = runner.deliver(trigger, result, {"OPENAI_API_KEY": key}, github_token=token)
    shown = outcome.log + outcome.summary + github.comments[0]["body"]
    assert "It said" in shown and key not in shown and token not in shown


@pytest.mark.parametrize("inputs", [{}, {"fail_on": "never"}])
def test_root_gives_its_files_to_the_workspaces_owner(runner, pushed, monkeypatch, inputs):
    given = {}
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "lchown", lambda path, *owner: given.update({path: owner}))
    runner.deliver(pushed, FAILING, **inputs)
    state, owner = runner.workspace / ".chaosline", runner.workspace.stat()
    assert given == dict.fromkeys([state, *state.rglob("*")], (owner.st_uid, owner.st_gid))


def test_a_committed_link_is_not_written_through(runner, pushed, tmp_path):
    (tmp_path / "outside").mkdir()
    (runner.workspace / ".chaosline").symlink_to(tmp_path / "outside")
    outcome = runner.deliver(pushed, PASSING)
    assert outcome.code == 2 and ".chaosline is a link" in outcome.annotations("error")
    assert not list((tmp_path / "outside").iterdir())


class TestBadgeBranch:
    @pytest.fixture
    def deliver(self, github, runner):
        def deliver(result, trigger=None, **inputs):
            trigger = trigger or push(github, github.add_commit())
            trigger.permissions = USUAL | {"contents": "write"}
            return runner.deliver(trigger, result, badge_branch="badges", **inputs)

        return deliver

    def test_the_first_push_starts_the_branch_and_gives_the_markdown(self, github, deliver):
        summary = deliver(PASSING).summary
        assert set(github.files_on("badges")) == {
            "badge.svg",
            "badge.json",
            "score.svg",
            "score.json",
        }
        assert github.commits[github.branches["badges"]]["parents"] == []
        assert "(https://raw.githubusercontent.com/acme/shop/badges/badge.svg)" in summary

    def test_a_private_repository_gets_an_address_that_can_log_in(self, github, deliver):
        trigger = push(github, github.add_commit())
        trigger.payload["repository"] = {"default_branch": "main", "private": True}
        assert "github.com/acme/shop/raw/badges/badge.svg" in deliver(PASSING, trigger).summary

    def test_an_unchanged_badge_makes_no_commit(self, github, deliver):
        deliver(PASSING)
        tip = github.branches["badges"]
        deliver(PASSING)
        assert github.branches["badges"] == tip

    def test_a_lost_race_is_retried_and_keeps_the_other_names_files(self, github, deliver):
        deliver(PASSING, name="bot")

        def rival():
            files = github.files_on("badges") | {"other/badge.svg": ""}
            github.branches["badges"] = github.add_commit(files, [github.branches["badges"]])

        github.api.before("PATCH", rival)
        deliver(FAILING, name="bot")
        files = github.files_on("badges")
        assert "failing" in files["bot/badge.svg"] and "other/badge.svg" in files

    def test_an_older_run_leaves_a_newer_runs_badge(self, github, deliver):
        older = push(github, github.add_commit())
        deliver(PASSING)
        deliver(FAILING, older)
        assert "passing" in github.files_on("badges")["badge.svg"]

    def test_only_a_push_to_the_default_branch_commits(self, github, deliver):
        deliver(PASSING, push(github, github.add_commit(), branch="draft"))
        deliver(PASSING, pull_request(github, github.add_commit()))
        assert not github.branches

    def test_a_missing_permission_is_named(self, runner, pushed):
        outcome = runner.deliver(pushed, PASSING, badge_branch="badges")
        assert outcome.code == 0 and "`contents: write`" in outcome.annotations("warning")
