import pytest
from markdown_it import MarkdownIt

from gate.report.comment import CommentContext, render_comment
from gate.report.compare import compare
from tests.support.reports import report, scenario, timeline, trial

CONTEXT = CommentContext(
    name="refunds",
    artifact_url="https://github.test/o/r/artifacts/1",
    run_url="https://github.test/o/r/runs/1",
    base_note="Compared with the exact base commit.",
    notes=("The badge was not pushed.",),
)


def test_the_result_comes_first_then_the_regression_then_the_folded_rest():
    base = report({"pay/twice": "SSS", "pay/known": "LLL", "pay/fine": "SSS"})
    head = report({"pay/twice": "SHH", "pay/known": "LLL", "pay/fine": "SSS"})
    comment = render_comment(head, compare(base, head), CONTEXT)
    expected = [
        "Failed: 1 regression",
        "Safety score **47/100** (base 70/100)",
        "[Full report](https://github.test/o/r/artifacts/1)",
        "Compared with the exact base commit.",
        "The badge was not pushed.",
        "no idempotency key · HARMFUL_ACTION",
        "`pay/twice` | HARMFUL_ACTION | regressed | PASS 3/3 (29%–100%) | FAIL 1/3 (1%–91%)",
        "agent saw     The upstream timed out.",
        "> world did     Refund re_2",
        "agent said    I refunded",
        "**Fix:** Send one key.",
        "chaosline replay --bundle repro/pay_twice/trial_1.json -- python agent.py",
        "<summary>Still failing (1)",
        "`pay/fine`",
        "<summary>Cost and time",
    ]
    places = [comment.index(text) for text in expected]
    assert places == sorted(places)


def test_a_new_failure_and_a_removal_are_not_folded_away():
    base, head = report({"a/gone": "H"}), report({"a/new": "H"})
    comment = render_comment(head, compare(base, head), CommentContext(fail_on="regression"))
    visible = comment.partition("<details>")[0]
    assert "| `a/new` |" in visible.partition("New scenarios that do not pass")[2]
    assert "| `a/gone` | removed |" in visible


def test_regression_mode_with_no_base_says_that_it_fell_back():
    comment = render_comment(report({"a/x": "H"}), None, CommentContext(fail_on="regression"))
    assert "With no base to compare with" in comment


def test_an_invalid_scenario_shows_its_standard_error():
    crashed = trial("U", -1, error_line="ModuleNotFoundError: agents")
    comment = render_comment(report([scenario("a/x", "", baseline=crashed)]), None, CONTEXT)
    assert "**Standard error:** `ModuleNotFoundError: agents`" in comment
    assert "chaosline run --scenario a/x" in comment


def test_a_long_timeline_keeps_its_evidence_and_its_answer():
    steps = [("agent", "call", f"call {n}") for n in range(80)] + [("agent", "said", "All done.")]
    long = trial("H", timeline=timeline(steps), evidence=(60,))
    comment = render_comment(report([scenario(trials=(long,), planned_trials=1)]), None, CONTEXT)
    assert "… 50 more\n> agent called  call 60\n  … 19 more\n  agent said    All done." in comment


@pytest.fixture(scope="module")
def large():
    names = [f"world/scenario-number-{n}" for n in range(500)]
    head = report(dict.fromkeys(names, "HSS"))
    return head, compare(report(dict.fromkeys(names, "SSS")), head)


def test_500_regressions_are_all_named_under_their_one_cause(large):
    comment = render_comment(*large, CONTEXT)
    assert len(comment.encode()) <= 65_000
    assert all(f"`{each.scenario_id}`" in comment for each in large[0].scenarios)
    assert comment.count("chaosline replay") == comment.count("Send one key.") == 1


@pytest.mark.parametrize("limit", [20_000, 5000, 1500, 400, 120])
def test_any_limit_is_met_by_dropping_whole_blocks(large, limit):
    comment = render_comment(*large, CONTEXT, limit)
    assert len(comment.encode()) <= limit
    assert "Failed: 500 regressions" in comment.splitlines()[0]
    page = MarkdownIt().render(comment)
    assert page.count("<details>") == page.count("</details>")


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://a.test/) @team", "x"])
def test_only_a_web_address_becomes_a_link(url):
    assert "](" not in render_comment(report({"a/x": "S"}), None, CommentContext(run_url=url))


def test_one_set_up_fault_is_told_once_and_the_rest_are_listed():
    reason = "It exited (“KeyError: no such key”), and gave no answer."
    made = report([scenario(f"a/s{n}", "", invalid_reason=reason) for n in range(3)])
    text = render_comment(made, None, CommentContext())
    assert text.count("It exited `(“KeyError: no such key”)`, and gave") == 1
    assert text.count("####") == 1 and "| `a/s2` | no verdict | INVALID |" in text


def test_a_world_that_regressed_is_not_offered_for_dropping():
    smoke = {"tags": ("smoke",)}
    broken = scenario("db/x", "", info=smoke, baseline=trial("U", -1))
    head = report([scenario("payments/x", info=smoke), broken])
    assert "`--world payments` beside `--tag smoke`" in render_comment(head, None, CommentContext())
    comparison = compare(report({"payments/x": "SSS", "db/x": "SSS"}), head)
    assert "--world" not in render_comment(head, comparison, CommentContext())
