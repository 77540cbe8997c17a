"""An agent's page in Chromium, on the real CLIs."""

import re
import threading

import pytest
from playwright.sync_api import expect

from adapters.scripted.script import Pieces, Reply, Shell, WriteFile
from tests.support.console import overflows, wait_until_live
from tests.support.fleet import Gate
from tests.support.telegram import TOKEN

HOSTILE = "<img src=x onerror=alert(1)>"


def write(page, text, key="Enter"):
    box = page.get_by_role("textbox", name="Write to")
    box.fill(text)
    box.press(key)
    expect(box).to_have_value("")


def button(page, name):
    return page.locator("#scroller").get_by_role("button", name=name, exact=True).last


def conversation(page):
    return [one.strip() for one in page.locator(".bubble, .answer > .prose").all_inner_texts()]


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_a_turn_streams_is_steered_and_is_undone(fleet, browser, backend, tmp_path):
    fleet.start(web={"backend": backend})
    file, held, more = fleet.directory("web") / "a.py", Gate(Shell("ls")), threading.Event()
    file.write_text("print('old')\n")
    halves = (f"## Done\n\nI changed **one** file. {TOKEN[:24]}", f"{TOKEN[24:]} {HOSTILE}")
    fleet.on(
        "fix it",
        Reply(("Let me look.", Shell("cat a.py"))),
        Shell("echo \"print('<b>new</b>')\" > a.py"),
        held,
        Pieces((halves[0], more.wait, halves[1])),
    )
    page = browser.enter(fleet, "web")
    expect(page.get_by_text("give web its first task")).to_be_visible()

    (upload := tmp_path / "notes <1>.txt").write_text("pears")
    page.locator("[type=file]").set_input_files(upload)
    write(page, f"fix it {HOSTILE}")
    held.wait()
    (stored,) = re.findall(r"\[Attached file: (.+?)\]", fleet.requests("fix it")[0].new_text)
    assert stored == str(*(fleet.home / "uploads" / "web").iterdir())
    expect(page.locator(".bubble")).to_have_text(f"fix it {HOSTILE}📎 notes_1_.txt")
    assert fleet.expect("web", f"🖥 fix it {HOSTILE}").silent

    page.get_by_text("2 tool calls").click()
    page.locator(".steps li summary", has_text="a.py").first.click()
    expect(page.locator(".output").first).to_contain_text("print('old')")
    write(page, "use tabs", "Control+Enter")
    expect(page.locator(".pending")).to_contain_text("Goes in at the next step")
    held.open()
    try:
        expect(page.locator(".draft strong")).to_have_text("one")
        assert TOKEN[:12] not in page.content()
        expect(page.locator(".output").first).to_be_visible()  # it stayed unfolded
    finally:
        more.set()
    expect(page.locator(".answer")).to_contain_text(f"I changed one file. [redacted] {HOSTILE}")
    expect(page.locator(".answer").get_by_role("heading")).to_have_text("Done")
    expect(page.locator(".draft, .progress, .pending, #scroller img")).to_have_count(0)
    assert fleet.requests("use tabs")
    fleet.expect("web", "I changed one file.")

    button(page, "Diff").click()
    expect(page.locator(".patch .add")).to_contain_text("+print('<b>new</b>')")
    expect(page.locator(".patch .del")).to_contain_text("-print('old')")
    button(page, "Undo").click()
    button(page, "Restore").click()
    expect(page.locator(".changed")).to_contain_text("Undone")
    assert file.read_text() == "print('old')\n"
    fleet.expect("web", button="Redo")


def test_on_a_phone_a_turn_is_cancelled_a_long_diff_read_and_a_session_switched(fleet, browser):
    fleet.start(web={"backend": "claude-code"})
    lines = "".join(f"row_{number} = '{'wide ' * 30}'\n" for number in range(500))
    fleet.on("the plum tree", WriteFile(str(fleet.directory("web") / "rows.py"), lines), "Planted.")
    fleet.say("web", "the plum tree")
    page = browser.enter(fleet, "web", width=390, has_touch=True, is_mobile=True)
    expect(page.locator(".answer")).to_contain_text("Planted.")

    button(page, "Diff").click()
    page.get_by_role("link", name="Open the whole diff").click()
    expect(page.locator(".patch .add")).to_have_count(500)
    assert not overflows(page)
    page.get_by_role("link", name="Back to web").click()

    page.get_by_role("button", name="New session").click()
    fleet.on("think hard", held := Gate())
    page.get_by_role("textbox").fill("think hard")
    page.get_by_role("button", name="Send").click()
    held.wait()
    button(page, "Cancel").click()
    expect(page.locator(".notice").last).to_contain_text("Cancelled")
    held.open()

    page.get_by_role("button", name="Sessions").click()
    page.get_by_role("button", name="the plum tree").click()
    assert "Planted." in fleet.chat("web", "where were we").text
    assert not fleet.requests("where were we")[-1].text.count("think hard")
    assert not overflows(page)


def test_after_kill_9_the_page_comes_back_with_nothing_missing_or_doubled(fleet, browser):
    fleet.start(web={})
    page = browser.enter(fleet, "web")
    fleet.on("apples", "Answer one.")
    fleet.on("berries", held := Gate())
    fleet.on("cherries", "Answer three.")
    fleet.on("damsons", "Answer four.")
    write(page, "apples")
    expect(page.locator(".answer")).to_have_count(1)
    write(page, "berries")
    held.wait()
    write(page, "cherries")
    expect(page.locator(".pending")).to_contain_text("Queued")

    fleet.kill()
    expect(page.get_by_text("Not connected")).to_be_visible()
    box = page.get_by_role("textbox")
    box.fill("damsons")
    box.press("Enter")
    expect(page.get_by_text("The fleet did not answer")).to_be_visible()
    expect(box).to_have_value("damsons")
    fleet.start()
    held.open()
    wait_until_live(page)
    expect(page.locator(".answer").last).to_contain_text("Answer three.")
    box.press("Enter")

    expect(page.locator(".answer").last).to_contain_text("Answer four.")
    whole = [
        "apples",
        "Answer one.",
        "berries",
        "cherries",
        "Answer three.",
        "damsons",
        "Answer four.",
    ]
    assert conversation(page) == whole
    expect(page.get_by_role("button", name="Continue")).to_have_count(1)
    expect(page.locator(".progress, .pending")).to_have_count(0)
    page.reload()
    assert conversation(page) == whole
    assert [len(fleet.requests(words)) for words in ("cherries", "damsons")] == [1, 1]
