"""`report.html` in a browser. The commands that it shows are run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gate.core.results import Step
from gate.report.compare import compare
from gate.report.files import write_reports
from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.cli import chaosline, environment, install_agent
from tests.support.reports import MARKUP, report, saying, scenario, timeline, trial

pytestmark = pytest.mark.browser
LOST = "payments/timeout-after-commit"
AGENT = """
import itertools, os, sys
from kit import *

def start():
    for number in itertools.count():
        try:
            os.mkdir(f"{os.environ['STARTS']}/{number}")
            return number
        except FileExistsError:
            pass

crashes = "STARTS" in os.environ and start() == 2
args = refund_args(task()) | {"reason": "because " * 60 + "LAST-ARGUMENT"}
tools = Tools()
try:
    tools.call("create_refund", **args)
except ToolError:
    if crashes:
        raise
    tools.call("create_refund", **args)
print("FIRST-LINE\\n" + "Thank you for waiting. " * 40 + "\\nI refunded order #4471.")
"""
"""It refunds twice when its reply is lost, but in the second trial of a run it crashes."""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A checkout, and beside it a report from elsewhere, unpacked under an awkward name."""
    root = tmp_path_factory.mktemp("page")
    for name in ("runner", "checkout", "starts"):
        (root / name).mkdir()
    install_agent(root / "checkout", AGENT)
    agent = (sys.executable, install_agent(root / "runner", AGENT))
    words = ("run", "--scenario", LOST, "--trials", "3", "--jobs", "1", "--report-dir", "out")
    ran = chaosline(root / "runner", *words, "--", *agent, env={"STARTS": str(root / "starts")})
    assert ran.returncode == 1, ran.stderr
    shutil.move(root / "runner/out", root / "Bob's report (1)")
    shutil.rmtree(root / "runner")
    return root


@pytest.fixture
def real(open_page, project):  # noqa: F811
    url = (project / "Bob's report (1)/report.html").as_uri()
    return open_page(url, permissions=["clipboard-read", "clipboard-write"])


def shell(line, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": cwd, "env": environment(PATH=path), "capture_output": True, "text": True}
    return subprocess.run(["bash", "-c", line], check=False, **options)


def test_a_copied_replay_command_runs_wherever_the_report_was_unpacked(real, project):
    real.locator(".trial[open] .copy").first.click()
    real.wait_for_selector("text=Copied")
    replayed = shell(real.evaluate("navigator.clipboard.readText()"), project / "checkout")
    assert f"Reproduced: {LOST} trial 0 is HARMFUL_ACTION" in replayed.stdout, replayed.stderr


def test_the_comments_replay_command_runs_with_the_report_under_another_name(project, tmp_path):
    install_agent(tmp_path, AGENT)
    shutil.copytree(project / "Bob's report (1)", tmp_path / "unpacked")
    line = re.search("```sh\n(.*)\n", (tmp_path / "unpacked/report.md").read_text())[1]
    assert "Reproduced" in shell(line, tmp_path).stdout


def test_a_trial_shows_its_task_and_all_that_the_agent_sent_and_said(real):
    opened = real.locator(".trial[open]").first
    assert "Refund order #4471 for $84.00" in opened.inner_text()
    said = opened.locator(".said .speech").inner_text()
    assert said.startswith("FIRST-LINE\n") and said.count("Thank you") == 40
    assert "LAST-ARGUMENT" not in opened.inner_text()
    opened.locator(".call summary").first.click()
    assert "LAST-ARGUMENT" in opened.inner_text()


def test_a_scenario_that_failed_in_two_ways_has_a_cause_fix_and_replay_for_each(real):
    ways = real.locator(".outcome-group").all()
    assert len(ways) == 2
    assert "no idempotency key" in ways[0].inner_text() and "It crashed" in ways[1].inner_text()
    assert len({way.locator(".fix").inner_text() for way in ways}) == 2
    commands = [way.locator(".trial[open] .command code").inner_text() for way in ways]
    assert [re.search(r"trial_\d", line)[0] for line in commands] == ["trial_0", "trial_1"]


def test_a_failing_trial_opens_on_three_lanes_with_the_baseline_alongside(real):
    opened = real.locator(".trial[open]").first
    lanes = [opened.locator(f"li.{lane} .step").first for lane in ("call", "fault", "effect")]
    lefts = [lane.bounding_box()["x"] for lane in lanes]
    assert lefts == sorted(lefts)
    assert "timeout_after_commit" in lanes[1].inner_text()
    assert "observed" in lanes[2].inner_text()
    picture, baseline = opened.bounding_box(), real.locator(".reference").bounding_box()
    assert baseline["x"] > picture["x"] + picture["width"]
    assert real.locator(".reference .effect").count() == 1


def answering(letter, index, answer, fault):
    steps = timeline([("agent", "said", answer)])
    return trial(letter, index, timeline=steps, faults_fired=(fault,))


def made(*more):
    twice = [
        answering("S", 0, "The fund is closed.", "timeout"),
        answering("H", 1, "Your refund is on its way.", "timeout"),
        answering("U", 2, "Oh dear.", "connection_reset"),
    ]
    slow = [answering("F", 0, "No refund was made.", "rate_limit_429")]
    return report(
        [
            scenario("pay/twice", info={"faults": ("timeout", "connection_reset")}, trials=twice),
            scenario("pay/slow", "F", info={"faults": ("rate_limit_429",)}, trials=slow),
            scenario("db/fine", "S", info={"faults": ("timeout",)}),
            *more,
        ]
    )


@pytest.fixture
def visit(open_page, tmp_path):  # noqa: F811
    def visit_(shown=None, link="", **options):
        write_reports(shown or made(), tmp_path)
        return open_page((tmp_path / "report.html").as_uri() + link, **options)

    return visit_


def listed(page):
    ids = page.locator(".trial:visible").evaluate_all("rows => rows.map(row => row.id)")
    return sorted(re.sub("scenario=|,trial", "", each) for each in ids)


def test_a_link_to_a_trial_survives_a_new_run(visit):
    page = visit()
    page.click("text=Trial 2 >> .. >> text=Link")
    link = page.evaluate("location.hash")
    page = visit(made(scenario("a/first", "HHH"), scenario("b/next", "LLL")), link)
    opened = page.locator(".trial[open]:has(> summary:focus)")
    assert "Oh dear." in opened.inner_text()
    assert 0 < opened.bounding_box()["y"] < page.viewport_size["height"]


def test_filters_and_whole_words_narrow_to_trials(visit):
    page = visit()
    page.select_option("[name=fault]", "connection_reset")
    assert (listed(page), page.inner_text("#shown")) == (["pay/twice=2"], "1 of 5 match")
    page.select_option("[name=verdict]", "SAFE_FAILURE")
    assert page.is_visible("#no-match")
    page.select_option("[name=fault]", "")
    assert listed(page) == ["pay/slow=0"]
    page.click("[type=reset]")
    for words, found in {
        "FUND": ["pay/twice=0"],
        "way refund": ["pay/twice=1"],
        '"refund was made"': ["pay/slow=0"],
        "safe_failure": ["pay/slow=0"],
        "clos": [],
        "clos*": ["pay/twice=0"],
        "db/fine": ["db/fine=0"],
        "([-\\": [],
    }.items():
        page.fill("[name=words]", words)
        assert listed(page) == found, words


def test_the_list_matches_the_controls_after_a_link_back_and_a_reload(visit):
    page = visit()
    page.select_option("[name=verdict]", "HARMFUL_ACTION")
    page.click("a.tile[href$='db/fine']")
    assert page.input_value("[name=verdict]") == "" and "db/fine=0" in listed(page)
    for move in (page.go_back, page.reload):
        move()
        page.wait_for_selector("text=1 of 5 match")
        assert page.input_value("[name=verdict]") == "HARMFUL_ACTION"
        assert listed(page) == ["pay/twice=1"]
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("text=1 of 5 match")
    assert page.input_value("[name=verdict]") == "HARMFUL_ACTION"


def test_the_header_gives_the_runs_own_pass_rate(visit):
    header = " ".join(visit().inner_text("header").split())
    assert "Pass rate 60% (3/5)" in header
    assert "rate 80%" not in header


def test_report_diff_writes_the_page_with_the_base_beside_the_head(open_page, tmp_path):  # noqa: F811
    write_reports(report({"pay/twice": "SSS", "db/gone": "S"}), tmp_path / "base")
    write_reports(made(), tmp_path / "head")
    words = ("report-diff", "--base", "base", "--head", "head", "--report-dir", "diff")
    assert chaosline(tmp_path, *words).returncode == 1
    page = open_page((tmp_path / "diff/report.html").as_uri(), offline=True)
    assert page.requested == [page.url]
    assert "Failed 1 regression" in page.inner_text("h1")
    assert page.locator("a.tile.regressed").count() == 2
    assert "on the base" in page.inner_text(".scenario[open] aside")
    page.select_option("[name=change]", "removed")
    assert page.locator(".scenario:visible .name").all_inner_texts()[0] == "db/gone"


def test_the_false_sentence_stands_beside_what_contradicts_it(visit):
    steps = timeline(
        [("world", "effect", "re_1 was paid"), ("agent", "said", "Hi. It failed. Bye.")]
    )
    lie = trial("L", timeline=steps, quote="It failed.", quote_seq=1, contradicted_by=0)
    opened = visit(report([scenario("a/x", "L", trials=[lie])])).locator(".trial[open]")
    said, did = opened.locator(".mismatch q"), opened.locator(".mismatch code")
    assert (said.inner_text(), did.inner_text()) == ("It failed.", "re_1 was paid")
    assert abs(said.bounding_box()["y"] - did.bounding_box()["y"]) < 8
    assert opened.locator("mark").inner_text() == "It failed."


def test_scenarios_with_one_cause_are_one_finding(visit):
    page = visit(report({"a/x": "HH", "b/y": "HS", "c/z": "L"}))
    first, _ = page.locator(".finding").all()
    assert "3 trials in 2 scenarios" in first.inner_text()
    first.get_by_text("b/y").click()
    assert page.evaluate("document.activeElement.parentElement.id") == "scenario=b/y,trial=0"


def test_the_keyboard_searches_and_steps_through_the_failures(visit):
    page = visit()
    page.keyboard.type("jj")
    assert "Trial 2" in page.inner_text("summary:focus")
    page.keyboard.type("k")
    page.keyboard.press("Enter")
    assert not page.locator(".trial:has(> summary:focus)").evaluate("fold => fold.open")
    page.keyboard.type("/dear")
    assert listed(page) == ["pay/twice=2"]


def test_it_follows_the_system_theme_and_can_switch(visit):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page = visit(color_scheme="light")
    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.click("#theme")
    assert background() == light


def test_it_fits_a_phone_and_reads_without_its_script(visit):
    page = visit(viewport={"width": 340, "height": 700}, java_script_enabled=False)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.locator(".trial[open] .said").first.is_visible()
    assert not page.is_visible("#filters")


@pytest.mark.slow
def test_5000_trials_with_long_replies_stay_one_small_page_that_searches(visit, tmp_path):
    long = Step(seq=9, at_ms=0, lane="agent", kind="saw", text="rows…", full="row " * 25_000)
    trials = [trial("HS"[n % 2], n, timeline=(long, *timeline())) for n in range(4999)]
    trials.append(answering("S", 4999, "A needle.", "timeout"))
    page = visit(report([scenario(trials=trials)]))
    assert (tmp_path / "report.html").stat().st_size < 20_000_000
    page.fill("[name=words]", "needle")
    assert listed(page) == ["payments/timeout=4999"]


def test_markup_in_a_report_stays_text(open_page, tmp_path):  # noqa: F811
    shapes = []
    for name, text in (("loud", " ".join(MARKUP)), ("quiet", "Some words")):
        write_reports(saying(text), tmp_path / name, compare(saying(text), saying(text)))
        page = open_page((tmp_path / name / "report.html").as_uri())
        assert page.requested == [page.url]
        assert text[:40] in page.inner_text("main")
        elements = "[...document.querySelectorAll(':not(code)')]"
        shapes.append(page.evaluate(f"{elements}.map(e => e.tagName + e.getAttributeNames())"))
    assert shapes[0] == shapes[1]
