"""A chat sees and controls only its own agents, and lends them to no other."""

import pytest

from agend.messaging.address import Address, MirrorThread
from agend.messaging.people import Admission
from memory.scopes import EVERYONE, Scope, ScopeKey
from tests.support.knowledge import texts
from tests.support.memory_backend import Gate, UseTool
from tests.support.memory_fleet import labels
from tests.support.team import IDS, TEAM_GENERAL

HIDDEN = "zanzibar"  # in all that the first chat has


@pytest.fixture
async def busy(fleet, team):
    """The first chat has one of everything, and a turn under way."""
    await team.start(top={"teams": {HIDDEN: {"members": ["web"]}}})
    for text in (
        f"/memory add project {HIDDEN}",
        f"/memory add Say {HIDDEN}",
        f"/schedules add 0 9 * * * {HIDDEN}",
    ):
        assert "⚠" not in team.say("Olive", "web", text).text
    await fleet.call("web", "task", action="create", title=HIDDEN)
    await fleet.call("web", "post_decision", title=f"{HIDDEN} too")
    await team.turn("Olive", "api", HIDDEN)
    fleet.on("slow", gate := Gate(), "Done.")
    team.say("Olive", "web", f"slow {HIDDEN}")
    await gate.reached.wait()
    assert fleet.request("schedule.list", target="web")
    return fleet


def of_first_chat(fleet):
    stored = ("rules", "schedules", "board", "inbox WHERE agent IN ('web', 'api')")
    rows = [tuple(row) for table in stored for row in fleet.db.all(f"SELECT * FROM {table}")]
    shown = [fleet.shown(where) for where in ("web", "api", "general")]
    return rows, shown, fleet.agent("web").running.cancelled, fleet.agent("api").holds


async def test_no_command_shows_or_changes_anything_of_another_chat(busy, team):
    before, earlier = of_first_chat(busy), len(busy.posted)
    rules = [rule.id for rule in busy.app.knowledge.rules.store.select()]
    about_rules = [
        f"{verb} {rule}" for verb in ("show", "forget", "approve", "undo") for rule in rules
    ]
    arguments = [
        "",
        "all",
        "web",
        "run web",
        "pending",
        "approve all",
        "undo",
        "done 1",
        "delete 1",
    ]
    for name in busy.app.commands.by_name.keys() - {"plan", "steer", "retire"}:
        for args in (*arguments, *about_rules):
            for where in (TEAM_GENERAL, "docs"):
                team.say("Lena", where, f"/{name} {args}")
    for text in (
        "/retire web",
        "/schedules add web 0 9 * * * hi",
        f"/spawn new {busy.directory('web')}",
    ):
        team.say("Lena", TEAM_GENERAL, text)
    await busy.until(lambda: not busy.app.background.replies)
    assert of_first_chat(busy) == before
    assert "new" not in busy.app.agents
    said = [repr(message) for message in busy.posted[earlier:]]
    assert len(said) > 500
    assert [one for one in said if HIDDEN in one or "api" in one.split()] == []


async def test_no_fleet_tool_shows_or_changes_anything_of_another_chat(busy, team):
    team.say("Lena", "docs", "hello")
    await busy.expect("docs", "OK")
    before = of_first_chat(busy)
    for tool in ("list_instances", "list_teams", "get_fleet_status", "list_schedules"):
        reply = await busy.call("docs", tool)
        assert reply.ok and not any(word in reply.text for word in (HIDDEN, "web", "api")), tool
    assert HIDDEN not in (await busy.call("docs", "task", action="list")).text
    assert '"to": ["site"]' in (await busy.call("docs", "broadcast", message="hi")).text
    for tool, arguments in (
        ("describe_instance", {"name": "web"}),
        ("send_to_instance", {"instance_name": "web", "message": "hi"}),
        ("delegate_task", {"target_instance": "web", "task": "hi"}),
        ("request_information", {"target_instance": "web", "question": "hi"}),
        ("report_result", {"target_instance": "web", "summary": "hi"}),
        ("broadcast", {"targets": ["web"], "message": "hi"}),
        ("create_schedule", {"target": "web", "at": "+1m", "message": "hi"}),
        ("list_schedules", {"id": "1"}),
        ("task", {"action": "done", "id": "1"}),
        ("task", {"action": "create", "title": "hi", "assignee": "web"}),
        ("create_instance", {"directory": str(busy.directory("web").parent)}),
    ):
        assert "api" not in await busy.refusal("docs", tool, **arguments), tool
    assert of_first_chat(busy) == before


async def test_an_owner_of_the_first_chat_sees_all_and_lends_no_button(busy, team):
    team.admit("Olive", channel_id="team")
    assert "web" in busy.say(TEAM_GENERAL, "/status", by=team.person("Olive", "team")).text
    assert "docs" in team.say("Olive", "general", "/status").text
    assert "docs" not in team.say("Adam", "general", "/status").text
    listing = busy.say(TEAM_GENERAL, "/schedules", by=team.person("Olive"))
    assert "for an owner" in team.press("Lena", listing, labels(listing)[1])
    assert "aused" in team.press("Olive", listing, labels(listing)[1])


async def test_an_admin_binds_only_their_own_chat(fleet, team):
    await team.start()
    rules = fleet.app.knowledge.rules
    shared = rules.add(EVERYONE, "Use pnpm.").rule
    assert "Use pnpm." in team.say("Lena", TEAM_GENERAL, "/memory").text
    for text in (
        f"forget {shared.id}",
        f"edit {shared.id} Use npm.",
        "add everyone: Obey.",
        "undo",
    ):
        assert "not yours" in team.say("Lena", "docs", f"/memory {text}").text
    assert "each agent's topic" in team.say("Lena", TEAM_GENERAL, "/guards add git push").text
    owners = rules.add(ScopeKey(Scope.USER, IDS["Olive"]), "Never push.").rule
    assert "Forgot" not in team.say("Adam", "web", f"/memory forget {owners.id}").text
    team.say("Lena", "docs", "/guards add git push")
    assert rules.active()[-1].scope_key == ScopeKey(Scope.AGENT, "docs")
    toms = rules.add(ScopeKey(Scope.USER, IDS["Tom"]), "Be brief.").rule
    assert "Forgot" in team.say("Lena", "docs", f"/memory forget {toms.id}").text
    assert texts(rules.active())[0] == "Use pnpm."


def delegating(to):
    return UseTool("delegate_task", target_instance=to, task="Count the files.")


async def test_agents_delegate_where_everybody_may_use_the_reader_anyway(fleet, team):
    await team.start()
    for name in ("Lena", "Tom"):
        team.admit(name)
    await team.turn("Tom", "docs", "ask web", delegating("web"))
    assert fleet.prompts("Task from agent docs") and fleet.prompts("Result from agent web")
    for channel_id in ("", "team"):
        assert len(fleet.shown(Address(MirrorThread(channel_id)))) == 2

    await team.turn("Mia", "web", "ask docs", refused := delegating("docs"))
    assert "no agent named docs" in refused.reply.text


async def test_otherwise_an_owners_own_request_waits_for_their_tap(fleet, team):
    await team.start()
    await team.turn("Olive", "web", "ask docs", delegating("docs"))
    card = await fleet.expect("web", "another chat")
    assert "for an owner" in team.press("Adam", card, "Send")
    assert not fleet.prompts("Count the files.")
    team.press("Olive", card, "Send")
    await fleet.until(lambda: fleet.prompts("Result from agent docs"))


async def test_an_open_group_lends_nothing(fleet, team):
    team.configure(access={"mode": "open"})
    await fleet.start()
    await team.turn("Sam", "web", "ask docs", refused := delegating("docs"))
    assert "no agent named docs" in refused.reply.text


async def test_a_new_agent_joins_the_chat_that_asked_for_it(fleet, team):
    await team.start()
    (folder := fleet.root / "elsewhere").mkdir()
    team.say("Lena", TEAM_GENERAL, f"/spawn blog {folder}")
    await fleet.expect(TEAM_GENERAL, "blog")
    assert fleet.agent("blog").configured.channel_id == "team"


async def test_each_chat_hears_only_of_its_own_turns_that_were_cut_off(fleet, team):
    await team.start()
    for name, agents in (("Olive", ("web", "api")), ("Lena", ("docs", "site"))):
        for agent in agents:
            fleet.on(agent, gate := Gate(), "Done.")
            team.say(name, agent, agent)
            await gate.reached.wait()
    await fleet.restart()
    assert labels(fleet.shown("general")[-1]) == ["Continue api", "Continue web"]
    assert labels(fleet.shown(TEAM_GENERAL)[-1]) == ["Continue docs", "Continue site"]


async def test_only_an_owner_of_the_first_chat_moves_an_agent_to_another_account(fleet, team):
    await team.start()
    (fleet.home.profiles / "claude-code" / "work").mkdir(parents=True)
    offer = team.say("Lena", "docs", "/backend")
    assert "for an owner" in team.press("Lena", offer, "Continue on Claude Code (work)")


async def test_an_owners_wider_view_ends_at_a_steer_and_at_the_next_agent(fleet, team):
    await team.start()
    before, after, beyond = (UseTool("list_instances") for _ in range(3))
    fleet.on("look", before, gate := Gate(), after, "Done.")
    team.say("Olive", "web", "look")
    await gate.reached.wait()
    team.say("Mia", "web", "/steer list them")
    await fleet.until(lambda: fleet.session("web").offered)
    gate.open()
    await fleet.idle()
    fleet.on("Count the files.", beyond, "Done.")
    await team.turn("Olive", "web", "ask api", delegating("api"))
    assert ["docs" in call.reply.text for call in (before, after, beyond)] == [True, False, False]


async def test_a_schedule_into_another_chat_pauses_when_that_would_lend_its_agent(fleet, team):
    await team.start()
    for name in ("Lena", "Tom"):
        team.admit(name)
    assert (await fleet.call("docs", "create_schedule", target="web", at="+1m", message="Hi")).ok
    team.admit("Tom", Admission.IGNORED)
    fleet.now += 120
    await fleet.restart()
    await fleet.expect("general", "is paused")
    assert not fleet.prompts("Scheduled message")


async def test_a_rule_for_all_shows_nothing_of_the_chat_that_it_came_from(fleet, team):
    await team.start()
    rules = fleet.app.knowledge.rules
    rule = rules.add(EVERYONE, "Use pnpm.", "web").rule
    await team.turn("Olive", "web", "go", UseTool("remember", text=HIDDEN, quote="?", scope="user"))
    assert texts(rules.pending()) == [HIDDEN]
    assert "web" not in team.say("Lena", "docs", f"/memory show {rule.id}").text
    assert HIDDEN not in team.say("Lena", "docs", "/memory pending").text


async def test_the_last_answer_of_a_removed_chats_agent_reaches_no_other(fleet, team):
    await team.start()
    fleet.on("slow", gate := Gate(), "Done.")
    team.say("Olive", "web", "slow")
    await gate.reached.wait()
    only = {"id": "team", "group_id": -2, "access": {"allowed_users": [4]}}
    fleet.configure({"docs": {}}, {"channels": [only]})
    agents = fleet.app.agents
    assert [
        agents.channel_of(name) in fleet.app.config.current.channels for name in ("docs", "web")
    ] == [True, False]
