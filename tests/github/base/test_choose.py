import json

import pytest

from tests.support.action import other_event, pull_request, push, report_zip, write_files
from tests.support.fake_artifacts import zipped
from tests.support.fake_github import FORK
from tests.support.reports import report

NAME = "chaosline-report"
PASSING, FAILING = report({"payments/a": "SSS"}), report({"payments/a": "HHH"})


@pytest.fixture
def history(github):
    """Four commits of the main branch, oldest first."""
    line = [github.add_commit()]
    for _ in range(3):
        line.append(github.add_commit(parents=line[-1:]))
    return line


def store(github, sha, content=PASSING, name=NAME, **run):
    data = content if isinstance(content, bytes) else report_zip(content)
    return github.artifacts.add(name, github.add_run(sha, **run)["id"], data)


def test_a_pull_request_is_compared_with_the_report_that_a_push_left(github, runner, history):
    runner.deliver(push(github, history[3], before=history[2]), PASSING)
    outcome = runner.deliver(pull_request(github, history[3]), FAILING)
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1")
    text = github.comments[0]["body"].replace("`", "")
    assert f"report of the base commit {history[3][:7]}" in text


def test_no_base_is_a_normal_state(github, runner, history):
    outcome = runner.deliver(pull_request(github, history[3]), PASSING)
    assert outcome.code == 0 and not outcome.annotations("warning")
    assert "No base report" in github.comments[0]["body"]


def test_the_nearest_ancestor_stands_in_and_a_later_commit_never_does(github, runner, history):
    for sha, content in ((history[1], PASSING), (history[0], FAILING), (history[3], FAILING)):
        store(github, sha, content)
    outcome = runner.deliver(pull_request(github, history[2]), FAILING)
    assert outcome.outputs["regressions"] == "1"
    assert f"{history[1][:7]}, the nearest ancestor" in outcome.log


def test_the_main_line_is_nearer_than_a_branch_that_was_merged_into_it(github, runner, history):
    side = github.add_commit(parents=[history[0]])
    base = github.add_commit(parents=[history[3], side])
    store(github, history[1])
    store(github, side, branch="side")
    assert history[1][:7] in runner.deliver(pull_request(github, base), FAILING).log


def test_the_merges_first_parent_beats_a_payload_that_lags(github, runner, history):
    store(github, history[3])
    store(github, history[1], FAILING)
    trigger = pull_request(github, history[3])
    trigger.payload["pull_request"]["base"]["sha"] = history[1]
    assert runner.deliver(trigger, FAILING).outputs["regressions"] == "1"


@pytest.mark.parametrize("runs_answer", [True, False])
@pytest.mark.parametrize(
    "run", [{"repo": FORK}, {"repo": FORK, "event": "pull_request"}, {"event": "pull_request"}]
)
def test_only_our_own_push_is_trusted_whatever_its_branch(
    github, runner, history, run, runs_answer
):
    store(github, history[3])
    store(github, history[3], report_zip(FAILING, event=run.get("event", "push")), **run)
    if not runs_answer:
        github.api.fail("actions/runs", 404)
    assert runner.deliver(pull_request(github, history[3]), FAILING).outputs["regressions"] == "1"


def test_another_names_report_is_not_a_base(github, runner, history):
    store(github, history[3], name="chaosline-other")
    store(github, history[3], name=f"{NAME}.shard-1-of-2")
    assert "No base report" in runner.deliver(pull_request(github, history[3]), FAILING).summary


@pytest.mark.parametrize("newer", [150, 1001])
def test_a_report_deep_in_the_listing_is_found(github, runner, history, newer):
    store(github, history[3])
    busy = github.add_run("a" * 40, "pull_request")
    for _ in range(newer):
        github.artifacts.add(NAME, busy["id"], b"")
    assert runner.deliver(pull_request(github, history[3]), FAILING).outputs["regressions"] == "1"
    assert len(github.api.requests) < 25


def test_without_the_history_the_branchs_newest_report_is_used_and_said_to_be(
    github, runner, history
):
    store(github, history[1])
    github.api.fail("commits", 404)
    outcome = runner.deliver(pull_request(github, history[3]), FAILING)
    assert outcome.outputs["regressions"] == "1" and "not known to be an ancestor" in outcome.log


def newer_format():
    return zipped({"report.json": json.dumps(PASSING.to_json() | {"formatVersion": 99})})


@pytest.mark.parametrize(
    ("make", "note"),
    [
        (lambda: b"not a zip", "not a readable zip"),
        (lambda: report_zip(PASSING)[:-30], "not a readable zip"),
        (lambda: zipped({"other.txt": ""}), "holds no report.json"),
        (lambda: zipped({"report.json": "{"}), "not whole JSON"),
        (lambda: zipped({"report.json": "", "action.json": "[]"}), "damaged action.json"),
        (lambda: zipped({"report.json": b"0" * (2**20 + 1)}), "over the limit of 1 MB unpacked"),
        (newer_format, "newer format"),
        (lambda: report_zip(report({"payments/a": "SSS"}, steered=True)), "steered"),
        (lambda: report_zip(report({"payments/a": "S"}, stopped="cancelled")), "stopped early"),
        (lambda: report_zip(report({"payments/a": "III"})), "no trial of it could be judged"),
    ],
)
def test_an_unusable_report_gives_a_note_and_the_next_is_tried(
    github, runner, history, monkeypatch, make, note
):
    monkeypatch.setattr("gate.github.result.ARTIFACT_LIMIT_BYTES", 2**20)
    store(github, history[2])
    store(github, history[3], make())
    outcome = runner.deliver(pull_request(github, history[3]), FAILING)
    assert note in outcome.annotations("warning")
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1")


def test_an_expired_report_gives_a_note_and_is_not_fetched(github, runner, history):
    store(github, history[3]).expired = True
    outcome = runner.deliver(pull_request(github, history[3]), PASSING)
    assert outcome.code == 0 and "has expired" in github.comments[0]["body"]
    assert not github.api.seen("/zip")


def test_a_download_stops_at_the_limit(github, runner, history, monkeypatch):
    monkeypatch.setattr("gate.github.stored.ARTIFACT_LIMIT_BYTES", 2**20)
    store(github, history[3], b"0" * 2**21)
    outcome = runner.deliver(pull_request(github, history[3]), PASSING)
    assert "over the limit of 1 MB" in outcome.annotations("warning")


@pytest.mark.parametrize(
    ("base", "head", "code"), [(FAILING, FAILING, 0), (PASSING, FAILING, 1), (None, FAILING, 1)]
)
def test_fail_on_regression_excuses_only_known_failures(github, runner, history, base, head, code):
    if base:
        store(github, history[3], base)
    outcome = runner.deliver(pull_request(github, history[3]), head, fail_on="regression")
    assert (outcome.code, outcome.outputs["passed"]) == (code, "false")
    assert bool(outcome.annotations("error")) == bool(code)


@pytest.mark.parametrize(
    "event", ["push", "new branch", "merge_group", "schedule", "workflow_dispatch"]
)
def test_every_other_event_finds_its_base_and_posts_no_comment(github, runner, history, event):
    store(github, history[2])
    group = {"base_sha": history[2], "base_ref": "refs/heads/main", "head_sha": history[3]}
    trigger = {
        "push": push(github, history[3], before=history[2]),
        "new branch": push(github, history[3], branch="new"),
        "merge_group": other_event(github, event, history[3], merge_group=group),
    }.get(event) or other_event(github, event, history[2])
    outcome = runner.deliver(trigger, FAILING)
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1")
    assert "1 regression" in outcome.summary and not github.api.seen("comments")


@pytest.mark.parametrize("path", ["saved", "saved/report.json"])
def test_a_path_is_the_base(github, runner, history, path):
    write_files(runner.workspace, {"saved/report.json": json.dumps(PASSING.to_json())})
    outcome = runner.deliver(pull_request(github, history[3]), FAILING, base=path)
    assert outcome.outputs["regressions"] == "1" and not github.api.seen("artifacts")


def test_an_earlier_steps_report_path_is_a_base(github, runner, history):
    first = runner.deliver(push(github, history[3]), PASSING).outputs["report-path"]
    second = runner.deliver(pull_request(github, history[3]), FAILING, base=first).outputs
    assert second["regressions"] == "1" and second["report-path"] != first


def test_a_path_with_no_file_gives_a_note(github, runner, history):
    outcome = runner.deliver(pull_request(github, history[3]), PASSING, base="cache/report.json")
    assert outcome.code == 0 and "Cannot read" in outcome.annotations("warning")


def test_base_none_looks_for_nothing(github, runner, history):
    store(github, history[3])
    outcome = runner.deliver(pull_request(github, history[3]), FAILING, base="none")
    assert outcome.outputs["regressions"] == "0" and not github.api.seen("artifacts")
