import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.console import PATIENCE_MS, Browser

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def browser():
    """For one test only, since Playwright keeps an event loop running in this thread."""
    with sync_playwright() as playwright:
        browser = Browser(playwright)
        yield browser
        browser.close()
    assert browser.problems == []
