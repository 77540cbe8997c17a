import pytest

from adapters.events import Cause, Failure
from adapters.session import Catalog

CATALOG = Catalog(("opus", "sonnet"), ("low", "high", "ultra"), ("claude-opus-5",))


@pytest.fixture(autouse=True)
async def started(fleet):
    fleet.script.catalogs["claude-code"] = CATALOG
    await fleet.start()


def labels(message):
    return [button.label for row in message.buttons for button in row]


def chosen(fleet):
    settings = fleet.agent("web").settings
    return settings.model, settings.effort


async def test_the_lists_are_buttons_and_the_agent_stays_asleep(fleet):
    models = await fleet.answer_to("web", "/model")
    assert labels(models) == ["opus", "sonnet", "✓ default"]
    assert "Model: sonnet" in fleet.press(models, "sonnet")
    efforts = await fleet.answer_to("web", "/effort")
    assert labels(efforts) == ["low", "high", "ultra", "✓ default"]
    fleet.press(efforts, "ultra")
    assert (chosen(fleet), fleet.script.sessions) == (("sonnet", "ultra"), [])
    fleet.press(await fleet.answer_to("web", "/model"), "default")
    assert chosen(fleet) == (None, "ultra")


@pytest.mark.parametrize(("typed", "model"), [("Opus", "opus"), ("claude-opus-5",) * 2])
async def test_a_known_name_applies_to_the_very_next_message(fleet, typed, model):
    for text in (f"/model {typed}", "/effort HIGH", "hello"):
        fleet.say("web", text)
    await fleet.expect("web", "OK")
    spec = fleet.session("web").spec
    assert (spec.model, spec.effort) == (model, "high")
    assert not any(message.buttons for message in fleet.posted)


@pytest.mark.parametrize(
    ("label", "model"), [("sonnet", "sonnet"), ("Use it anyway", "sonet"), ("Keep as is", None)]
)
async def test_an_unknown_model_is_questioned(fleet, label, model):
    question = await fleet.answer_to("web", "/model sonet")
    assert labels(question) == ["sonnet", "Use it anyway", "Keep as is"]
    await fleet.restart()
    assert chosen(fleet) == (None, None)
    fleet.press(question, label)
    assert chosen(fleet) == (model, None)


async def test_only_an_effort_that_some_cli_has_can_be_insisted_on(fleet):
    nonsense = await fleet.answer_to("web", "/effort extreme")
    assert labels(nonsense) == ["low", "high", "ultra", "Keep as is"]
    fleet.press(await fleet.answer_to("web", "/effort max"), "Use it anyway")
    assert chosen(fleet) == (None, "max")


async def test_without_a_list_a_name_is_taken_as_typed(fleet):
    fleet.script.catalogs["claude-code"] = Failure(Cause.NOT_LOGGED_IN)
    assert "Model: Mine" in (await fleet.answer_to("web", "/model Mine")).text
    assert "Effort: max" in (await fleet.answer_to("web", "/effort max")).text


async def test_a_long_list_has_pages(fleet):
    fleet.script.catalogs["claude-code"] = Catalog(tuple(f"provider/m{n}" for n in range(25)))
    first = await fleet.answer_to("web", "/model")
    fleet.press(first, labels(first)[-1])
    second = await fleet.expect("web", "2/3")
    assert (second.key, labels(second)[0]) == (first.key, "provider/m10")


async def test_a_list_from_another_backend_changes_nothing(fleet):
    models = await fleet.answer_to("web", "/model")
    fleet.say("web", "/backend codex")
    assert "Model:" not in fleet.press(models, "opus")
    assert fleet.agent("web").settings_on("claude-code").model is None


async def test_a_choice_that_a_restart_cut_off_is_still_made(fleet):
    await fleet.stop()
    fleet.say("web", "/model opus")
    await fleet.restart()
    await fleet.expect("web", "Model: opus")
