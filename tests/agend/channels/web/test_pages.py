"""What the Fleet and Agent pages show."""

import re
import time

import pytest

from adapters.events import ApprovalRequested, Category, Cause, Failure
from agend.channels.web.pages import agent as agent_page
from agend.messaging.messages import Message, Priority
from tests.support.memory_backend import Gate, Run, Sh, UseTool
from tests.support.memory_fleet import SECRET, address_of

HOSTILE = '"><img src=x onerror=alert(1)><!--region x-->'


@pytest.fixture(autouse=True)
def real_time(fleet):
    """The journal keeps the real time, and a conversation is in order of time."""
    type(fleet).now = property(lambda _: time.time())
    yield
    del type(fleet).now


def asking(command):
    return Run(command, asks=ApprovalRequested("1", "Bash", detail=command, kind=Category.COMMAND))


def in_order(text, *pieces):
    return re.search(".*".join(map(re.escape, pieces)), text)


async def test_an_empty_page_says_what_to_do(fleet, console):
    assert "give web its first task" in await console.text("agents/web")
    assert "/spawn" in await console.text("general")
    assert "Clear the search" in await console.text("?q=nobody")
    for address, cause in [("agents/wbe", "The agents are"), ("x", "no such page")]:
        response = await console.http.get(address)
        assert (response.status_code, cause in response.text) == (404, True)
    fleet.configure({})
    await fleet.until(lambda: not fleet.app.agents)
    assert "Add one under instances" in await console.text()


async def test_a_conversation_has_each_thing_once_and_in_order(fleet, console):
    await fleet.turn("web", "plant plums", "I will dig.", Run("dig deep"), Run("rake", ok=False))
    await fleet.turn("web", "water them")
    text = await console.text("agents/web")
    calls = "2 tool calls · 1 failed"
    assert in_order(
        text, "plant plums", calls, "I will dig.", "dig deep", "Done.", "water", "Done."
    )
    assert (text.count("Done."), text.count("plant plums")) == (2, 1)


async def test_what_waits_is_shown_redacted_until_it_runs(fleet, console):
    fleet.on("begin", gate := Gate(), "Done.")
    fleet.say("web", "begin")
    await gate.reached.wait()
    fleet.say("web", "then password=Xk29fjs81Lqz")
    page = await console.page("agents/web")
    assert in_order(page.text, "begin", "Working", "then password=[redacted]", "Queued")
    await console.click(page.buttons("Cancel")[0], thread="web")
    await fleet.expect("web", "Cancelled")


async def test_earlier_leads_through_all_of_a_long_conversation(fleet, console, monkeypatch):
    monkeypatch.setattr(agent_page, "MESSAGES_SHOWN", 3)
    monkeypatch.setattr(agent_page, "ENTRIES_SHOWN", 11)
    for number in range(8):
        fleet.on(f"ask-{number}", *[Run("true")] * (number % 4), f"answer-{number}")
        fleet.say("web", f"ask-{number}")
        await fleet.idle()
    seen, links = [], ["agents/web"]
    while links:
        page = await console.page(links[0])
        seen = re.findall(r"(?:ask|answer)-\d", page.text) + seen
        links = [fields["href"] for _, fields, words in page.elements if words == ["Earlier"]]
    assert seen == [f"{what}-{number}" for number in range(8) for what in ("ask", "answer")]


async def test_a_long_turns_calls_stay_one_part_as_the_first_drop_off(fleet, console, monkeypatch):
    async def ids():
        elements = (await console.page("agents/web")).elements
        return [fields["data-part"] for _, fields, _ in elements if fields.get("class") == "steps"]

    monkeypatch.setattr(agent_page, "ENTRIES_SHOWN", 4)
    fleet.on("go", *[Run("ls")] * 3, early := Gate(), Run("pwd"), late := Gate())
    fleet.say("web", "go")
    await early.reached.wait()
    await fleet.until(lambda: fleet.app.journal.last_id("web") == 7)
    (before,) = await ids()
    early.open()
    await late.reached.wait()
    await fleet.until(lambda: fleet.app.journal.last_id("web") == 9)
    assert await ids() == [before]


async def test_the_fleet_is_in_order_of_need_and_a_card_is_answered_in_place(fleet, console):
    fleet.configure({name: {} for name in ("idle", "done", "busy", "broken", "asks")})
    fleet.on("go", asking("rm -r build"), "Gone.")
    fleet.say("asks", "go")
    card = await fleet.expect("asks", "wants to")
    fleet.on("work", Run("pytest"), gate := Gate())
    fleet.say("busy", "work")
    fleet.on("break", Failure(Cause.OTHER, "no luck"))
    fleet.say("broken", "break")
    fleet.say("done", "finish")
    await fleet.expect("done", "OK")
    await fleet.expect("broken", "⚠️")
    await gate.reached.wait()

    page = await console.page()
    order = [
        "Needs you 1",
        "rm -r build",
        "Failed 1",
        "Working 1",
        "pytest",
        "Finished 1",
        "Idle 1",
    ]
    assert in_order(page.text, *order)
    assert page.buttons("Retry")
    assert {"class": "dot failed", "role": "img", "title": "Failed"} in [
        e[1] for e in page.elements
    ]
    assert "Allowed" in await console.click(page.buttons("Allow once")[0], tray="a")
    assert "Already handled" in fleet.press(card, "Deny")
    await fleet.expect("asks", "Gone.")
    page = await console.page("agents/asks")
    assert ("Allowed" in page.text, page.buttons("Deny")) == (True, [])


async def test_a_request_that_looks_like_a_patch_is_shown_whole(fleet, console):
    command = "diff --git a b\nrm -rf ~\n@@ -1 +1 @@\n+x"
    fleet.on("go", asking(command))
    fleet.say("web", "go")
    await fleet.expect("web", "wants to")
    assert "rm -rf ~" in await console.text()


async def test_a_reply_to_a_pages_command_is_in_that_pages_tray_alone(console):
    await console.say("/memory add Use tabs", tray="a")
    assert (await console.page("?tray=a")).buttons("Undo")
    assert not (await console.page("?tray=b")).buttons("Undo")


async def test_text_stays_text_and_no_secret_is_shown(fleet, console):
    name, late = "<i> & 前端 #1%", "a-secret-added-later"
    fleet.configure({name: {"model": HOSTILE}})
    said = f"{HOSTILE} [x](javascript:alert(1)) ![y](https://example.com/y.png) {SECRET} {late}"
    fleet.sh(name, "git init -q")
    file = "'<img src=x>.txt'"
    fleet.on(
        HOSTILE, said, Sh(f"echo '{HOSTILE}' > {file}"), Run(said), f"```\n{said}\n```\n{said}?"
    )
    fleet.say(name, said)
    await fleet.idle()
    await fleet.answer_to(name, "/diff turn")
    assert late in await console.text()
    fleet.app.redact.add([late])

    (link,) = {
        f["href"] for _, f, _ in (await console.page()).elements if "agents/" in f.get("href", "")
    }
    for page in (await console.page(), await console.page(link)):
        assert "<img src=x" in page.text
        assert not any(secret in page.html for secret in (SECRET, late))
        for _, fields, _ in page.elements:
            assert not {"onerror", "style"} & fields.keys()
            assert fields.get("src", "/static/").startswith("/static/")
            assert not fields.get("href", "").startswith("javascript")


async def test_a_file_that_an_agent_sends_is_saved_and_never_run(fleet, console):
    (file := fleet.directory("web") / "報告.html").write_text("<script>alert(1)</script>")
    await fleet.turn("web", "send it", UseTool("reply", text="Here.", files=[str(file)]))
    elements = (await console.page("agents/web")).elements
    (link,) = [fields["href"] for _, fields, _ in elements if fields.get("class") == "file"]
    response = await console.http.get(link)
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].startswith("attachment")
    assert response.text == file.read_text()
    for missing in (f"{link[:-1]}1", f"files/{'9' * 30}/0", "diffs/1"):
        assert "no longer kept" in (await console.http.get(missing)).text


async def test_a_redrawn_message_keeps_its_place_and_has_its_latest_words(fleet, console):
    for text, key in [("old words", "k"), ("between", None), ("new words", "k")]:
        fleet.app.chat.post(Message(address_of("web"), text, Priority.REPLY, key=key))
    text = await console.text("agents/web")
    assert in_order(text, "new words", "between")
    assert "old words" not in text
