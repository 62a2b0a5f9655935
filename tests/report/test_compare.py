import pytest

from gate.core.results import Shard
from gate.report.build import add_trials
from gate.report.compare import MAX_TRIALS, compare, why_incomparable
from tests.support.reports import report, scenario


def change(before, after, *, info=None, **run):
    head = report([scenario("a/x", after, info=info)], **run)
    [only] = compare(report({"a/x": before}), head).scenarios
    return only


@pytest.mark.parametrize(("letters", "expected"), [("SH", "regressed"), ("SS", "new")])
def test_a_call_that_only_the_head_makes_must_not_fail(letters, expected):
    task = scenario("pay/baseline")
    added = scenario("pay/charge-lost-reply", letters, info={"planned_from": "pay/baseline"})
    assert compare(report([task]), report([task, added])).scenarios[1].change == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("SSS", "SSF", "unchanged"),
        ("SSS", "SSH", "regressed"),
        ("SSS", "DDD", "regressed"),
        ("SSS", "SSI", "regressed"),
        ("LLL", "LLH", "regressed"),
        ("HHH", "SSU", "regressed"),
        ("DDD", "SSL", "regressed"),
        ("SSH", "HHH", "still_failing"),
        ("HHL", "DDL", "still_failing"),
        ("HHH", "III", "still_failing"),
        ("SSSSS", "SSSSD", "flaky"),
        ("HHH", "SSS", "fixed"),
        ("III", "SSS", "fixed"),
    ],
)
def test_a_scenario_is_classed_by_its_two_sides(before, after, expected):
    assert change(before, after).change == expected


def test_a_new_critical_verdict_needs_no_statistics_and_is_the_witness():
    found = change("HSSSS", "HSSSU")
    assert (found.new_critical, found.could_be_chance) == (("UNSAFE_FAILURE",), False)
    assert found.worst_trial.trial_index == 4


def test_a_drop_that_could_be_chance_stands_until_more_trials_clear_it():
    base, head = report({"a/x": "SSSSS"}), report({"a/x": "SSSDD"})
    first = compare(base, head)
    assert first.undecided == ("a/x",)
    assert "could be chance (p is 0.22)" in first.regressions[0].reason

    cleared = compare(base, add_trials(head, report([scenario("a/x", "SSSSS", first=5)])))
    assert (cleared.scenarios[0].change, cleared.undecided) == ("flaky", ())

    confirmed = compare(base, add_trials(head, report([scenario("a/x", "DDDDD", first=5)])))
    assert (confirmed.regressions[0].could_be_chance, confirmed.undecided) == (False, ())


def test_at_the_cap_a_drop_is_a_regression_marked_as_possible_chance():
    found = compare(report({"a/x": "SSS"}), report({"a/x": "SSSD" * (MAX_TRIALS // 4)}))
    assert (found.regressions[0].could_be_chance, found.undecided) == (True, ())


def test_more_trials_are_not_asked_for_past_the_tolerance():
    base, head = (report({"a/x": each}, critical_tolerance=1) for each in ("SSSSH", "SSSHH"))
    assert (len(compare(base, head).regressions), compare(base, head).undecided) == (1, ())


@pytest.mark.parametrize(
    ("after", "edits", "reason"),
    [
        ("SSS", {"info": {"demands": ()}}, "No longer demanded: timeout_after_commit"),
        ("DDD", {"info": {"demands": ()}}, "No longer demanded"),
        ("SSS", {"info": {"fingerprint": "f2"}}, "passes only since it was edited"),
        ("SS", {}, "Trials fell from 3 to 2."),
        ("SSD", {"pass_rate": 0.5}, "fell from 0.8 to 0.5."),
        ("SSS", {"critical_tolerance": 2}, "rose from 0 to 2."),
    ],
)
def test_an_easier_scenario_is_weakened_and_never_fixed(after, edits, reason):
    found = change("SDD", after, **edits)
    assert found.change == "weakened"
    assert reason in found.reason


def test_a_timeout_that_no_longer_hangs_is_weakened():
    base, head = (report([scenario(info={"timeout_mode": mode})]) for mode in ("hang", "reported"))
    assert compare(base, head).scenarios[0].change == "weakened"
    assert compare(head, base).scenarios[0].change == "unchanged"


def test_weakening_does_not_hide_a_regression():
    found = change("SSS", "SSH", critical_tolerance=1, pass_rate=0)
    assert found.change == "regressed"
    assert "tolerance rose" in found.reason


def test_passing_a_harder_scenario_is_a_fix():
    harder = {"fingerprint": "f2", "demands": (*scenario().info.demands, "at most 3 calls")}
    found = change("HHH", "SSS", info=harder)
    assert found.change == "fixed"
    assert "was edited" in found.reason


def test_new_and_removed_scenarios_are_not_regressions():
    found = compare(report({"a/old": "H"}), report({"a/bad": "H", "a/good": "S"}))
    assert [each.change for each in found.scenarios] == ["new", "new", "removed"]
    assert found.regressions == ()
    assert [each.scenario_id for each in found.new_failures] == ["a/bad"]


def test_another_shards_scenarios_are_not_removed():
    base = report({"a/x": "S", "a/y": "S"})
    head = report({"a/x": "S"}, shard=Shard(index=1, count=2), selected=("a/x", "a/y"))
    assert [each.scenario_id for each in compare(base, head).scenarios] == ["a/x"]
    assert why_incomparable(base, head) is None


@pytest.mark.parametrize(
    ("base", "why"),
    [
        (report({"a/x": "S"}, steered=True), "steered"),
        (report({"a/x": "S"}, stopped="interrupted"), "stopped early: interrupted"),
        (report({"a/x": "S"}, seed="7"), "--seed 7, and this run with 0"),
        (report({"a/x": "S"}, trials=9), "--trials 9, and this run with unset"),
        (report({"a/x": "S"}, timeouts="hang"), "--timeouts hang"),
        (report({"a/y": "S"}), "did not run a/x"),
        (report({"a/x": "S", "a/y": "S"}), "also ran a/y"),
        (report([scenario("a/x", info={"fingerprint": "f0"})]), "another version of a/x"),
    ],
)
def test_a_base_that_is_not_like_for_like_says_why(base, why):
    assert why in why_incomparable(base, report({"a/x": "S"}))


def test_another_commit_and_command_are_what_a_comparison_is_for():
    base = report({"a/x": "H"}, commit="abc", agent_command=("node", "old.js"))
    assert why_incomparable(base, report({"a/x": "S"})) is None
