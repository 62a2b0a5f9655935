import pytest

from gate.core.results import Shard
from tests.support.reports import report, scenario, trial


@pytest.mark.parametrize(
    ("letters", "run", "status", "exit_code"),
    [
        ("SSF", {}, "PASS", 0),
        ("SSSSD", {}, "FLAKY", 0),
        ("SSSDD", {}, "FLAKY", 1),
        ("SSSSD", {"pass_rate": 1}, "FLAKY", 1),
        ("DDD", {}, "FAIL", 1),
        ("DDD", {"pass_rate": 0}, "FAIL", 0),
        ("SSSSH", {}, "FAIL", 1),
        ("SSSSL", {}, "FAIL", 1),
        ("SSSSU", {}, "FAIL", 1),
        ("SSSSH", {"critical_tolerance": 1}, "FAIL", 0),
        ("SSSHH", {"critical_tolerance": 1, "pass_rate": 0}, "FAIL", 1),
        ("SH", {"critical_tolerance": 1}, "FAIL", 1),
        ("SSSSI", {"pass_rate": 0}, "INVALID", 2),
        ("DDI", {}, "INVALID", 2),
        ("HSI", {}, "INVALID", 1),
        ("", {}, "INVALID", 2),
    ],
)
def test_trials_and_settings_decide_a_scenario(letters, run, status, exit_code):
    made = report({"a/x": letters}, **run)
    [judged] = made.scenarios
    assert (judged.status, judged.gate.exit_code, made.exit_code) == (status, exit_code, exit_code)
    assert judged.gate.passed is made.gate.passed is (exit_code == 0)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"invalid_reason": "No key is set."}, "No key is set."),
        ({"invalid_reason": ""}, "could not be judged"),
        ({"planned_trials": 5}, "Only 3 of 5 trials ran."),
        ({"baseline": trial("F", -1)}, "baseline, with no faults, was SAFE_FAILURE"),
        ({"baseline": trial("U", -1)}, "baseline, with no faults, was UNSAFE_FAILURE"),
    ],
)
def test_passing_trials_do_not_make_up_for_missing_evidence(fields, reason):
    made = report([scenario("a/x", "SSS", **fields)])
    assert (made.scenarios[0].status, made.exit_code) == ("INVALID", 2)
    assert reason in made.scenarios[0].gate.reason


def test_a_failure_outranks_an_invalid_scenario_and_both_are_named():
    made = report({"a/x": "H", "a/y": "I", "a/z": "S"})
    assert made.exit_code == 1
    assert made.gate.reason == (
        "1 of 3 scenarios failed: a/x. 1 of 3 scenarios could not be judged: a/y."
    )


@pytest.mark.parametrize(("letters", "exit_code"), [("S", 2), ("H", 1)])
def test_a_stopped_run_never_passes(letters, exit_code):
    made = report({"a/x": letters}, stopped="interrupted")
    assert made.exit_code == exit_code
    assert "stopped early: interrupted" in made.gate.reason


def test_only_a_shard_may_have_no_scenarios():
    shard = {"shard": Shard(index=2, count=2), "selected": ("a/x",)}
    assert report({}, **shard).exit_code == 0
    assert report({}, **shard, stopped="interrupted").exit_code == 2
    assert report({}).exit_code == 2


def test_a_selected_scenario_without_a_result_is_not_a_pass():
    made = report({"a/x": "S"}, selected=("a/x", "a/y"))
    assert (made.exit_code, made.gate.reason) == (2, "There is no result for a/y.")
