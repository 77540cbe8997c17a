from dataclasses import replace

import pytest

from adapters.events import Category, ToolStarted
from adapters.session import ToolCall
from agend.fleet.recorder import Recorder
from agend.messaging.messages import Message
from agend.messaging.people import Role
from agend.services.knowledge.actions import undo_button
from memory.guards import replay
from memory.guards.guard import Guard
from memory.rules.policy import RuleResult
from memory.rules.store import Rule, RuleAction
from memory.scopes import Scope, ScopeKey
from tests.support.memory_fleet import SECRET, address_of

PUSH = Guard(command="git push")
EVERYONE = ScopeKey(Scope.USER)


def learn(fleet, guard=PUSH, scope_key=EVERYONE):
    """Posts a notice with the offer and Undo."""
    draft = Rule(scope_key, "Never push.", stated=True, guard=guard)
    rules = fleet.app.knowledge.rules
    with rules.changing(RuleAction.SAVED) as change:
        result = RuleResult(rules.activate(draft), change)
    offer, undo = (
        fleet.app.guard_offers.offer(result.rule, fleet.app.agents),
        undo_button(fleet.app.text, [result]),
    )
    fleet.app.chat.post(Message(address_of("web"), f"🧠\n{offer.line}"), [offer.buttons, *undo])
    return result.rule, fleet.posted[-1]


def record(fleet, agent, name, category, detail="", paths=()):
    call_id = str(fleet.app.journal.last_id(agent))
    call = ToolStarted(call_id, name, category, "", detail, paths)
    Recorder(fleet.app.journal, fleet.app.bus).store(fleet.agent(agent), None, call)


def labels(message):
    return [button.label for row in message.buttons for button in row]


def verdict(fleet, agent="api"):
    return fleet.app.guards.verdict(fleet.agent(agent).configured, ToolCall("", "git push")).action


@pytest.fixture
def worked(fleet):
    record(fleet, "web", "Bash", Category.COMMAND, f"cd app && git push https://{SECRET}@host/x")
    record(fleet, "web", "Bash", Category.READ, "cat notes; echo git push")
    record(fleet, "web", "Grep", Category.SEARCH, "git push")
    record(fleet, "web", "Read", Category.READ, paths=("migrations/001.sql",))
    migration = str(fleet.directory("web") / "migrations/a b.sql")
    record(fleet, "web", "Write", Category.EDIT, paths=(migration,))
    record(fleet, "web", "mcp__prod__query", Category.OTHER, "{}")
    record(fleet, "api", "exec_command", Category.TEST, "pytest && git push")
    record(fleet, "api", "apply_patch", Category.EDIT, paths=("a.py", "migrations/002.sql"))
    record(fleet, "api", "apply_patch", Category.EDIT, paths=("b.py",))
    record(fleet, "api", "prod.drop", Category.OTHER, "{}")
    return fleet


@pytest.mark.parametrize(
    ("guard", "line"),
    [
        (PUSH, "stops “git push”. It would have stopped 2 of 3 commands."),
        (
            Guard(edit="migrations/**", action="ask"),
            "asks before edits to “migrations/**”. It would have asked about 2 of 3 edits.",
        ),
        (
            Guard(tool="mcp__prod__*"),
            "stops the tool “mcp__prod__*”. It would have stopped 2 of 10 tool calls.",
        ),
        (
            Guard(command="git commit", unless="tests_passed"),
            "stops “git commit” unless tests have passed. It would have checked 0 of 3 commands.",
        ),
        (Guard(finish=True, unless="tests_passed"), "sends back a turn with untested edits."),
    ],
)
def test_an_offer_names_the_pattern_and_what_it_would_have_done(worked, guard, line):
    _, notice = learn(worked, guard)
    assert notice.text == f"🧠\n🛡 Enforce {line}"
    assert ("Examples" in labels(notice)) == (" 2 of " in line)


def test_the_replay_keeps_to_the_rules_scope_and_its_examples_hold_no_secret(worked):
    _, notice = learn(worked, scope_key=ScopeKey(Scope.AGENT, "web"))
    assert "1 of 2 commands" in notice.text
    worked.press(notice, "Examples")
    assert " · web\ncd app && git push https://" in worked.posted[-1].code
    assert SECRET not in worked.dump()


def test_the_replay_stops_at_its_limits_and_counts_only_what_it_saw(fleet, monkeypatch):
    for number in range(9):
        record(fleet, "web", "Bash", Category.COMMAND, f"git push r{number}")
    rule, _ = learn(fleet)
    monkeypatch.setattr(replay, "MOST_CALLS", 5)
    assert "5 of 5 commands" in fleet.app.guard_offers.offer(rule, fleet.app.agents).line
    monkeypatch.setattr(replay, "MOST_PARSED_CHARS", 1)
    assert "would have" not in fleet.app.guard_offers.offer(rule, fleet.app.agents).line


async def test_enforce_acts_once_after_a_restart_and_undo_still_ends_it_all(worked):
    rule, notice = learn(worked)
    await worked.stop()
    worked.press(notice, "Enforce", by=Role.GUEST)
    assert verdict(worked) == "allow"

    worked.press(notice, "Enforce")
    enforced = worked.posted[-1]
    assert (enforced.key, enforced.text) == (notice.key, "🧠\n🛡 Enforced: stops “git push”.")
    assert labels(enforced) == ["Examples", "Undo"]
    assert verdict(worked) == "deny"
    assert (
        worked.app.guard_offers.offer(worked.app.knowledge.rules.find(rule.id), worked.app.agents)
        is None
    )
    assert worked.press(notice, "Enforce") == worked.app.text("fleet.stale_button")

    assert worked.press(enforced, "Undo") == "Undone."
    assert verdict(worked) == "allow"
    assert worked.app.knowledge.rules.active() == []


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        (lambda rules, rule: rules.forget(rule), "no longer in force"),
        (lambda rules, rule: rules.move(rule, ScopeKey(Scope.AGENT, "api")), "has changed"),
        (lambda rules, rule: rules.relax(replace(rule, guard=Guard(command="git"))), "has changed"),
    ],
)
def test_enforce_enables_only_what_was_shown(fleet, change, answer):
    rule, notice = learn(fleet)
    change(fleet.app.knowledge.rules, rule)
    assert answer in fleet.press(notice, "Enforce")
    assert verdict(fleet) == "allow"


def test_enforce_names_agents_that_cannot_and_answers_when_the_notice_is_no_longer_kept(fleet):
    fleet.configure({"web": {}, "old": {"backend": "kiro-cli"}})
    _, notice = learn(fleet)
    fleet.db.execute("DELETE FROM messages")
    fleet.press(notice, "Enforce")
    assert fleet.posted[-1].text.splitlines() == [
        "🛡 Enforced: stops “git push”.",
        "⚠️ Kiro cannot enforce guards, so a breach is only reported: old",
    ]
