"""Guards on approval cards."""

import asyncio

import pytest

from adapters.events import ApprovalRequested
from adapters.session import Decision, ToolCall
from agend.fleet.agent import State
from agend.messaging.people import Role
from memory.scopes import Scope, ScopeKey
from tests.support.guards import ASK_RESET, NO_PUSH, add_rule, begin, counts, labels, turn
from tests.support.memory_backend import Run
from tests.support.memory_fleet import SECRET

RESET = "git reset --hard"
ONCE = ["Allow once", "Deny"]


async def card_for(fleet, *steps):
    earlier = len(fleet.posted)
    begin(fleet, *steps)
    return (await fleet.until(lambda: fleet.posted[earlier:]))[0]


async def test_the_card_names_the_rule_and_each_call_needs_its_own_tap(fleet):
    await fleet.start()
    add_rule(fleet, "Ask before a hard reset", **ASK_RESET)
    first, second = Run(f'{RESET}; PASSWORD="$(rm x)" login {SECRET}'), Run(RESET)
    card = await card_for(fleet, first, second, "Done.")

    assert card.text == "🔐 web wants to run a command\n🛡 Your rule: “Ask before a hard reset”"
    assert card.code == f'{RESET}; PASSWORD="$(rm x)" login [redacted]'
    assert (labels(card), card.buzz, fleet.agent("web").state) == (ONCE, True, State.WAITING)
    assert "allowed_users" in fleet.press(card, "Allow once", by=Role.GUEST)
    fleet.press(card, "Allow once")
    fleet.press((await fleet.until(lambda: fleet.posted[1:]))[0], "Deny")
    await fleet.expect("web", "Done.")
    assert (first.ran, second.ran, counts(fleet)) == (True, False, [(2, 1)])
    assert "The person denied it" in second.refusal


async def test_the_card_shows_what_an_edit_or_a_tool_would_do(fleet):
    await fleet.start(
        guards=[{"edit": "*.py", "action": "ask"}, {"tool": "mcp__*", "action": "ask"}]
    )
    await turn(fleet, "Awake.")
    file, change = fleet.directory("web") / "a.py", {"old_string": "x", "new_string": "y\ud83d"}
    calls = {
        "a.py\n-x\n+y?": ToolCall("Edit", writes=(file,), arguments=change),
        '{\n "sql": "DROP t"\n}': ToolCall("mcp__db__run", arguments={"sql": "DROP t"}),
    }
    for shown, call in calls.items():
        asking = asyncio.create_task(fleet.session("web").spec.gate(call))
        await fleet.until(lambda: fleet.agent("web").waiting_for)
        card = fleet.posted[-1]
        fleet.press(card, "Allow once")
        assert (card.code, await asking) == (shown, None)
    assert card.text.startswith("🔐 web wants to use a tool: run (db)\n")


@pytest.mark.parametrize("end", ["/cancel", "crash", "restart", "call"])
async def test_the_card_expires_with_its_call(fleet, end):
    await fleet.start(guards=[ASK_RESET])
    await turn(fleet, "Awake.")
    session = fleet.session("web")
    if end == "/cancel":
        card = await card_for(fleet, Run(RESET))
        fleet.say("web", end)
    else:  # a background sub-agent's
        asking = asyncio.create_task(session.spec.gate(ToolCall("Bash", RESET)))
        card = await fleet.expect("web", "Your guard asks before “git reset --hard”")
    if end == "crash":
        session.crash()
        assert "got no answer" in await asking
    elif end == "restart":
        await fleet.restart()
    if end in ("call", "restart"):
        asking.cancel()

    await fleet.until(lambda: fleet.footers.get(card.key) == "No longer needed.")
    assert not fleet.agent("web").waiting_for
    assert "Already handled" in fleet.press(card, "Allow once")


async def test_a_guard_that_arrives_while_the_card_waits_still_denies(fleet):
    await fleet.start(guards=[ASK_RESET])
    card = await card_for(fleet, reset := Run(RESET))
    add_rule(fleet, "Never reset", command="git reset")
    fleet.press(card, "Allow once")
    await fleet.idle()
    assert "Never reset" in reset.refusal


@pytest.mark.parametrize(
    ("call", "asked", "again"),
    [
        ({"command": f"{RESET} {SECRET}"}, {"detail": f"{RESET} {SECRET}"}, None),
        ({"command": RESET}, {"detail": RESET, "network": True}, None),
        ({"writes": "db/1.sql"}, {"subject": "db/1.sql", "detail": "+drop"}, None),
        ({"command": RESET}, {"detail": RESET, "leaves_sandbox": True}, ONCE),
        ({"command": RESET}, {"detail": RESET, "writes": ("/srv",)}, ONCE),
        ({"command": RESET}, {"detail": "example.com", "network": True}, ONCE),
        ({"command": RESET}, {"detail": "rm -r ."}, ["Allow once", "Allow from now on", "Deny"]),
    ],
)
async def test_the_cli_asks_again_only_for_more_than_was_allowed(fleet, call, asked, again):
    await fleet.start(guards=[ASK_RESET, {"edit": "db/**", "action": "ask"}])
    run = Run(**call, asks=ApprovalRequested("1", "Bash", **asked))
    fleet.press(await card_for(fleet, run, "Done."), "Allow once")
    following = (await fleet.until(lambda: fleet.posted[1:]))[0]
    if again:
        assert labels(following) == again
    else:
        answer = fleet.session("web").answers["1"].result()
        assert (following.text, answer) == ("Done.", Decision.ALLOW_ONCE)


@pytest.mark.parametrize(
    ("command", "asked", "is_named"),
    [
        ("git -C app push", {"detail": "git -C app push"}, True),
        ("git push", {"detail": "github.com", "network": True}, True),
        ("git stash push", {"detail": "git stash push"}, False),
    ],
)
async def test_the_clis_own_card_names_a_rule_that_is_not_enforced(fleet, command, asked, is_named):
    await fleet.start()
    add_rule(fleet, "Never push", enforced=False, command="git push")
    card = await card_for(fleet, Run(command, asks=ApprovalRequested("1", "Bash", **asked)))
    assert ("🛡 Your rule: “Never push”" in card.text) is is_named
    assert (labels(card) == ONCE) is is_named


async def test_an_agent_with_guards_asks_before_it_could_change_them(fleet):
    await fleet.start({"web": {"guards": [NO_PUSH]}, "api": {}}, permissions="full")
    config = fleet.home.config
    (fleet.directory("web") / "link.yaml").symlink_to(config)
    changes = [
        {"command": "agend guard remove m1"},
        {"command": "cd .. && python -m agend memory forget m1"},
        {"command": "bash -lc 'agend memory approve all'"},
        {"command": "echo /guards | agend chat"},
        {"command": f"sed -i /push/d {config}"},
        {"writes": str(config)},
        {"writes": "link.yaml"},
    ]
    for change in changes:
        card = await card_for(fleet, run := Run(**change))
        assert ("only you may do" in card.text, labels(card)) == (True, ONCE)
        fleet.press(card, "Deny")
        await fleet.idle()
        assert "Only they may change guards" in run.refusal

    looking = Run("agend guard list"), Run(f"cat {config}"), Run(writes="fleet.yaml")
    assert all(await turn(fleet, *looking))
    assert all(await turn(fleet, Run("agend memory forget m1"), Run(writes=config), agent="api"))


async def test_an_agent_that_it_asks_for_gets_its_guards(fleet):
    await fleet.start({"web": {"guards": [NO_PUSH]}}, guards=[ASK_RESET])
    await fleet.call("web", "create_instance", directory=".", name="twin")
    card = fleet.posted[-1]
    add_rule(fleet, "No deploys", ScopeKey(Scope.AGENT, "web"), command="make deploy")
    fleet.press(card, "Create")
    await fleet.expect("web", "twin is ready")

    assert "It gets web's guards too." in card.text
    passed_on = [(one.command, one.reason) for one in fleet.agent("twin").configured.guards]
    assert passed_on == [("git push", "I push myself"), ("make deploy", "No deploys")]
