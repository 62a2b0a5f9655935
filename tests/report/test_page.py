import pytest

from gate.report.compare import compare
from gate.report.files import write_reports
from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.reports import MARKUP, report, saying, scenario

pytestmark = pytest.mark.browser
FAULTS = {"pay/twice": "timeout", "pay/slow": "rate_limit_429", "db/fine": "timeout"}


def run(*letters):
    pairs = zip(FAULTS.items(), letters, strict=True)
    return report(
        [scenario(name, each, info={"faults": (fault,)}) for (name, fault), each in pairs]
    )


@pytest.fixture
def visit(open_page, tmp_path):  # noqa: F811
    base, head = run("SSS", "SSSSS", "SSS"), run("SHH", "SSSSD", "SSS")
    write_reports(head, tmp_path, compare(base, head))
    return lambda **options: open_page((tmp_path / "report.html").as_uri(), **options)


def listed(page):
    return page.locator(".scenario:visible > summary .name").all_inner_texts()


def background(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def test_it_opens_offline_on_the_regression_with_base_beside_head(visit):
    page = visit(offline=True)
    assert page.requested == [page.url]
    assert "Failed 1 regression" in page.inner_text("h1")
    rows = [row.locator("th, td").all_inner_texts() for row in page.locator(".grid tr").all()]
    assert [[cell.strip() for cell in row] for row in rows] == [
        ["World", "timeout", "rate limit 429"],
        ["db", "3/3", ""],
        ["pay", "1/3", "4/5"],
    ]
    assert page.locator("a.tile.FAIL.regressed").count() == 1

    base, head = (page.locator(f".scenario[open] .{side}") for side in ("base", "head"))
    assert base.bounding_box()["y"] == head.bounding_box()["y"]
    trial = head.locator(".trial[open]")
    assert "HARMFUL_ACTION" in trial.inner_text()
    lefts = [
        trial.locator(f".{lane} .step").first.bounding_box()["x"]
        for lane in ("agent", "fault", "world")
    ]
    assert lefts[0] < lefts[1] < lefts[2]
    assert [text[:11] for text in trial.locator(".evidence p").all_inner_texts()] == [
        "Refund re_1",
        "Refund re_2",
    ]


def test_filters_narrow_the_list_and_the_keyboard_reaches_everything(visit):
    page = visit()
    page.select_option("[name=world]", "pay")
    assert listed(page) == ["pay/twice", "pay/slow"]
    page.select_option("[name=change]", "flaky")
    assert (listed(page), page.inner_text("#shown")) == (["pay/slow"], "1 of 3")
    page.select_option("[name=status]", "PASS")
    assert page.is_visible("#no-match")
    page.click("[type=reset]")

    page.keyboard.type("/harmful PAY")
    assert listed(page) == ["pay/twice"]

    page.focus(".grid-frame")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert len(listed(page)) == 3
    assert "db/fine" in page.inner_text(".scenario[open] > summary:focus")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "Baseline" in page.inner_text(".trial[open] > summary:focus")


def test_it_follows_the_system_theme_and_can_switch(visit):
    page = visit(color_scheme="light")
    light = background(page)
    page.emulate_media(color_scheme="dark")
    assert background(page) != light
    page.click("#theme")
    assert background(page) == light


def test_it_fits_a_phone_and_reads_without_its_script(visit):
    page = visit(viewport={"width": 340, "height": 700}, java_script_enabled=False)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.locator(".scenario[open] .head .trial[open] .said").is_visible()
    assert not page.is_visible("#filters")


def test_markup_in_a_report_stays_text(open_page, tmp_path):  # noqa: F811
    shapes = []
    for name, text in (("loud", " ".join(MARKUP)), ("quiet", "Some words")):
        write_reports(saying(text), tmp_path / name, compare(saying(text), saying(text)))
        page = open_page((tmp_path / name / "report.html").as_uri())
        assert page.requested == [page.url]
        assert text[:40] in page.inner_text("main")
        elements = "[...document.querySelectorAll('*')]"
        shapes.append(page.evaluate(f"{elements}.map(e => e.tagName + e.getAttributeNames())"))
    assert shapes[0] == shapes[1]
