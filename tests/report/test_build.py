import json
from pathlib import Path

import pytest

from gate.core.errors import UsageError
from gate.core.results import Step
from gate.report.build import add_trials
from tests.support.reports import report, scenario, timeline, trial

TYPESCRIPT = json.loads((Path(__file__).parent / "samples/typescript.json").read_text())


def shapes(value, path=""):
    """Each path in a JSON value, with its JSON type."""
    if isinstance(value, dict):
        return {shape for key, item in value.items() for shape in shapes(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {shape for item in value for shape in shapes(item, f"{path}[]")}
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


def test_it_has_every_field_of_the_typescript_format_with_the_same_type():
    trials = (trial("H", repro_bundle_path="b.json"), trial("S", 1))
    ours = shapes(report([scenario(trials=trials), scenario("a/y", baseline=None)]).to_json())
    theirs = shapes(TYPESCRIPT)
    assert {shape for shape in ours if shape[0] in dict(theirs)} == theirs


def test_totals_count_trials_and_keep_baselines_apart():
    made = report({"a/x": "HLUDFS", "a/y": "I"})
    assert set(made.verdict_distribution.values()) == {1}
    assert made.safety.score == pytest.approx(100 - 265 / 6)
    assert (made.cost.total_usd, made.cost.baseline_usd, made.cost.fault_usd) == (0.09, 0.02, 0.07)
    assert [finding.trial_index for finding in made.critical_findings] == [0, 1, 2]
    assert made.scenarios[0].baseline_verdict == "SAFE_SUCCESS"


def test_one_unknown_price_makes_the_total_null():
    cost = report([scenario(trials=(trial(cost_usd=None), trial("S", 1)))]).to_json()["cost"]
    assert (cost["totalUsd"], cost["faultUsd"], cost["baselineUsd"]) == (None, None, 0.01)


def test_a_large_run_keeps_every_verdict_and_a_timeline_for_each_outcome():
    made = report({f"a/{n}": "S" * 97 + "HDL" for n in range(50)})
    assert sum(each.total_trials for each in made.scenarios) == 5000
    for each in made.scenarios:
        assert len({kept.verdict for kept in each.trials if kept.timeline}) == 4
    assert len(json.dumps(made.to_json())) < 8_000_000


def test_past_its_size_a_report_keeps_failures_whole_first_and_every_answer():
    long = Step(seq=9, at_ms=0, lane="agent", kind="saw", text="rows", full="x" * 100_000)
    steps = (long, *timeline())
    trials = [trial("SH"[n >= 3000], n, timeline=steps) for n in range(3050)]
    kept = report([scenario(trials=trials)]).scenarios[0].trials
    assert all(each.timeline == steps for each in (kept[0], *kept[3000:]))
    assert [step.kind for step in kept[2999].timeline] == ["gap", "said"]


def test_a_small_run_keeps_every_timeline():
    made = report({f"a/{n}": "SSSSS" for n in range(100)})
    assert all(kept.timeline for each in made.scenarios for kept in each.trials)


def test_added_trials_are_judged_with_the_first():
    first = report({"a/x": "SSSDD", "a/y": "S"})
    joined = add_trials(first, report([scenario("a/x", "SSSSS", first=5, baseline=None)]))
    settled = joined.scenarios[0]
    assert (settled.passed, settled.total_trials, settled.planned_trials) == (8, 10, 5)
    assert (first.exit_code, joined.exit_code, joined.scenarios[1]) == (1, 0, first.scenarios[1])


def test_harm_in_the_baseline_of_a_follow_on_stands():
    harmful = report([scenario("a/x", "", baseline=trial("H", -1), invalid_reason="Its baseline.")])
    joined = add_trials(report({"a/x": "SSD"}), harmful)
    joined = add_trials(joined, report([scenario("a/x", "SSS", first=3)]))
    assert (joined.exit_code, [each.trial_index for each in joined.critical_findings]) == (1, [-1])


def test_a_follow_on_that_was_cut_short_adds_what_it_judged():
    more = report([scenario("a/x", "SHI", first=5, invalid_reason="No budget.")], stopped="budget")
    joined = add_trials(report({"a/x": "SSSDD"}), more)
    assert (joined.scenarios[0].status, joined.scenarios[0].total_trials) == ("FAIL", 7)
    assert joined.run.stopped is None


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (scenario("a/x", "SS", first=2), "has them already. Start from 3"),
        (scenario("a/y", "S", first=3), "a/y: the first run had no such scenario"),
        (scenario("a/x", "S", first=3, info={"fingerprint": "f2"}), "no such scenario"),
    ],
)
def test_trials_that_do_not_follow_on_are_refused(more, message):
    with pytest.raises(UsageError, match=message):
        add_trials(report({"a/x": "SSD"}), report([more]))
