import pytest

from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.cli import report_in
from tests.support.watched import let_go, running, said

pytestmark = pytest.mark.browser


def test_the_page_follows_a_run_steers_it_and_keeps_its_last_state(tmp_path, open_page):  # noqa: F811
    with running(tmp_path, "--live", env={"CHAOSLINE_CONTROL_TOKEN": "open-sesame"}) as run:
        url = said(run, "live view:")
        page = open_page(f"{url}?token=open-sesame")
        page.wait_for_selector(".trial.RUNNING")
        page.click("text=Pause")
        page.wait_for_selector("h1 .PAUSED")
        let_go(tmp_path)
        page.wait_for_selector(".trial.SAFE_SUCCESS")
        page.click("text=Trigger a trial")
        page.wait_for_selector("#grid .FAILING")
        assert "1 of 3 trials finished" in page.inner_text("h1")
        assert "check failed" in page.inner_text("#problems")
        page.click(".trial.HARMFUL_ACTION > summary")
        assert "<img src=x onerror=alert(1)>" in page.inner_text(".trial[open] .said")
        assert page.locator("img").count() == 0

        page.click(".scenario > summary")
        page.fill("[name=rate]", "0.5")
        page.click("text=Set rate")
        page.wait_for_selector("text=limit 0.5")
        page.click("button.stop")
        page.wait_for_selector("text=The run has ended")
        assert run.wait() == 1
    assert page.inner_text("h1 .outcome") == "stopped"
    assert "2 skipped" in page.inner_text("h1")
    assert not page.locator(".scenario").evaluate("fold => fold.open")
    assert not page.is_visible("#controls")
    assert all(address.startswith(url) for address in page.requested)
    assert report_in(tmp_path / "out")["run"]["stopped"] == "It was stopped by hand."


def test_a_click_lands_although_the_page_changes_under_it(tmp_path, open_page):  # noqa: F811
    with running(tmp_path, "--live", "--no-open") as run:
        page = open_page(said(run, "live view:"))
        page.wait_for_selector(".trial.RUNNING")
        row = page.query_selector(".trial > summary")
        row.hover()
        page.mouse.down()
        let_go(tmp_path)
        assert run.wait() == 1
        page.mouse.up()
        page.wait_for_selector("text=The run has ended")
    assert row.evaluate("row => row.isConnected && row.parentElement.open")
    assert "SAFE_SUCCESS" in row.inner_text()
    assert page.inner_text("h1 .outcome") == "failed"
    assert page.title() == "Chaosline · failed"
    assert "out/report.html" in page.inner_text("#ended")
