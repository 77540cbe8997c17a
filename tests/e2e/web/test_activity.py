"""The Activity page in Chromium."""

import re

from playwright.sync_api import expect

from adapters.scripted.script import HostCall, Reply
from tests.support.console import overflows, wait_until_live


def test_it_follows_real_use_and_its_buttons_act_on_limits_schedules_and_tasks(fleet, browser):
    limit = {"permissions": "full", "cost_guard": {"daily_limit_usd": 0.05}}
    fleet.start(limit, web={"backend": "claude-code"}, api={})
    page = browser.enter(fleet, width=390)
    page.get_by_role("link", name="Activity").click()
    wait_until_live(page)
    expect(page.locator("main")).to_contain_text("Nothing was used in these 7 days")

    # A schedule that is made here, and run now, has Codex put a task on the board.
    fleet.on(
        "Plan it", HostCall("task", {"action": "create", "title": "Ship <b>it</b>"}), "Listed."
    )
    page.get_by_text("Add a schedule").click()
    page.get_by_role("combobox", name="Agent").select_option(label="api")
    page.get_by_label("When").fill("weekdays 9am")
    page.get_by_label("Message").fill("Plan it")
    page.keyboard.press("Enter")
    schedule = page.get_by_role("article", name="#1")
    expect(schedule).to_contain_text("api · weekdays 09:00 · next")
    schedule.get_by_role("button", name="Run now").press("Enter")
    fleet.expect("api", "Listed.")
    page.locator("#open summary", has_text="Ship <b>it</b>").press("Enter")
    page.get_by_role("button", name="Done").press("Enter")
    expect(page.locator("#done")).to_contain_text("Ship <b>it</b>")
    schedule.get_by_text("Delete", exact=True).press("Enter")
    schedule.get_by_role("button", name="Yes, delete #1").press("Enter")
    expect(page.locator("main")).to_contain_text("No schedules")

    # Claude Code names a price, which passes the limit.
    page.get_by_role("link", name="Cost", exact=True).click()
    wait_until_live(page)
    fleet.on("Spend", Reply(("Spent.",), input_tokens=50_000, output_tokens=2_000))
    fleet.say("web", "Spend")
    paused = fleet.expect("web", "Paused at the daily limit", button="Resume")
    cost = re.search(r"(\S+) spent today", paused.text)[1]
    table = page.get_by_role("region", name="By agent")
    expect(table.get_by_role("row", name="web").get_by_role("cell")).to_have_text(["52.0k", cost])
    expect(table.get_by_role("row", name="api")).to_contain_text("no price")
    bar, plot = page.locator(".plot rect").bounding_box(), page.locator(".plot").bounding_box()
    assert bar["height"] > plot["height"] / 2
    assert bar["x"] > plot["x"] + plot["width"] * 6 / 7
    page.get_by_text("By day").press("Enter")
    expect(page.get_by_role("region", name="By day")).to_contain_text(f"≥ {cost}")
    assert not overflows(page)

    page.get_by_role("button", name="Resume").press("Enter")
    expect(page.locator(".gauge", has_text="web")).not_to_contain_text("Paused")
    fleet.chat("web", "Go on")
