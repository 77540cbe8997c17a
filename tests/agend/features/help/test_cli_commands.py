import re

import pytest

from agend.features.help.cli_commands import ADVICE
from agend.locales import LOCALES


@pytest.mark.parametrize("locale", LOCALES)
def test_each_advice_names_only_commands_that_exist_and_queues_nothing(fleet, locale):
    fleet.app.text.locale = locale
    for name in ADVICE:
        typed, *offered = re.findall(r"/([a-z-]+)", fleet.say("api", f"/{name}").text)
        assert typed == name and set(offered) <= set(fleet.app.commands.by_name)
    assert fleet.queued("api") == []


@pytest.mark.parametrize(
    ("agent", "login"), [("web", "agend login claude-code"), ("api", "agend login codex")]
)
def test_login_names_the_agents_own_cli(fleet, agent, login):
    assert fleet.say(agent, "/Login").text.endswith(f"\n{login}")


def test_a_command_that_the_cli_runs_from_chat_is_passed_on(fleet):
    assert fleet.say("web", "/mcp") is None
    assert [work.text for work in fleet.queued("web")] == ["/mcp"]
    assert "agend attach api" in fleet.say("api", "/mcp").text


def test_a_command_of_the_persons_own_with_such_a_name_is_one_tap_away(fleet, tmp_path):
    advice = fleet.say("api", "/export the orders\nas CSV", files=(tmp_path / "orders.db",))
    fleet.press(advice, "Send it to the agent")
    (work,) = fleet.queued("api")
    assert work.text.startswith("/export the orders\nas CSV") and "orders.db" in work.text


@pytest.mark.parametrize("command", ["/clear", "/reset", "/clear the cache"])
@pytest.mark.parametrize(
    ("label", "kept"), [("with a summary", True), ("and forget this one", False)]
)
async def test_clear_asks_first(fleet, command, label, kept):
    await fleet.start()
    await fleet.answer_to("web", "We use PostgreSQL")
    before = fleet.agent("web").conversation.session_id
    question = fleet.say("web", command)
    await fleet.idle()
    assert (fleet.agent("web").conversation.session_id, fleet.prompts("/")) == (before, [])

    fleet.press(question, f"New, {label}")
    await fleet.expect("web", "📋")
    await fleet.answer_to("web", "Which database?")
    assert fleet.agent("web").conversation.session_id != before
    assert ("PostgreSQL" in fleet.prompts("Which database?")[0].context) == kept
