"""Credential profiles and configured backends, in a running fleet."""

from datetime import UTC, datetime

import pytest

from adapters.events import Cause, Failure, LimitReported
from adapters.history import PastConversation
from adapters.session import Probe, Query
from agend.errors import UserError
from agend.features.context.handover import ContinueOn
from tests.support.memory_fleet import labels

LOGGED_OUT = Probe(failure=Failure(Cause.NOT_LOGGED_IN, fix="claude auth login"))


def on_profile(name, backend="claude-code"):
    return {"backend": backend, "backend_options": {backend: {"credential_profile": name}}}


def make_profiles(fleet, *names, backend="claude-code"):
    for name in names:
        (fleet.home.profiles / backend / name).mkdir(parents=True)


def profile_in_use(fleet, name="web"):
    folder = fleet.agent(name).cli.backend.launch.profile
    return folder.name if folder else ""


def limit(fleet):
    return Failure(Cause.USAGE_LIMIT, resets_at=datetime.fromtimestamp(fleet.now + 3600, UTC))


@pytest.mark.parametrize(
    ("backend", "variable", "key"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY"),
        ("claude-code", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"),
        ("claude-code", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_USE_BEDROCK"),
        ("codex", "CODEX_HOME", "CODEX_API_KEY"),
        ("opencode", "XDG_DATA_HOME", "OPENROUTER_API_KEY"),
    ],
)
async def test_a_profile_has_its_own_cli_and_folder_and_no_personal_key(
    fleet, backend, variable, key
):
    fleet.env |= {key: "personal", variable: "/personal", "LATER": "a secret"}
    fleet.configure({"web": on_profile("work", backend), "api": {"backend": backend}})
    backends = fleet.app.backends
    work, usual = [await backends.get(fleet.agent(name).settings) for name in ("web", "api")]
    del backends.env["LATER"]

    folder = fleet.home.root / "credential-profiles" / backend / "work"
    assert work.launch.env[variable] == str(folder)
    assert folder.stat().st_mode & 0o77 == 0
    assert {key, "LATER"}.isdisjoint(dict(work.launch.env))
    assert (usual.launch.env[variable], usual.launch.env[key]) == ("/personal", "personal")


async def test_a_profile_that_is_not_logged_in_is_sent_nothing_until_it_is(fleet):
    await fleet.start({"web": on_profile("work")})
    fleet.script.probes["claude-code"] = LOGGED_OUT
    fleet.say("web", "the plan is secret")

    refusal = await fleet.expect("web", "Claude Code (work) is not logged in")
    assert refusal.text.endswith("agend login claude-code --profile work")
    assert fleet.script.sessions == []
    fleet.script.probes.clear()
    assert (await fleet.answer_to_press(refusal, "Retry")).text == "OK"


async def test_another_profile_in_fleet_yaml_starts_a_new_conversation(fleet):
    await fleet.start({"web": {}})
    await fleet.turn("web", "the word is plum")
    fleet.configure({"web": on_profile("work")})
    await fleet.turn("web", "go on")

    assert (profile_in_use(fleet), fleet.session("web").spec.resume) == ("work", None)
    assert "plum" in fleet.prompts("go on")[0].context
    assert "Claude Code (work) · workspace" in fleet.say("web", "/status").text
    assert fleet.request("health")["instances"]["web"]["credential_profile"] == "work"


async def test_a_reviewer_works_on_the_agents_profile_and_else_on_its_own(fleet):
    reviewer = {"knowledge-reflector": on_profile("cheap")}
    await fleet.start({"web": on_profile("work"), "api": {}, **reviewer})
    for name in ("web", "api"):
        await fleet.app.model.ask(fleet.agent(name), Query("Review", name), "review")
    assert [launch.profile.name for launch in fleet.script.asked_with] == ["work", "cheap"]


async def test_other_profiles_are_hidden_whole_and_its_own_login_too(fleet):
    make_profiles(fleet, "work", "spare")
    make_profiles(fleet, "work", backend="codex")
    root = fleet.home.profiles
    (root / "claude-code/work/.credentials.json").touch()
    fleet.configure({"web": on_profile("work"), "api": {}})

    def hidden(name):
        secret = fleet.app.specs.of(fleet.agent(name)).access.secret
        return {str(path.relative_to(root)) for path in secret if path.is_relative_to(root)}

    assert hidden("web") == {"codex", "claude-code/spare", "claude-code/work/.credentials.json"}
    assert hidden("api") == {"."}


async def test_at_a_usage_limit_a_tap_carries_on_with_another_profile(fleet):
    make_profiles(fleet, "work", "spare")
    await fleet.start({"web": on_profile("work")})
    await fleet.turn("web", "the word is plum")
    fleet.on("build it", limit(fleet))
    fleet.say("web", "build it")
    notice = await fleet.expect("web", "Claude Code (work) has reached its usage limit")
    assert labels(notice)[:2] == ["Continue on Claude Code (spare)", "Continue on Codex"]

    fleet.on("build it", "Built.")
    assert (await fleet.answer_to_press(notice, labels(notice)[0])).text == "Built."
    assert "plum" in fleet.prompts("build it")[-1].context
    assert [launch.profile.name for launch in fleet.script.asked_with] == ["spare"]

    await fleet.restart()
    fleet.on("ship it", limit(fleet))
    fleet.say("web", "ship it")
    notice = await fleet.expect("web", "Claude Code (spare) has reached its usage limit")
    assert not any("Claude Code" in label or "usual" in label for label in labels(notice))
    await fleet.answer_to_press(fleet.say("web", "/backend"), "Continue on Claude Code (work)")
    await fleet.turn("web", "again")
    assert profile_in_use(fleet) == "work"


async def test_the_usual_login_is_offered_only_while_fleet_yaml_names_no_profile(fleet):
    make_profiles(fleet, "spare")
    await fleet.start({"web": {}})
    await fleet.answer_to_press(fleet.say("web", "/backend"), "Continue on Claude Code (spare)")
    menu = fleet.say("web", "/backend")

    fleet.configure({"web": on_profile("work")})
    await fleet.answer_to_press(menu, "Continue on the usual login")
    await fleet.turn("web", "go on")
    assert profile_in_use(fleet) == "work"


async def test_a_move_to_a_profile_that_is_not_logged_in_changes_nothing(fleet):
    make_profiles(fleet, "spare")
    await fleet.start({"web": {}})
    fleet.script.probes["claude-code"] = LOGGED_OUT
    menu = fleet.say("web", "/backend")
    refusal = await fleet.answer_to_press(menu, "Continue on Claude Code (spare)")
    assert "agend login claude-code --profile spare" in refusal.text
    assert fleet.agent("web").settings == fleet.agent("web").configured


def test_a_stored_handover_button_keeps_the_agents_profile():
    assert ContinueOn.model_validate({"backend": "codex", "then": None}).profile is None


async def test_each_account_has_its_own_limit_in_usage(fleet):
    await fleet.start({"web": on_profile("work"), "api": {}})
    await fleet.turn("web", "one", LimitReported("five_hour", 0.9, None))
    await fleet.turn("api", "two", LimitReported("five_hour", 0.1, None))
    report = fleet.say("web", "/usage").text
    assert "Claude Code (work) · five hour · 90%" in report
    assert "10%" not in report


async def test_a_listed_conversation_is_not_taken_to_another_account(fleet):
    fleet.script.history("claude-code").stored = [PastConversation("old", "Private")]
    await fleet.start({"web": {}})
    listed = await fleet.answer_to("web", "/sessions")
    fleet.configure({"web": on_profile("work")})
    assert "no longer uses" in (await fleet.answer_to_press(listed, labels(listed)[0])).text


async def test_a_conversation_that_two_backends_list_is_shown_once(fleet):
    for backend in ("opencode", "mine"):
        fleet.script.history(backend).stored = [PastConversation("old", "Shared")]
    await fleet.start({"web": {"backend": "opencode"}}, backend_options={"mine": {"command": "x"}})
    (label,) = labels(await fleet.answer_to("web", "/sessions"))
    assert "mine" not in label


async def test_an_agent_that_another_asked_for_keeps_its_profiles(fleet):
    await fleet.start({"web": on_profile("work")})
    await fleet.call("web", "create_instance", directory=str(fleet.root / "new"), name="new")
    card = await fleet.expect("web", "new")
    fleet.press(card, labels(card)[0])
    await fleet.until(lambda: "new" in fleet.app.agents)
    assert fleet.agent("new").settings.options_for("claude-code").credential_profile == "work"


async def test_a_misspelt_backend_does_not_take_a_running_agent_away(fleet):
    await fleet.start()
    before = fleet.home.config.read_text()
    fleet.home.config.write_text(before.replace("codex", "codx"))
    with pytest.raises(UserError, match="Did you mean `codex`"):
        fleet.app.reloader.reload()

    fleet.home.config.write_text(before + "  extra: {backend: muse}\n")
    assert "`extra` is skipped" in fleet.app.reloader.reload()["warnings"][0]
    assert set(fleet.app.agents) == {"web", "api"}


async def test_a_configured_program_is_a_backend_like_any_other_until_it_is_removed(fleet):
    await fleet.start({"web": {}}, backend_options={"Mine": {"command": "true"}})
    assert "Continue on Mine" in labels(fleet.say("web", "/backend"))
    fleet.say("web", "/backend mine")
    await fleet.expect("web", "Now on Mine")
    fleet.on("hello", Failure(Cause.CRASHED))
    fleet.say("web", "hello")
    await fleet.expect("web", "Mine crashed")
    for command in ("/status", "/usage", "/model"):
        assert "Mine" in (await fleet.answer_to("web", command)).text

    fleet.configure({"web": {}})
    await fleet.turn("web", "go on")
    assert fleet.session("web").backend == "claude-code"
