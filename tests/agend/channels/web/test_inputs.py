"""What a page sends."""

from pathlib import Path

import pytest

from adapters.events import ApprovalRequested
from agend.channels.web import inputs
from tests.support.memory_backend import Gate, Run
from tests.support.memory_fleet import SECRET


async def upload(console, name, content, thread="web"):
    return await console.http.post(
        "upload", params={"thread": thread, "name": name}, content=content
    )


async def test_words_reach_the_agent_as_typed_once_and_the_other_channels_silently(fleet, console):
    words = f"  <b>x</b>\n\n\t繁體 '; DROP TABLE inbox; {SECRET}"
    for _ in range(2):
        await console.post("say", id="same", thread="web", text=words)
    await fleet.idle()
    assert [words in prompt.text for prompt in fleet.prompts()] == [True]
    echo, _ = fleet.shown("web")
    assert (echo.preface, echo.buzz) == (f"🖥 {words.replace(SECRET, '[redacted]')}", False)
    assert (await console.text("agents/web")).count("DROP TABLE") == 1


async def test_the_phone_buzzes_for_an_approval_and_for_an_answer_that_no_page_shows(
    fleet, console
):
    fleet.on("go", Run("ls", asks=ApprovalRequested("1", "Bash")), "Watched.")
    async with console.stream("agents/web") as events:
        await anext(events)
        await console.say("go", "web")
        fleet.press(card := await fleet.expect("web", "wants to"), "Deny")
        watched = await fleet.expect("web", "Watched.")
        await console.say("hello", "api")
        unwatched = await fleet.expect("api", "OK")
    assert [one.buzzes_on("telegram") for one in (card, watched, unwatched)] == [True, False, True]


async def test_a_reply_from_the_fleet_page_and_a_clis_command_are_each_told_once(fleet, console):
    for words in ("the blue one", "/security-review now", "long " * 5000):
        await console.say(words, "web", tray="a")
        await fleet.idle()
    blue, command, long = (one.preface for one in fleet.shown("web") if one.text != "OK")
    assert (blue, command, len(long) < 2000) == ("🖥 the blue one", "🖥 /security-review now", True)


async def test_another_channels_message_that_is_redrawn_from_here_still_works_there(fleet, console):
    fleet.say("web", "/memory add Use tabs")
    fleet.say("web", "/memory")
    await console.click((await console.page("agents/web")).buttons("1")[0])
    assert "Use tabs" in fleet.press(fleet.posted[-1], "Forget")


async def test_a_steer_and_a_new_conversation_are_told_to_the_other_channels(fleet, console):
    fleet.on("begin", gate := Gate(), "Done.")
    fleet.say("web", "begin")
    await gate.reached.wait()
    await console.say("/steer use tabs", "web")
    gate.open()
    await fleet.idle()
    assert [one.preface for one in fleet.shown("web") if one.is_echo] == ["🖥 use tabs"]
    await console.say("/new clean", "web")
    await fleet.idle()
    assert "Starting fresh" in fleet.shown("web")[-1].text


@pytest.mark.parametrize("name", ["../../.env", "a\\b;$(x).txt", "報告 1.txt", "", "x" * 500])
async def test_a_file_stays_in_its_agents_folder_whatever_its_name(fleet, console, name):
    stored = (await upload(console, name, b"\0\xff")).json()["file"]
    await console.say("", "web", files=[stored])
    await fleet.idle()
    (file,) = (fleet.home.uploads / "web").iterdir()
    assert file.read_bytes() == b"\0\xff"
    assert fleet.prompts(f"[Attached file: {file}]")


async def test_a_picture_is_given_as_one(fleet, console):
    stored = (await upload(console, "shot.PNG", b"png")).json()["file"]
    await console.say("look", "web", files=[stored])
    await fleet.idle()
    assert [Path(image).name for image in fleet.prompts()[0].images] == [stored]


@pytest.mark.parametrize(
    ("said", "status", "cause"),
    [
        ({"text": " \n"}, 400, "Write something"),
        ({"text": None}, 400, "text: "),
        ({"id": "../x"}, 400, "id: "),
        ({"thread": "gone"}, 404, "not in the fleet"),
        ({"thread": "/mirror"}, 404, "not in the fleet"),
        ({"thread": 7}, 404, "not in the fleet"),
        ({"files": ["../../.env"]}, 404, "no longer there"),
        ({"files": ["x"] * 11}, 400, "at most 10"),
        ({"text": "x" * inputs.MAX_REQUEST_BYTES}, 413, "Attach it as a file"),
    ],
)
async def test_bad_words_are_refused_with_the_cause(fleet, console, said, status, cause):
    response = await console.http.post(
        "say", json={"id": "1", "thread": "web", "text": "hi"} | said
    )
    await fleet.idle()
    assert (response.status_code, fleet.prompts()) == (status, [])
    assert cause in response.json()["error"]


async def test_an_upload_past_the_limit_is_refused_even_with_no_length(fleet, console, monkeypatch):
    async def pieces():
        for _ in range(3):
            yield bytes(inputs.MB)

    monkeypatch.setattr(inputs, "MAX_UPLOAD_BYTES", 2 * inputs.MB)
    assert "the limit is 2 MB" in (await upload(console, "big", pieces())).json()["error"]
    assert not fleet.home.uploads.exists()


async def test_a_page_learns_of_a_refusal_and_so_keeps_what_was_typed(console):
    texts = {"a": "/memory edit nothing New words", "b": "/memory add Use tabs"}
    replies = [await console.http.post("say", json={"id": n, "text": t}) for n, t in texts.items()]
    assert [reply.json()["refused"] for reply in replies] == [True, False]


async def test_an_unknown_button_does_nothing(console):
    assert "Already handled" in await console.post("tap", token="繁")
    assert "Already handled" in await console.post("press", kind="nothing", data={})
    response = await console.http.post("press", json={"kind": "show_change", "data": {}})
    assert (response.status_code, "change: " in response.json()["error"]) == (400, True)


async def test_a_full_disk_is_named_and_the_words_can_be_sent_again(fleet, console):
    said = {"id": "1", "thread": "web", "text": "pears " * 15_000}
    fleet.db.execute("PRAGMA max_page_count = 1")
    assert "disk is full" in (await console.http.post("say", json=said)).json()["error"]
    fleet.db.execute("PRAGMA max_page_count = 100000")
    await console.post("say", **said)
    await fleet.idle()
    assert len(fleet.prompts("pears")) == 1
