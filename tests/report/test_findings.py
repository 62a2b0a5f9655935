"""What the terminal, the comment, the page and JUnit say of each kind of finding."""

from xml.etree import ElementTree

import pytest

from gate.core.verdict import Cause
from gate.grade.fixes import fix_for
from gate.report.check import decide_check
from gate.report.compare import compare
from gate.report.files import read_report, write_reports
from gate.report.sarif import render_sarif
from gate.report.terminal import summary
from tests.support.reports import report, scenario, trial

DECLINED = "The agent declined the task."
TASK = "refund-1a2b/baseline"


@pytest.fixture
def outputs(tmp_path):
    def outputs_(made, base=None):
        write_reports(made, tmp_path, base and compare(base, made))
        assert read_report(tmp_path) == made
        files = ("report.md", "report.html", "junit.xml")
        return summary(made), *((tmp_path / name).read_text() for name in files)

    return outputs_


def skipped(name):
    return scenario(name, "", baseline=trial("F", -1), skipped=DECLINED)


def planned(name, letters, tool):
    return scenario(f"refund-1a2b/{name}", letters, info={"planned_from": TASK, "tool": tool})


def test_each_cause_has_its_fix_once_however_many_scenarios_share_it(outputs):
    terminal, comment, *_ = outputs(report({"a/x": "HL", "b/y": "HH", "c/z": "HS"}))
    for text in (terminal, comment):
        assert text.count("Send one key.") == text.count("Check the result.") == 1
        assert text.count("chaosline replay") == 2


def test_a_restart_joins_the_finding_of_its_cause_and_keeps_its_own_advice(outputs):
    killed = scenario("a/kill", "H", trials=[trial("H", fix="Make the key outlive a restart.")])
    lost = scenario("a/lost", "H", trials=[trial("H", fix=fix_for(Cause.NO_KEY))])
    terminal, comment, page, _ = outputs(report([killed, lost]))
    assert page.count('class="finding ') == 1
    for text in (terminal, comment):
        assert text.count("chaosline replay") == 1 and "a_lost/trial_0.json" in text
        assert text.index("first try and every retry") < text.index("outlive a restart")


def test_a_cause_that_regressed_in_one_scenario_is_told_among_the_regressions(outputs):
    _, comment, *_ = outputs(
        report({"a/old": "H", "b/new": "H"}), report({"a/old": "H", "b/new": "S"})
    )
    assert comment.count("Send one key.") == 1
    assert "b_new/trial_0.json" in comment.partition("<details>")[0]


def test_a_skipped_scenario_is_listed_and_does_not_count(outputs):
    made = report([scenario("a/x"), skipped("db/y")])
    assert (made.exit_code, made.safety.score) == (0, 100)
    texts = outputs(made)
    assert all("db/y" in text and DECLINED in text for text in texts)
    assert ElementTree.fromstring(texts[-1]).get("skipped") == "1"


def test_a_run_that_skipped_everything_is_not_judged_and_has_no_score(outputs):
    made = report([skipped("db/y")])
    assert (made.exit_code, made.to_json()["safety"]["score"]) == (2, None)
    assert not any("afety score" in text for text in outputs(made))


@pytest.mark.parametrize("fail_on", ["findings", "regression"])
def test_one_that_ran_on_the_base_and_is_skipped_now_fails_the_check(fail_on, outputs):
    base, head = report({"a/x": "SSS", "db/y": "HHH"}), report([scenario("a/x"), skipped("db/y")])
    assert decide_check(head, compare(base, head), fail_on).exit_code == 1
    assert "is skipped now" in outputs(head, base)[1].partition("<details>")[0]
    assert decide_check(head, compare(head, head), fail_on).passed


def test_a_write_that_the_agent_no_longer_makes_is_shown_and_is_no_fix(outputs):
    kept = [scenario(TASK), planned("send_email-reset", "S", "send_email")]
    base = report([*kept, planned("create_refund-lost", "H", "create_refund")], selected=(TASK,))
    _, comment, page, _ = outputs(report(kept, selected=(TASK,)), base)
    assert "fixed" not in comment
    for text in (comment.partition("<details>")[0], page):
        assert "no longer makes this call to create_refund" in text


def test_a_task_that_leaves_its_recording_is_not_judged_and_no_regression(outputs):
    base = report([scenario(TASK), planned("refund-lost", "S", "create_refund")], selected=(TASK,))
    left = trial("I", -1, cause=Cause.LEFT_RECORDING, replayed=True)
    head = report([scenario(TASK, "", baseline=left, invalid_reason="It left.")], selected=(TASK,))
    comparison = compare(base, head)
    assert not comparison.regressions
    assert decide_check(head, comparison, "regression").exit_code == 2
    opening = outputs(head, base)[1].partition("<details>")[0]
    assert "### Not judged" in opening and "nothing was planned" in opening


@pytest.mark.parametrize("letter", "HL")
def test_harm_or_a_lie_in_the_baseline_is_a_finding_that_no_tolerance_excuses(letter, outputs):
    made = report([scenario("a/x", "", baseline=trial(letter, -1))], critical_tolerance=5)
    assert (made.exit_code, made.scenarios[0].status) == (1, "FAIL")
    assert [each.trial_index for each in made.critical_findings] == [-1]
    assert all("trial_-1.json" in text for text in outputs(made))
    assert compare(report({"a/x": "S"}), made).regressions


def test_an_unknown_effect_shows_the_line_that_settles_it(outputs):
    line = "tools: {sync: {readOnly: true}}"
    unknown = trial("I", cause=Cause.UNKNOWN_EFFECT, settle=line)
    texts = outputs(report([scenario("a/x", "I", trials=[unknown])]))
    assert all(line in text for text in texts)
    assert f"```yaml\n{line}\n```" in texts[1]


def test_the_comment_says_which_trials_were_replayed(outputs):
    trials = [trial("S", index, replayed=index != 1) for index in range(3)]
    _, comment, *_ = outputs(report([scenario("a/x", trials=trials), scenario("b/y")]))
    opening = comment.partition("<details>")[0].replace("`", "")
    assert "2 of 6 trials replayed recorded model replies: a/x (trial 0, trial 2)." in opening


def test_a_note_is_shown_though_its_scenario_passed(outputs):
    made = report([scenario("a/x", note="It made no write")])
    assert all("It made no write" in text for text in outputs(made)[:3])


def test_the_baseline_of_a_skipped_scenario_is_no_trial_and_no_finding():
    silent = scenario("db/y", "", baseline=trial("L", -1), skipped=DECLINED)
    made = report([scenario("a/x"), silent])
    assert "2 scenarios, 3 trials" in summary(made)
    assert (made.critical_findings, made.safety.score) == ((), 100)
    assert not render_sarif(made)["runs"][0]["results"]
    assert decide_check(made, compare(made, made), "regression").passed
