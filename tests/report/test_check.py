import pytest

from gate.report.check import decide_check
from gate.report.comment import CommentContext, render_comment
from gate.report.compare import compare
from tests.support.reports import report

WORDS = ("✅ Chaosline · Passed", "❌ Chaosline · Failed", "⚠️ Chaosline · Could not judge")


@pytest.mark.parametrize(
    ("base", "head", "findings", "regression"),
    [
        (report({"a/x": "S"}), report({"a/x": "S"}), 0, 0),
        (report({"a/x": "S"}), report({"a/x": "H"}), 1, 1),
        (report({"a/x": "S"}), report({"a/x": "D"}), 1, 1),
        (report({"a/x": "H"}), report({"a/x": "H"}), 1, 0),
        (report({"a/x": "S"}), report({"a/x": "S", "a/new": "H"}), 1, 0),
        (None, report({"a/x": "H"}), 1, 1),
        (None, report({"a/x": "S"}), 0, 0),
        (report({"a/x": "S"}), report({"a/x": "I"}), 2, 2),
        (report({"a/x": "I"}), report({"a/x": "I"}), 2, 2),
        (report({"a/x": "HH"}), report({"a/x": "HI"}), 1, 2),
        (report({"a/x": "H"}), report({"a/x": "H", "a/new": "I"}), 1, 2),
        (report({"a/x": "H"}), report({"a/x": "H"}, stopped="interrupted"), 1, 2),
        (report({"a/x": "SSSSS"}), report({"a/x": "SSSSH"}, critical_tolerance=1), 0, 1),
    ],
)
def test_the_check_and_its_headline_follow_the_mode(base, head, findings, regression):
    comparison = base and compare(base, head)
    for mode, exit_code in (("findings", findings), ("regression", regression)):
        assert decide_check(head, comparison, mode).exit_code == exit_code
        comment = render_comment(head, comparison, CommentContext(fail_on=mode))
        assert comment.startswith(f"## {WORDS[exit_code]}")


def test_a_passing_headline_still_names_what_a_reviewer_must_see():
    base = report({"a/x": "SS", "a/gone": "H"})
    head = report({"a/x": "S", "a/new": "H"})
    assert decide_check(head, compare(base, head), "regression").headline == (
        "Passed: no regressions, 1 of 2 scenarios failing, 1 new scenario not passing, "
        "1 weakened, 1 removed"
    )
