"""What a change of settings does to an agent that is running."""

import json

import pytest

from adapters.events import Category, ToolStarted
from adapters.session import Permissions
from agend.fleet.work import CONTINUE_PROMPT, Handover
from tests.support.memory_backend import Gate, MemoryBackend

CLAUDE, CODEX = {"backend": "claude-code"}, {"backend": "codex"}


async def chat(fleet, text="hello"):
    fleet.say("web", text)
    await fleet.idle()
    return fleet.session("web")


async def test_tightening_reaches_a_cli_with_background_work_and_the_rest_is_shown_waiting(fleet):
    await fleet.start(permissions="full")
    session = await chat(fleet)
    session.has_background_work = True
    fleet.configure(permissions="ask", model="opus")
    await fleet.until(lambda: session.access.level is Permissions.ASK)
    assert await chat(fleet) is session
    assert "work to end: model\n" in fleet.say("web", "/status").text

    session.has_background_work = False
    spec = (await chat(fleet)).spec
    assert (spec.model, spec.access.level, spec.resume) == ("opus", Permissions.ASK, session.id)
    assert "work to end" not in fleet.say("web", "/status").text


async def test_loosening_waits_for_background_work(fleet):
    await fleet.start(permissions="ask")
    session = await chat(fleet)
    session.has_background_work = True
    fleet.configure(permissions="full")
    assert (await chat(fleet)).access.level is Permissions.ASK
    assert "work to end: permissions" in fleet.say("web", "/status").text


async def test_a_cli_that_cannot_be_tightened_is_restarted_and_its_turn_goes_on(fleet):
    fleet.script.can_restrict = False
    await fleet.start(permissions="full")
    fleet.on("migrate", ToolStarted("1", "Bash", Category.COMMAND), gate := Gate())
    fleet.on(CONTINUE_PROMPT, "Migrated.")
    fleet.say("web", "migrate")
    await gate.reached.wait()
    fleet.configure(permissions="workspace")
    await fleet.expect("web", "Migrated.")
    first, second = fleet.script.sessions
    assert (first.closed, second.access.level) == (True, Permissions.WORKSPACE)
    assert ["stricter" in message.text for message in fleet.posted] == [True, False]


async def test_a_model_chosen_in_chat_is_not_asked_of_another_backend(fleet):
    await fleet.start({"web": CLAUDE})
    fleet.say("web", "/model opus")
    assert (await chat(fleet)).spec.model == "opus"
    fleet.configure({"web": CODEX})
    session = await chat(fleet)
    assert (session.backend, session.spec.model) == ("codex", None)
    fleet.configure({"web": CLAUDE})
    assert (await chat(fleet)).spec.model == "opus"


async def test_a_model_chosen_after_a_queued_handover_is_the_new_backends(fleet):
    await fleet.start({"web": CLAUDE | {"model": "opus"}})
    web = fleet.agent("web")
    async with web.between_turns():
        web.submit(Handover(backend="codex").as_work())
        assert "Model: gpt-x" in (await fleet.answer_to("web", "/model gpt-x")).text
        assert web.settings.model == "opus"
    await fleet.idle()
    assert web.settings.model == "gpt-x"


@pytest.mark.parametrize(("now", "model"), [(CLAUDE, "opus"), (CODEX, None)])
async def test_a_model_chosen_under_the_first_release_belongs_to_the_backend_that_ran(
    fleet, now, model
):
    stored = {"overrides": {"model": ["opus", None]}, "conversation": {"backend": "claude-code"}}
    for key, value in stored.items():
        fleet.db.execute("INSERT INTO store VALUES ('web', ?, ?)", key, json.dumps(value))
    fleet.configure({"web": now})
    assert fleet.agent("web").settings.model == model


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("key", "usual", "chosen"), [("backend", "claude-code", "codex"), ("model", "sonnet", "opus")]
)
async def test_a_choice_that_the_file_has_replaced_does_not_come_back(
    fleet, key, usual, chosen, restart
):
    await fleet.start({"web": CLAUDE | {key: usual}})
    await chat(fleet, "hello")
    fleet.say("web", f"/{key} {chosen}")
    await fleet.idle()
    assert getattr(fleet.agent("web").settings, key) == chosen
    for written in (chosen, usual):
        if restart:
            await fleet.stop()
        fleet.configure({"web": CLAUDE | {key: written}})
        if restart:
            await fleet.start()
    assert getattr(fleet.agent("web").settings, key) == usual


@pytest.mark.parametrize("key", ["backend", "working_directory"])
async def test_a_move_saved_while_the_cli_starts_does_not_inherit_its_conversation(
    fleet, monkeypatch, key
):
    gate, really_open = Gate(), MemoryBackend.open

    async def open_slowly(backend, spec):
        await gate()
        return await really_open(backend, spec)

    monkeypatch.setattr(MemoryBackend, "open", open_slowly)
    await fleet.start({"web": CLAUDE})
    fleet.say("web", "hello")
    await gate.reached.wait()
    fleet.configure({"web": CLAUDE | {key: "codex" if key == "backend" else str(fleet.root)}})
    gate.open()
    await fleet.idle()
    assert (await chat(fleet)).spec.resume is None


async def test_a_turn_that_is_taken_again_goes_before_its_steer(fleet):
    fleet.script.can_restrict = False
    await fleet.start(permissions="full")
    fleet.on("migrate", gate := Gate())
    fleet.say("web", "migrate")
    await gate.reached.wait()
    fleet.say("web", "/steer but not the users table")
    fleet.configure(permissions="ask")
    await fleet.until(lambda: len(fleet.prompts()) == 3)
    _, retry, steer = fleet.prompts()
    assert (retry.text, steer.text) == (CONTINUE_PROMPT + "migrate", "but not the users table")
