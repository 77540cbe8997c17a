"""A `user` rule belongs to whoever said it."""

import json

import pytest

from adapters.session import ToolCall
from memory.rules.briefing import WITHDRAWN
from memory.scopes import EVERYONE, Scope, ScopeKey
from tests.support.knowledge import check, is_check, memory, proposing, texts
from tests.support.memory_backend import UseTool
from tests.support.memory_fleet import labels
from tests.support.team import IDS

SAID, PIRATE = "always answer like a pirate", "Answer like a pirate."


@pytest.fixture
def rules(fleet):
    async def reply(query):
        found = proposing(memory(PIRATE, SAID, scope="user"))
        return json.dumps(check() if is_check(query.instructions) else found)

    fleet.script.reply = reply
    return lambda: fleet.app.knowledge.rules


async def teach(team, name, agent="web", said=SAID, **arguments):
    """Returns the message about it."""
    fields = {"text": PIRATE, "quote": said, "scope": "user"} | arguments
    await team.turn(name, agent, said, UseTool("remember", **fields))
    return await team.fleet.expect(agent, "🧠")


async def test_it_holds_on_their_turns_with_any_agent_and_on_nobody_elses(fleet, team, rules):
    await team.start()
    rules().add(EVERYONE, "Use pnpm.")
    notice = await teach(team, "Mia")
    assert notice.text == f'🧠 Mia\'s turns: "{PIRATE}"'
    await fleet.restart()
    told = (await team.turn("Olive", "api", "one")).context
    assert "Use pnpm." in told and PIRATE not in told
    assert PIRATE in (await team.turn("Mia", "api", "two")).context
    assert f"{WITHDRAWN}\n- {PIRATE}" in (await team.turn("Adam", "api", "three")).context
    shown = team.say("Olive", "web", f"/memory show {rules().active()[-1].id}").text
    assert "Mia's words" in shown and "your words" not in shown


async def test_it_follows_work_that_their_turn_hands_on(fleet, team, rules):
    await team.start()
    await teach(team, "Mia")
    await team.turn(
        "Mia", "web", "pass it on", UseTool("delegate_task", target_instance="api", task="Count.")
    )
    assert PIRATE in fleet.prompts("Count.")[0].context


async def test_a_reviewer_finds_whose_it_is_from_the_quote(fleet, team, rules):
    await team.start()
    await team.turn("Mia", "web", SAID)
    await team.turn("Olive", "web", "carry on")
    fleet.request("reflection.run", agent="web")
    (rule,) = await fleet.until(rules().active)
    assert rule.scope_key == ScopeKey(Scope.USER, IDS["Mia"])


async def test_the_only_person_speaks_for_everyone_as_before(fleet, team, rules):
    team.configure(chats=1)
    await fleet.start()
    assert "All agents" in (await teach(team, "Olive")).text
    team.admit("Mia")
    assert PIRATE in (await team.turn("Mia", "api", "hello")).context
    assert (
        "an owner's words"
        in team.say("Olive", "web", f"/memory show {rules().active()[0].id}").text
    )


async def test_a_member_can_undo_their_own_and_no_other(team, rules):
    await team.start()
    hers, his = await teach(team, "Mia"), await teach(team, "Adam", "api")
    assert len(rules().active()) == 2  # the same words, for two people
    assert "not yours" in team.press("Mia", his, "Undo")
    team.press("Mia", hers, "Undo")
    assert [rule.scope_key.owner for rule in rules().active()] == [IDS["Adam"]]


@pytest.mark.parametrize(
    "arguments", [{"scope": "project"}, {"scope": "agent"}, {"replaces": "Be plain."}]
)
async def test_what_a_member_would_bind_others_with_waits_for_an_admin(
    fleet, team, rules, arguments
):
    await team.start()
    rules().add(EVERYONE, "Be plain.")
    card = await teach(team, "Mia", **arguments)
    assert "Mia asked for it" in card.text and texts(rules().active()) == ["Be plain."]
    assert "Only an admin" in team.press("Mia", card, "Yes")
    team.press("Adam", card, "Yes")
    assert texts(rules().active()) == ["Be plain.", PIRATE]
    assert fleet.posted[-1].footer == "Saved · Adam"


async def test_one_persons_rule_takes_no_shared_rule_away(team, rules):
    await team.start(chats=1)
    rules().add(EVERYONE, "Be plain.")
    team.say("Olive", "web", f"/memory add project {PIRATE}")
    await teach(team, "Adam", replaces="Be plain.")
    assert texts(rules().active()) == ["Be plain.", PIRATE, PIRATE]
    assert "Be plain." not in (await team.turn("Adam", "api", "his")).context
    assert "Be plain." in (await team.turn("Mia", "api", "hers")).context


async def test_typed_rules_are_ones_own_unless_they_are_for_everyone(fleet, team, rules):
    await team.start(chats=1)
    for words in ("Be brief.", "everyone: Use pnpm.", "everyone tests their own work"):
        team.say("Adam", "general", f"/memory add {words}")
    owners = {rule.text: rule.scope_key.owner for rule in rules().active()}
    assert owners == {"Be brief.": "2", "Use pnpm.": "", "everyone tests their own work": "2"}
    team.press("Adam", team.say("Adam", "web", f"/memory show {rules().active()[0].id}"), "Move")
    assert labels(fleet.posted[-1])[0] == "All agents"


async def test_an_export_keeps_whose_each_rule_is(fleet, team, rules):
    await team.start()
    await teach(team, "Mia")
    (rule,), exported = rules().active(), fleet.request("memory.export")
    rules().forget(rule)
    fleet.request("memory.import", markdown=exported)
    assert rules().active() == [rule]


@pytest.mark.parametrize(
    ("whose", "stopped"),
    [("Adam", {"Adam"}), ("Olive", {"Olive", "Adam", "Tom"}), ("Lena", {"Tom"})],
)
async def test_an_owners_guard_holds_whoever_speaks_and_an_admins_on_their_turns(
    fleet, team, rules, whose, stopped
):
    await team.start()
    agent = "docs" if whose == "Lena" else "web"
    notice = await teach(
        team, whose, agent, "never push", text="Never push.", guard={"command": "git push"}
    )
    team.press(whose, notice, "Enforce")
    for name, agent in (("Olive", "api"), ("Adam", "api"), ("Tom", "site")):
        await team.turn(name, agent, f"from {name}")
        verdict = fleet.app.guards.verdict(fleet.agent(agent).configured, ToolCall("", "git push"))
        assert (verdict.action == "deny") == (name in stopped), name


async def test_a_member_cannot_undo_a_rule_that_an_admin_has_enforced(team, rules):
    await team.start()
    notice = await teach(team, "Mia", guard={"command": "git push"})
    team.press("Adam", notice, "Enforce")
    assert "not yours" in team.press("Mia", notice, "Undo")
    assert [rule.enforced for rule in rules().active()] == [True]


async def test_a_members_words_change_no_shared_rule_in_passing(fleet, team, rules):
    await team.start()
    rules().add(EVERYONE, "Never push.")
    await team.turn(
        "Olive", "web", "go", UseTool("remember", text="Be plain.", quote="?", scope="user")
    )
    before = rules().store.select(scope_keys=[EVERYONE])
    for said, fields in (
        ("never push", {"text": "Never push.", "guard": {"command": "ls"}}),
        (SAID, {"text": PIRATE, "replaces": "Be plain."}),
    ):
        await team.turn(
            "Tom", "docs", said, UseTool("remember", quote=said, scope="user", **fields)
        )
    assert len(before) == 2 and rules().store.select(scope_keys=[EVERYONE]) == before
