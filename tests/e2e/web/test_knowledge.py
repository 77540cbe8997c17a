"""The Knowledge page in a browser, beside Telegram, from a correction to a skill rolled back."""

from playwright.sync_api import expect

from adapters.scripted.script import HostCall, Shell, Structured
from tests.e2e.test_skills import UPDATE, writes
from tests.support.console import overflows, wait_until_live
from tests.support.fleet import NO_ACTION
from tests.support.knowledge import check, proposing

SKILL = {"scope": "user", "name": "deploy", "change": "Tag first", "summary": "Tag", "quote": ""}
PAGE = {"title": "Ports", "body": "The shop is on <b>8080</b>.", "quote": ""}


def remember(text, **fields):
    return HostCall("remember", {"text": text, "quote": text, "scope": "user"} | fields)


def review(request):
    is_for_skills = "This is a skill review" in request.text
    return Structured(proposing(skills=[SKILL], wiki=[PAGE])) if is_for_skills else NO_ACTION


def test_rules_guards_and_proposals_are_managed_from_the_page(fleet, browser):
    def press(label, within="main"):
        page.locator(within).get_by_role("button", name=label, exact=True).click()

    def turn_to(tab):
        page.locator(".tabs").get_by_role("link", name=tab).click()
        wait_until_live(page)

    fleet.background = review
    settings = {"permissions": "full", "reflection": {"enabled": True}}
    fleet.start(settings, web={"backend": "claude-code"}, api={"backend": "codex"})
    page = browser.enter(fleet)
    page.get_by_role("link", name="Knowledge").click()
    main, panel, tray = (page.locator(one) for one in ("main", ".rule-panel", ".tray"))
    expect(main).to_contain_text("No rules yet")

    # A rule appears as it is learned, and is enforced from here.
    rule = remember("Never push", guard={"command": "git push"})
    fleet.on("Never push", Shell("git push nowhere"), rule, "Understood.")
    fleet.say("web", "Never push")
    notice = fleet.expect("web", "🧠", button="Enforce")
    page.get_by_role("link", name="Never push").click()
    expect(panel).to_contain_text("It would have stopped 1 of 1 command.")
    press("Enforce")
    fleet.expect("web", "Enforced: stops “git push”")
    assert "Already handled" in fleet.press(notice, "Enforce")

    # What is being typed outlasts the news that the guard has stopped a call.
    words = page.get_by_label("Words, up to")
    words.fill("/never push\n<b>anywhere</b>")
    fleet.on("Ship it", Shell("git push origin main"), "I could not push.")
    fleet.say("api", "Ship it")
    expect(panel).to_contain_text("git push origin main")
    press("Save")
    expect(page.locator(".rule")).to_contain_text("/never push <b>anywhere</b>")
    page.get_by_label("Move to").select_option(label="Agent api")
    press("Move")
    expect(page.locator(".scope")).to_contain_text("Agent api")
    press("Forget")
    expect(main).to_contain_text("No rules yet")
    tray.locator(".reply", has_text="Forgot").get_by_role("button", name="Undo").click()
    expect(page.locator(".rule")).to_have_count(1)
    page.get_by_role("searchbox").fill("pnpm")
    expect(main).to_contain_text("Nothing matches")

    # On a phone: a review is started, and a rule, a skill and a page are approved together.
    page.set_viewport_size({"width": 390, "height": 800})
    fleet.check = lambda request: Structured(check(loosens=True))
    fleet.on("You may merge", remember("You may merge"), "Noted.")
    fleet.say("web", "You may merge")
    card = fleet.expect("web", "Remember this?")
    turn_to("Reviews")
    expect(page.locator(".counters", has_text="web")).to_contain_text("Turns 2/10")
    press("Review now", ".counters:has-text('web')")
    expect(tray).to_contain_text("Reviewing now")
    turn_to("Waiting")
    expect(page.locator(".proposal")).to_have_count(3)
    expect(page.locator(".patch .add").last).to_contain_text("The shop is on <b>8080</b>.")
    assert not overflows(page)
    fleet.on(UPDATE, writes(), "I checked it.")
    page.get_by_label("Select all").check()
    press("Approve these")
    expect(main).to_contain_text("Nothing waits for you")
    assert "Already handled" in fleet.press(card, "No")
    assert "8080" in (fleet.home / "wiki" / "ports.md").read_text()

    turn_to("Skill changes")
    fleet.expect("web", "Published skill deploy v1")
    expect(page.locator(".patch .add").last).to_contain_text("Tag, then ship.")
    press("Roll back")
    expect(page.locator(".patch .del").last).to_contain_text("Tag, then ship.")
    assert not (fleet.home / "skills" / "deploy").exists()
