import time

import pytest

from tests.support.action import PULL, pull_request
from tests.support.fake_github import BOT, FORK, USUAL
from tests.support.fake_http import DROP
from tests.support.reports import report, scenario

PASSING, FAILING = report({"payments/a": "SSS"}), report({"payments/a": "HHH"})


@pytest.fixture
def new_run(github):
    base = github.add_commit()
    return lambda **options: pull_request(github, base, **options)


def test_a_second_run_edits_the_first_runs_comment(github, runner, new_run):
    runner.deliver(new_run(), FAILING)
    [first] = [dict(comment) for comment in github.comments]
    runner.deliver(new_run(), PASSING)
    [second] = github.comments
    assert second["id"] == first["id"]
    assert "Failed" in first["body"] and "Passed" in second["body"]


def test_each_name_has_its_own_comment(github, runner, new_run):
    names = ["", "report", "a-b", "a --> b", "退款", "订单"]
    for name in names * 2:
        runner.deliver(new_run(), PASSING, name=name, base="none")
    assert len(github.comments) == len(names)


def test_a_comment_past_the_first_pages_is_found(github, runner, new_run):
    for number in range(230):
        github.add_comment(PULL, f"Remark {number}", "reviewer")
    runner.deliver(new_run(), FAILING)
    runner.deliver(new_run(), PASSING)
    assert len(github.comments) == 231
    assert "Passed" in github.comments[-1]["body"]


@pytest.mark.parametrize(("login", "prefix"), [("visitor", ""), ("other[bot]", ""), (BOT, "> ")])
def test_a_copy_of_the_marker_is_left_alone(github, runner, new_run, login, prefix):
    copy = f"{prefix}<!-- chaosline:report --><!-- run:999999 attempt:1 -->\nNot ours."
    github.add_comment(PULL, copy, login)
    runner.deliver(new_run(), FAILING)
    assert [comment["body"] == copy for comment in github.comments] == [True, False]


@pytest.mark.parametrize("login", ["release-user", "company-app[bot]"])
def test_another_kind_of_token_keeps_one_comment_too(github, runner, new_run, login):
    token = github.token(USUAL, login)
    runner.deliver(new_run(), FAILING, github_token=token)
    first_id = github.comments[0]["id"]
    runner.deliver(new_run(), PASSING, github_token=token)
    [comment] = github.comments
    assert comment["id"] == first_id and "Passed" in comment["body"]


def test_a_move_to_a_personal_token_keeps_the_comment(github, runner, new_run):
    runner.deliver(new_run(), FAILING)
    runner.deliver(new_run(), PASSING, github_token=github.token(USUAL, "release-user"))
    assert ["Passed" in comment["body"] for comment in github.comments] == [True]


def test_an_older_run_never_overwrites_a_newer_one_even_when_run_again(github, runner, new_run):
    older, newer = new_run(), new_run()
    runner.deliver(newer, PASSING)
    older.run["run_attempt"] = 3
    outcome = runner.deliver(older, FAILING)
    assert outcome.code == 1 and "A newer run" in outcome.log
    assert ["Passed" in comment["body"] for comment in github.comments] == [True]


@pytest.mark.parametrize(("rival_run", "kept"), [(1, "Failed"), (999_999, "Rival")])
def test_two_runs_that_post_at_once_leave_the_newer_text(github, runner, new_run, rival_run, kept):
    rival = f"<!-- chaosline:report --><!-- run:{rival_run} attempt:1 -->\nRival"
    github.api.before("POST .*/comments", lambda: github.add_comment(PULL, rival, BOT))
    runner.deliver(new_run(), FAILING)
    assert [kept in comment["body"] for comment in github.comments] == [True]


def test_a_comment_deleted_in_the_meantime_is_posted_anew(github, runner, new_run):
    runner.deliver(new_run(), FAILING)
    github.api.before("PATCH", github.comments.clear)
    runner.deliver(new_run(), PASSING)
    assert ["Passed" in comment["body"] for comment in github.comments] == [True]


@pytest.mark.parametrize("lands", [True, False])
@pytest.mark.parametrize("status", [502, DROP])
def test_a_post_whose_answer_is_lost_gives_one_comment(github, runner, new_run, status, lands):
    github.api.fail("POST .*/comments", status, times=1, lands=lands)
    assert runner.deliver(new_run(), FAILING).code == 1
    assert len(github.comments) == 1
    assert not github.api.seen("DELETE")


def test_nothing_is_posted_when_the_comments_cannot_be_listed(github, runner, new_run):
    runner.deliver(new_run(), FAILING)
    github.api.fail("GET .*/comments", 500)
    assert "could not be posted" in runner.deliver(new_run(), PASSING).annotations("warning")
    assert len(github.comments) == 1


def test_a_short_rate_limit_is_waited_out(github, runner, new_run, waits):
    github.api.fail("POST .*/comments", 403, times=1, headers={"Retry-After": "3"})
    runner.deliver(new_run(), FAILING)
    assert waits == [3] and len(github.comments) == 1


@pytest.mark.parametrize(
    "limit",
    [
        {"status": 429},
        {"status": 403, "headers": {"Retry-After": "900"}},
        {"status": 403, "message": "You have exceeded a secondary rate limit"},
        {
            "status": 403,
            "headers": {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 9000},
        },
    ],
)
def test_a_long_rate_limit_is_neither_waited_for_nor_pressed(github, runner, new_run, waits, limit):
    github.api.fail("", **limit)
    outcome = runner.deliver(new_run(), FAILING)
    assert (outcome.code, waits, len(github.api.requests)) == (1, [], 1)
    assert "Grant" not in outcome.annotations("warning")


def test_a_forks_read_only_token_keeps_the_verdict_and_the_summary(github, runner, new_run):
    outcome = runner.deliver(new_run(repo=FORK), PASSING)
    assert outcome.code == 0 and "Passed" in outcome.summary and not github.comments
    assert "workflow_run" in outcome.annotations("warning")
    assert not outcome.annotations("error")


def test_a_missing_permission_is_named(runner, new_run):
    trigger = new_run()
    trigger.permissions = {"contents": "read"}
    warnings = runner.deliver(trigger, PASSING).annotations("warning")
    assert "`pull-requests: write`" in warnings and "`actions: read`" in warnings


def test_five_hundred_failing_scenarios_still_fit(github, runner, new_run):
    large = report([scenario(f"payments/long-name-{n}-{'x' * 40}", "H") for n in range(500)])
    outcome = runner.deliver(new_run(), large)
    [comment] = github.comments
    assert "500 of 500" in comment["body"] and outcome.outputs["artifact-url"] in comment["body"]
    assert 0 < len(outcome.summary.encode()) <= 2**20
    assert outcome.log.count("::error ") == 10


def test_the_score_is_text_because_a_private_badge_would_not_load(github, runner, new_run):
    runner.deliver(new_run(), PASSING, badge_branch="badges")
    assert "100/100" in github.comments[0]["body"] and "![" not in github.comments[0]["body"]


def test_comment_false_posts_nothing(github, runner, new_run):
    assert "Failed" in runner.deliver(new_run(), FAILING, comment="False").summary
    assert not github.api.seen("comments")
