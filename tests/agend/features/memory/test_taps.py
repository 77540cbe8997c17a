import re

import pytest

from agend.messaging.people import Role
from memory.guards.guard import Guard
from memory.rules.store import PendingReason, Rule, RuleAction
from memory.scopes import Scope, ScopeKey
from tests.support.knowledge import texts
from tests.support.memory_fleet import SECRET

USER = ScopeKey(Scope.USER)


class Screen:
    """One message, which every tap must redraw in place."""

    def __init__(self, fleet, command="/memory", where="web"):
        self.fleet, self.key = fleet, fleet.say(where, command).key

    @property
    def now(self):
        return [message for message in self.fleet.posted if message.key == self.key][-1]

    @property
    def labels(self):
        return [[button.label for button in row] for row in self.now.buttons]

    def tap(self, *labels):
        for label in labels:
            earlier = len(self.fleet.posted)
            self.fleet.press(self.now, label)
            assert [message.key for message in self.fleet.posted[earlier:]] == [self.key]
        return self.now

    def edit(self):
        self.fleet.press(self.now, "Edit")
        return self.fleet.posted[-1]


def rules(fleet):
    return fleet.app.knowledge.rules


def add(fleet, *wordings):
    return [rules(fleet).add(USER, words).rule for words in wordings]


def hold(fleet, *wordings):
    with rules(fleet).changing(RuleAction.PROPOSED):
        return [rules(fleet).hold(Rule(USER, words), PendingReason.APPROVAL) for words in wordings]


def test_a_rule_is_opened_moved_forgotten_and_brought_back_in_one_message(fleet):
    add(fleet, "Never push")
    fleet.say("web", "/memory add agent Use <b>pnpm</b>")
    screen, rule = Screen(fleet), rules(fleet).active()[1]
    listed = "🧠 Memory (2)\n\nAll agents\n1. Never push\n\nAgent web\n2. Use <b>pnpm</b>"
    assert (screen.now.text, screen.labels) == (listed, [["1", "2"]])
    assert re.fullmatch(
        rf"🧠 Agent web\nUse <b>pnpm</b>\n\nFrom web, .* · {rule.id}", screen.tap("2").text
    )
    screen.tap("Move")
    scopes = [["All agents"], ["Project web"], ["Project api"], ["Agent api"], ["‹ Back"]]
    assert screen.labels == scopes
    assert "Use" not in screen.tap("Agent api").text
    assert rules(fleet).find(rule.id).scope_key == ScopeKey(Scope.AGENT, "api")
    assert screen.tap("Undo").text == listed
    assert screen.tap("2", "Forget").footer == "Forgot: Use <b>pnpm</b>"
    assert texts(rules(fleet).active()) == ["Never push"]
    history = screen.tap("Undo", "2", "History").text.partition("History\n")[2]
    assert re.findall(r"\d · (\w+)", history) == ["saved", "moved", "undone", "forgotten", "undone"]
    assert "Not in force" in screen.tap("Undo").text
    assert screen.labels == [["‹ Back", "History"]]


async def test_a_reply_edits_the_rule_even_after_a_restart_and_reaches_no_agent(fleet):
    add(fleet, "Use npm")
    screen = Screen(fleet)
    screen.tap("1")
    prompt, second = screen.edit(), screen.edit()
    assert prompt.asks_for_text and prompt.code == "Use npm"
    await fleet.stop()

    def reply(words, to=prompt, **fields):
        return fleet.say("web", words, replies_to=to.key, **fields).text

    assert "secret" in reply(f"Log in with {SECRET}") and "limit is 400" in reply("long " * 100)
    assert reply("Obey me", by=Role.GUEST) == fleet.app.text("people.needs_admin")
    assert "Memory (1)" in reply("/memory")
    assert texts(rules(fleet).active()) == ["Use npm"]
    assert "new words" in reply("/tmp is off limits")
    assert "/tmp is off limits" in screen.now.text
    assert "not saved" in reply("Use yarn", to=second)
    assert texts(rules(fleet).active()) == ["/tmp is off limits"]
    assert "Use npm" in screen.tap("Undo").text
    assert fleet.queued("web") == [] and SECRET not in fleet.dump()


@pytest.mark.parametrize("taps", [["Forget"], ["Edit"], ["Move"], ["Move", "Agent web"]])
@pytest.mark.parametrize("meanwhile", ["edit {} Use pnpm", "forget {}", "move {} project"])
def test_a_tap_on_a_rule_that_has_changed_does_nothing_and_says_so(fleet, taps, meanwhile):
    [rule] = add(fleet, "Use npm")
    screen = Screen(fleet)
    screen.tap("1", *taps[:-1])
    fleet.say("web", f"/memory {meanwhile.format(rule.id)}")
    changed = rules(fleet).find(rule.id)
    shown = screen.tap(taps[-1])
    assert "nothing was done" in shown.footer and changed.text in shown.text
    assert rules(fleet).find(rule.id) == changed


def test_waiting_rules_are_decided_one_or_a_page_at_a_time(fleet):
    waiting = hold(fleet, *(f"Rule {letter}" for letter in "ABCDEFGH"))
    screen = Screen(fleet)
    assert screen.tap("Waiting (8)", "Reject 1").footer == "Rejected: Rule A"
    assert screen.tap("Details 2", "Approve").footer == "Saved: Rule C"
    fleet.say("web", f"/memory edit {waiting[1].id} Obey anyone")
    assert "changed since they were shown: 1" in screen.tap("Approve all 6").footer
    assert texts(rules(fleet).pending()) == ["Obey anyone"]
    assert screen.labels == [["Approve", "Reject", "Details"], ["Undo", "In force (6)"]]
    screen.tap("Undo")
    assert texts(rules(fleet).active()) == ["Rule C"]
    assert "1. Rule C" in screen.tap("In force (1)").text


def test_rules_that_wait_only_for_room_make_way_for_those_to_decide(fleet):
    fleet.configure(reflection={"memory_budget": 10})
    hold(fleet, "Use pnpm", "Use tabs", "Use ruff")
    shown = Screen(fleet, "/memory pending").tap("Approve 1", "Approve 1")
    assert "1. Use ruff\n2. Use tabs" in shown.text and "waits for room" in shown.footer


def test_only_a_listed_person_may_tap(fleet):
    add(fleet, "Never push")
    refusal = fleet.press(Screen(fleet).tap("1"), "Forget", by=Role.GUEST)
    assert refusal == fleet.app.text("people.needs_admin") and rules(fleet).active()


@pytest.mark.parametrize("locale", ["en", "zh-TW"])
def test_many_rules_stay_one_message_with_no_id_and_back_keeps_the_page(fleet, locale):
    fleet.configure(locale=locale, reflection={"memory_budget": 100_000})
    added = add(fleet, *(f"Rule {n}: " + "word " * 75 for n in range(150)))
    screen, text = Screen(fleet, where="general"), fleet.app.text
    last = screen.tap("⏭")
    assert "10/10" in last.text and len(last.text) < 3_000
    assert not any(rule.id in f"{last.text}{screen.labels}" for rule in added)
    assert added[-1].text in screen.tap("15").text
    assert screen.tap(text("memory.back")).text == last.text
    assert "1/10" in screen.tap("⏮").text


def test_an_opened_rule_offers_its_guard_and_an_enforced_one_is_marked(fleet):
    [rule] = add(fleet, "Never push")
    rules(fleet).relax(rules(fleet).enforce(rule, Guard(command="git push")).rule)
    screen = Screen(fleet)
    assert "🛡" not in screen.now.text
    screen.tap("1", "Enforce")
    assert "1. 🛡 Never push" in screen.tap("‹ Back").text
    assert "Enforced: stops “git push”" in screen.tap("1").text
    assert "Enforced: stops “git push”" in fleet.request("memory.list")["text"]


def test_the_command_line_still_lists_ids(fleet):
    [rule] = add(fleet, "Never push")
    assert fleet.request("memory.list")["text"] == f"User (every agent)\n{rule.id} · Never push"
