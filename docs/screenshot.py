"""Takes the READMEs' screenshots from a real run of `agend demo --web`: `make picture`."""

import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.console import Browser, link_in

PICTURES = {"en": "console.png", "zh-TW": "console.zh-TW.png"}
BUSY_AGENTS = 3
PATIENCE_MS = 300_000


def take(browser: Browser, locale: str, picture: Path) -> None:
    command = [sys.executable, "-m", "agend", "demo", "--web", "--no-open", "--locale", locale]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        assert demo.stdout
        try:
            page = browser.new_page(1360, 900, device_scale_factor=1.5)
            page.set_default_timeout(PATIENCE_MS)
            page.goto(link_in(next(line for line in demo.stdout if "http://" in line)))
            page.locator(".agent.needs_you").nth(1).wait_for()
            page.locator(".agent.failed").wait_for()
            page.locator(".agent.working li:nth-child(2)").nth(BUSY_AGENTS - 1).wait_for()
            page.screenshot(path=picture, animations="disabled")
        finally:
            demo.send_signal(signal.SIGINT)
            demo.communicate()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        for locale, name in PICTURES.items():
            take(Browser(playwright), locale, Path(__file__).with_name(name))
