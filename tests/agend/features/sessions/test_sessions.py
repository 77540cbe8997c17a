import pytest

from adapters.history import PastConversation
from agend.errors import UserError
from agend.features.sessions import following
from tests.support.memory_backend import Gate, Sh
from tests.support.memory_fleet import SECRET, labels


@pytest.fixture(autouse=True)
async def started(fleet):
    await fleet.start()


def store(fleet, session_id, title, minutes=0, backend="claude-code", **facts):
    past = PastConversation(session_id, title, fleet.now - 60 * minutes, **facts)
    fleet.script.history(backend).stored.append(past)


async def choose(fleet, part, name="web"):
    card = await fleet.answer_to(name, "/sessions")
    return await fleet.answer_to_press(card, next(one for one in labels(card) if part in one))


async def hand_off(fleet, directory, **params):
    class Connection(list):
        send = list.append

    replies = Connection()
    await fleet.app.server.streams["handoff"]({"directory": str(directory), **params}, replies)
    await fleet.idle()
    return replies[0]


async def test_the_list_has_titles_ages_and_where_each_began(fleet):
    assert "no other conversation" in (await fleet.answer_to("web", "/sessions")).text
    await fleet.turn("web", "hello")
    store(fleet, fleet.agent("web").conversation.session_id, "The present")
    store(fleet, "a", f"Deploy with {SECRET}\nand much else, at length", 5)
    store(fleet, "b", "結帳頁面", 180, backend="codex")
    store(fleet, "c", "", 1)
    for number in range(9):
        store(fleet, f"own-{number}", f"Chat {number}", 10 + number, by_agend=True)

    card = await fleet.answer_to("web", "/resume")
    assert labels(card) == [
        "🖥 Deploy with [redacted] and much… · 5m",
        *(f"💬 Chat {number} · {10 + number}m" for number in range(6)),
        "🖥 結帳頁面 · Codex · 3h",
    ]
    assert "“The present”" in card.text
    assert SECRET not in fleet.dump()
    assert labels(await fleet.answer_to("web", "/sessions CHAT 8")) == ["💬 Chat 8 · 18m"]


async def test_a_session_of_another_cli_moves_the_agent_there_after_its_turn(fleet):
    store(fleet, "desk", "Checkout", backend="codex")
    fleet.on("long", gate := Gate(), "Finished.")
    fleet.say("web", "long")
    await gate.reached.wait()
    card = await fleet.answer_to("web", "/sessions")
    fleet.press(card, labels(card)[0])
    fleet.say("web", "go on")
    gate.open()
    await fleet.idle()
    shown = await fleet.expect("web", "answered in desk")
    assert (
        shown.preface
        == "▶️ Continuing “Checkout”.\nThe agent now runs on Codex.\nYou: asked in desk"
    )
    assert (fleet.session("web").backend, fleet.session("web").spec.resume) == ("codex", "desk")


async def test_a_session_that_a_terminal_opens_later_is_left_to_it(fleet):
    store(fleet, "desk", "Checkout")
    await choose(fleet, "Checkout")
    await fleet.turn("web", "first")
    fleet.script.history("claude-code").open.add("desk")
    await fleet.turn("web", "second")
    assert [session.id for session, _ in fleet.script.prompts] == ["desk", "fork-1"]
    await fleet.expect("web", "goes on in a copy")


async def test_another_agents_conversation_is_copied_and_an_open_one_of_kiros_refused(fleet):
    await fleet.turn("api", "hello")
    store(fleet, fleet.agent("api").conversation.session_id, "Theirs", backend="codex")
    store(fleet, "locked", "Locked", backend="kiro-cli")
    fleet.script.history("kiro-cli").open.add("locked")
    assert "in a copy" in (await choose(fleet, "Theirs")).preface
    assert "open in a terminal" in (await choose(fleet, "Locked")).text
    assert fleet.agent("web").conversation.session_id == "fork-1"


async def test_an_earlier_conversation_hears_which_rules_were_withdrawn_meanwhile(fleet):
    fleet.request("memory.add", text="Use tabs", scope=None, agent=None, project=None)
    await fleet.turn("web", "hello")
    store(fleet, fleet.agent("web").conversation.session_id, "Earlier")
    await fleet.turn("web", "/new")
    fleet.db.execute("DELETE FROM rules")
    await choose(fleet, "Earlier")
    await fleet.turn("web", "back")
    assert (
        "no longer apply, so stop following them:\n- Use tabs" in fleet.prompts("back")[0].context
    )


async def test_what_an_undo_left_behind_is_not_listed(fleet):
    await fleet.turn("web", "hello")
    await fleet.turn("web", "write", Sh("touch a"))
    store(fleet, fleet.agent("web").conversation.session_id, "Hello")
    await fleet.answer_to_press(await fleet.answer_to("web", "/undo"), "Restore")
    assert "no other conversation" in (await fleet.answer_to("web", "/sessions")).text


async def test_handoff_finds_the_latest_terminal_session_and_the_right_agent(fleet):
    web = fleet.directory("web")
    store(fleet, "own", "From chat", 0, by_agend=True)
    with pytest.raises(UserError, match="No terminal session"):
        await hand_off(fleet, web)
    store(fleet, "old", "Older", 9)
    store(fleet, "new", "Newer", 1, backend="codex")
    here = {"working_directory": str(web), "backend": "codex"}
    fleet.configure({"web": {}, "api": {}, "twin": here})
    assert (await hand_off(fleet, web))["agent"] == "twin"
    assert (await fleet.expect("twin", "answered in new")).buzz
    assert "agent" not in await hand_off(fleet, fleet.root)
    with pytest.raises(UserError, match="api works in"):
        await hand_off(fleet, web, agent="api")
    fleet.configure({"web": here, "api": {}, "twin": here})
    with pytest.raises(UserError, match="work here: web, twin"):
        await hand_off(fleet, web)


async def test_a_copy_is_left_to_a_terminal_too_and_a_redo_to_another_agent(fleet):
    history = fleet.script.history("claude-code")
    fleet.configure({"web": {}, "api": {"working_directory": str(fleet.directory("web"))}})
    store(fleet, "desk", "Checkout")
    await choose(fleet, "Checkout")
    await fleet.turn("web", "write", Sh("touch a"))
    await fleet.answer_to_press(await fleet.answer_to("web", "/undo"), "Restore")
    await choose(fleet, "Checkout", name="api")
    await fleet.answer_to_press(await fleet.answer_to("web", "/redo"), "Restore")
    await fleet.turn("web", "first")
    history.open.add("fork-2")
    await fleet.turn("web", "second")
    assert [session.id for session, _ in fleet.script.prompts] == ["desk", "fork-2", "fork-3"]


async def test_the_summary_learns_of_the_other_conversation_and_no_review_does(fleet):
    store(fleet, "desk", "Checkout")
    await choose(fleet, "Checkout")
    for number in range(10):
        await fleet.turn("web", f"message {number}")
    (review,) = await fleet.until(lambda: list(fleet.script.queries))
    await fleet.turn("web", "/new")
    assert "in desk" not in review.text
    assert "asked in desk" in fleet.script.queries[-1].text


@pytest.mark.parametrize(
    ("seen", "last"), [("a b", "b"), ("a ab a -", "b"), ("a ab b ab b", "a"), ("a - a", "a")]
)
async def test_the_conversation_left_open_is_the_last_that_was_opened(monkeypatch, seen, last):
    looks = [set(look) - {"-"} for look in seen.split()]
    monkeypatch.setattr(following, "CHECK_SECONDS", 0.001)
    monkeypatch.setattr(following, "is_alive", lambda _: bool(looks))
    monkeypatch.setattr(following, "_open_in", lambda *_: looks.pop(0))
    opened = await following._last_opened(None, None)
    assert max(opened, key=opened.get) == last
