import json

import pytest
from click.testing import CliRunner

from agend.cli import cli
from agend.errors import UserError
from agend.messaging.people import Role
from memory.guards.guard import Guard
from memory.rules.store import Rule, RuleAction
from memory.scopes import Scope, ScopeKey
from tests.support.memory_fleet import SECRET


@pytest.fixture
def agend(fleet, monkeypatch):
    """Runs `agend guard` against the fleet, and returns what it prints."""
    monkeypatch.setattr("agend.cli.guard.ask", fleet.request)

    def run(*arguments):
        return CliRunner().invoke(cli, ["guard", *arguments], catch_exceptions=False).output

    return run


def learn(fleet):
    guard = Guard(command="git push")
    draft = Rule(ScopeKey(Scope.USER), "Never push.", stated=True, guard=guard)
    with fleet.app.knowledge.rules.changing(RuleAction.SAVED):
        fleet.app.knowledge.rules.activate(draft)


def rules(fleet):
    return {rule.text: rule.enforced and rule.guard for rule in fleet.app.knowledge.rules.active()}


def verdict(fleet, command="git push", agent=None):
    return fleet.request("guards.test", command=command, agent=agent)["result"]["verdict"]


def tap(fleet, *labels):
    for label in labels:
        fleet.press(fleet.posted[-1], label)
    return fleet.posted[-1]


def test_the_list_says_what_holds_for_whom_from_where_and_how_often(fleet):
    own = {"backend": "kiro-cli", "guards": [{"edit": "db/**"}]}
    reset = {"command": "git reset --hard", "action": "ask", "reason": "It loses work"}
    fleet.configure({"web": {}, "old": own}, guards=[reset])
    learn(fleet)
    fleet.app.guards.count(fleet.app.guards.of(None)[0], fired=3, overridden=1)

    listed = fleet.say("general", "/guards")
    assert listed.text.split("\n\n") == [
        "🛡 Guards in force: 2",
        "1. Asks before “git reset --hard”\nIt loses work\n"
        "All agents · fleet.yaml · fired 3× · overridden 1×",
        "2. Stops edits to “db/**”\nAgent old · fleet.yaml · fired 0×",
        "3. Not enforced. Enforce stops “git push”\nNever push.\nAll agents",
        "Tap a number to change it.\nThose from fleet.yaml are changed only there.\n"
        "⚠️ Kiro cannot enforce guards, so a breach is only reported: old",
    ]
    assert [[button.label for button in row] for row in listed.buttons] == [["3"]]
    here = fleet.say("web", "/guards").text
    assert "db/**" not in here and "Kiro" not in here
    assert "changed only there" in fleet.say("web", "/guards remove git reset --hard").text


def test_a_learned_guard_is_managed_by_taps_in_one_message_and_its_rule_stays(fleet):
    learn(fleet)
    first = fleet.say("web", "/guards")
    for labels, expected in [
        (["1", "Enforce"], "deny"),
        (["Ask first"], "ask"),
        (["‹ Guards", "1", "Always stop"], "deny"),
        (["Turn off"], "allow"),
    ]:
        assert tap(fleet, *labels).key == first.key
        assert verdict(fleet) == expected
    assert rules(fleet) == {"Never push.": False}


def test_a_guard_added_by_hand_takes_its_rule_along(fleet):
    fleet.say("web", "/guards add git push\nI push myself")
    assert list(rules(fleet)) == ["Do not run `git push`. I push myself"]
    tap(fleet, "Ask first", "Only web")
    assert list(rules(fleet)) == ["I am asked each time you run `git push`. I push myself"]
    assert [verdict(fleet, agent=one) for one in ("web", "api", None)] == ["ask", "allow", "allow"]
    tap(fleet, "Remove")
    assert rules(fleet) == {}
    tap(fleet, "Undo")
    assert verdict(fleet, agent="web") == "ask"


def test_a_card_that_is_out_of_date_changes_nothing(fleet):
    card = fleet.say("web", "/guards add git push")
    fleet.say("api", "/guards add ask git push")
    assert "has changed" in fleet.press(card, "Remove")
    assert verdict(fleet) == "ask"


def test_only_a_listed_person_manages_guards(fleet):
    card = fleet.say("web", "/guards add git push")
    fleet.press(card, "Remove", by=Role.GUEST)
    fleet.say("web", "/guards remove git push", by=Role.GUEST)
    assert verdict(fleet) == "deny"


def test_a_long_list_has_pages(fleet):
    for number in range(7):
        fleet.say("web", f"/guards add deploy-{number}")
    fleet.say("web", "/guards")
    assert "“deploy-6”" in tap(fleet, fleet.app.text("paging.next"), "7").text
    assert "2/2" in tap(fleet, "‹ Guards").text


@pytest.mark.parametrize(
    ("typed", "guard"),
    [
        ("Ask git reset —hard", Guard(command="git reset --hard", action="ask")),
        ("“git push”", Guard(command="git push")),
        ("`git\u3000push`\n我自己推", Guard(command="git push", reason="我自己推")),
        ("edit：migrations/**", Guard(edit="migrations/**")),
        ("ask tool mcp__prod__*", Guard(tool="mcp__prod__*", action="ask")),
        ("toolbox run", Guard(command="toolbox run")),
        ("finish", Guard(finish=True, unless="tests_passed")),
    ],
)
def test_a_guard_is_read_as_a_phone_types_it(fleet, typed, guard):
    fleet.configure(locale="zh-TW")
    fleet.say("web", f"/guards add {typed}")
    assert list(rules(fleet).values()) == [guard]


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("add", "/guards add git push"),
        ("add ask", "/guards add git push"),
        ("nonsense", "/guards add git push"),
        (f"add {'x' * 201}", "may have 200 characters"),
        (f"add login {SECRET}", "secret"),
        ("remove git pull", "No guard in force here is “git pull”"),
    ],
)
def test_what_is_no_guard_is_refused_with_the_cause(fleet, typed, answer):
    assert answer in fleet.say("web", f"/guards {typed}").text
    assert rules(fleet) == {}


def test_a_guard_is_refused_when_its_rule_would_not_take_effect(fleet):
    fleet.configure(reflection={"memory_budget": 200})
    fleet.say("web", "/guards add git branch -D")
    assert "Give this one a reason" in fleet.say("web", "/guards add git branch -d").text
    assert "200 characters" in fleet.say("web", f"/guards add git push\n{'why ' * 45}").text
    assert list(rules(fleet).values()) == [Guard(command="git branch -D")]
    assert fleet.app.knowledge.rules.pending() == []


@pytest.mark.parametrize(
    ("arguments", "guard"),
    [
        ("git reset --hard --action ask", Guard(command="git reset --hard", action="ask")),
        ("shutdown -h", Guard(command="shutdown -h")),
        ("--reason Mine git checkout -- .", Guard(command="git checkout -- .", reason="Mine")),
        ("-- deploy --project live", Guard(command="deploy --project live")),
        ("--command make --unless tests_passed", Guard(command="make", unless="tests_passed")),
        ("--edit db/**", Guard(edit="db/**")),
        ("--finish", Guard(finish=True, unless="tests_passed")),
    ],
)
def test_the_command_line_adds_and_wholly_removes_each_kind(fleet, agend, arguments, guard):
    agend("add", *arguments.split())
    assert list(rules(fleet).values()) == [guard]
    (listed,) = json.loads(agend("list", "--json"))
    assert listed.items() >= (guard.model_dump() | {"enforced": True, "fired": 0}).items()
    agend("remove", listed["id"])
    assert rules(fleet) == {}


def test_adding_what_is_on_offer_enforces_it_and_removing_it_keeps_the_rule(fleet, agend):
    learn(fleet)
    agend("add", "git", "push")
    assert rules(fleet) == {"Never push.": Guard(command="git push")}
    agend("add", "git push", "--agent", "web")
    with pytest.raises(UserError, match="Several guards"):
        agend("remove", "git push")
    assert "The rule stays" in agend("remove", "git", "push", "--agent", "api")
    assert [verdict(fleet, agent=one) for one in ("web", "api")] == ["deny", "allow"]


def test_the_test_command_weighs_an_agents_own_guards_only_for_that_agent(fleet, agend):
    own = {"guards": [{"command": "git push", "reason": "I push myself"}]}
    fleet.configure({"web": own}, guards=[{"command": "git push", "action": "ask"}])

    def tested(*arguments):
        return json.loads(agend("test", "--json", *arguments))["verdict"]

    assert tested("git", "push") == tested("cd", "app", "&&", "git", "push") == "ask"
    assert tested("--agent", "web", "cd app && git push") == "deny"
    assert tested("bash", "-lc", "git push") == "ask"
    assert tested("git", "commit", "-m", "done; git push") == "allow"
    assert agend("test", "git push", "--agent=web").endswith("stops “git push”. I push myself\n")
    assert "No such option" in agend("test", "--agnet", "web", "git push")


def test_an_agent_cannot_remove_a_guard_from_its_shell(fleet, agend, monkeypatch):
    agend("add", "git push")
    for name in ("AGEND_HOME", "AGEND_FLEET"):
        monkeypatch.setenv(name, str(fleet.home.root.resolve()))
    with pytest.raises(UserError, match="Only a person"):
        agend("remove", "git push")
    assert verdict(fleet) == "deny"
