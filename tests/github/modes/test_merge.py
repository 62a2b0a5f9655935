import json

import pytest

from gate.core.results import Shard
from tests.support.action import pull_request, write_files
from tests.support.fake_artifacts import zipped
from tests.support.reports import report

IDS = ("payments/a", "payments/b")


@pytest.fixture
def trigger(github):
    return pull_request(github, github.add_commit())


def shard_files(index, letters, base=None, attempt=1):
    head = report({IDS[index - 1]: letters}, shard=Shard(index=index, count=2), selected=IDS)
    files = {"report.json": head.to_json(), "action.json": {"attempt": attempt}}
    files[f"repro/{IDS[index - 1].replace('/', '_')}/trial_0.json"] = {}
    if base:
        files["base/report.json"] = report(base).to_json()
    return {name: json.dumps(content) for name, content in files.items()}


@pytest.fixture
def upload(github, trigger):
    def upload(index, *arguments, suffix="", **options):
        name = f"chaosline-report.shard-{index}-of-2{suffix}"
        data = zipped(shard_files(index, *arguments, **options) | {"repro/../../planted": ""})
        github.artifacts.add(name, trigger.run["id"], data, job=name)

    return upload


@pytest.mark.parametrize("has_service", [True, False])
def test_shards_end_in_one_comment_and_one_artifact(github, runner, trigger, upload, has_service):
    upload(1, "SSS", base={IDS[0]: "SSS", "payments/gone": "SSS"})
    upload(2, "HHH", base={IDS[1]: "SSS"})
    if not has_service:
        github.artifacts.service.fail("ListArtifacts", 404)
    outcome = runner.run(trigger, mode="merge")
    [comment] = github.comments
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1")
    assert "2 scenarios" in comment["body"] and "1 removed" in comment["body"]
    merged = github.artifacts.stored[-1]
    assert merged.name == "chaosline-report" and "repro/payments_b/trial_0.json" in merged.files
    assert not list(runner.workspace.rglob("planted"))


def test_a_shard_with_no_base_does_not_make_its_failures_new_ones(runner, trigger, upload):
    upload(1, "SSS", base={IDS[0]: "SSS"})
    upload(2, "HHH")
    assert runner.run(trigger, mode="merge", fail_on="regression").code == 1


def test_a_missing_shard_is_named(github, runner, trigger, upload):
    upload(1, "SSS")
    outcome = runner.run(trigger, mode="merge")
    assert (outcome.code, outcome.outputs["passed"]) == (2, "false")
    assert "Shard 2/2 is missing" in outcome.annotations("error")
    assert "Shard 2/2 is missing" in github.comments[0]["body"]


def test_a_repeated_shard_is_named(runner, trigger, upload):
    upload(1, "SSS")
    upload(2, "HHH")
    upload(2, "SSS", suffix=".2")
    outcome = runner.run(trigger, mode="merge")
    assert outcome.code == 2 and "Shard 2/2 is repeated" in outcome.annotations("error")


def test_a_shard_that_was_run_again_replaces_itself(runner, trigger, upload):
    upload(1, "SSS")
    upload(2, "III")
    upload(2, "SSS", suffix=".2", attempt=2)
    assert runner.run(trigger, mode="merge").code == 0


def test_a_shard_that_could_not_run_leaves_the_comment_to_the_merge(
    github, runner, trigger, upload
):
    upload(1, "SSS")
    assert runner.run(trigger, command="python agent.py", shard="2/2", trials="0").code == 2
    assert not github.comments
    assert runner.run(trigger, mode="merge").code == 2
    assert "Shard 2/2 could not run. `trials` must be" in github.comments[0]["body"]


def test_no_shards_at_all_says_what_to_check(runner, trigger):
    outcome = runner.run(trigger, mode="merge")
    assert outcome.code == 2 and "`needs`" in outcome.annotations("error")


def test_downloaded_folders_merge_with_their_bases(runner, trigger):
    for index, letters in ((1, "SSS"), (2, "HHH")):
        files = shard_files(index, letters, base={IDS[index - 1]: "SSS"})
        write_files(runner.workspace / "all shards" / str(index), files)
    outcome = runner.run(trigger, mode="merge", reports="all shards/**/report.json")
    assert (outcome.code, outcome.outputs["regressions"]) == (1, "1")


def test_a_pattern_that_matches_nothing_is_named(runner, trigger):
    outcome = runner.run(trigger, mode="merge", reports="nowhere/*.json")
    assert outcome.code == 2 and "nowhere/*.json" in outcome.annotations("error")
