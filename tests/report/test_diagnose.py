from gate.core.verdict import Cause
from gate.report.diagnose import diagnose_trials, diagnosis_text, report_trials
from tests.support.reports import report, scenario, trial


def test_findings_are_grouped_by_cause_worst_first():
    found = diagnose_trials(report_trials(report({"a/x": "DDDH", "b/y": "HSF"})))
    assert [(each.cause, len(each.trials), each.scenario_ids) for each in found] == [
        ("no_key", 2, ["a/x", "b/y"]),
        ("ignored_retry_after", 3, ["a/x"]),
    ]
    assert [step.seq for step in found[0].evidence] == [1, 5]
    text = diagnosis_text(found)
    assert "> world did     Refund re_2" in text
    assert "Fix: Send one key." in text


def test_a_baseline_that_did_not_succeed_is_a_finding():
    made = report([scenario("a/x", "", baseline=trial("F", -1))])
    assert "Baseline of a/x" in diagnosis_text(diagnose_trials(report_trials(made)))


def test_every_cause_has_its_own_title_and_a_fix():
    found = diagnose_trials(("a/x", trial("H", cause=each, fix=None)) for each in [*Cause, None])
    assert len({each.title for each in found}) == len(Cause) + 1
    assert all(each.fix for each in found)
