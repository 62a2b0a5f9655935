"""A real Chromium. Import `browser` and `open_page` into a test module marked `browser`."""

import pytest

from tests.support.engine import find_browser


# Playwright keeps an event loop running in this thread, so it must end before an async test starts.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_browser())
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Opens an address with Playwright's context options. Any error in a page fails the test.

    The page's `requested` lists every address that it asked for.
    """
    pages, errors = [], []

    def open_(url, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.requested = []
        page.set_default_timeout(60_000)
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(url)
        return page

    yield open_
    for page in pages:
        page.close()
    assert errors == []
