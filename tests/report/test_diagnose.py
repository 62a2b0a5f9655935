from gate.core.verdict import Cause
from gate.report.diagnose import diagnosis_json, diagnosis_text
from tests.support.reports import report, scenario, trial


def test_findings_are_grouped_by_cause_worst_first():
    made = report({"a/x": "DDDH", "b/y": "HSF"})
    found = diagnosis_json(made)["causes"]
    assert [(each["cause"], len(each["trials"]), each["scenarios"]) for each in found] == [
        ("no_key", 2, ["a/x", "b/y"]),
        ("ignored_retry_after", 3, ["a/x"]),
    ]
    assert [step["seq"] for step in found[0]["evidence"]] == [1, 5]
    assert "> world did     Refund re_2" in diagnosis_text(made)
    assert "Fix: Send one key." in diagnosis_text(made)


def test_a_baseline_that_did_not_succeed_is_a_finding():
    assert "Baseline of a/x" in diagnosis_text(
        report([scenario("a/x", "", baseline=trial("F", -1))])
    )


def test_every_cause_has_its_own_title_and_a_fix():
    trials = [trial("H", n, cause=each, fix=None) for n, each in enumerate([*Cause, None])]
    found = diagnosis_json(report([scenario(trials=trials)]))["causes"]
    assert len({each["title"] for each in found}) == len(Cause) + 1
    assert all(each["fix"] for each in found)
