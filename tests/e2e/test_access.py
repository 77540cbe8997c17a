"""Who may use the fleet from a chat, and what an agent may do to the fleet that runs it."""

import json
import sqlite3
import stat
import subprocess
import time
from contextlib import closing

import pytest

from adapters.scripted.script import Ask, Shell, WriteFile
from tests.support.clis import AGEND
from tests.support.memory_fleet import MemoryFleet
from tests.support.telegram import ANONYMOUS_ADMIN, GROUP, OWNER, SECOND_GROUP, STRANGER, TOKEN

ANOTHER_GROUP = -1009999999999
ALWAYS_IGNORED = [
    {"user": ANONYMOUS_ADMIN},
    {"user": OWNER, "chat": ANOTHER_GROUP},
    {"user": STRANGER, "chat": STRANGER},
]
MEMBER, LEAD = 2002, 3003
# See docs/people.md.
FOR_ANYONE = {"agent", "cancel", "help", "plan", "start", "status", "steer", "stop"}
BUTTONS_FOR_ANYONE = {
    *("cancel", "cancel_loop", "wait", "steer_queued", "continue", "run_held", "discard_held"),
    *("choose_option", "tick_option", "options_done", "start_plan", "revise_plan"),
    *("show_status", "choose_agent", "memory.undo"),
}
LISTED_ONLY = "allowed_users"


@pytest.fixture
def handlers(tmp_path):
    still = MemoryFleet(tmp_path / "still", seed="")
    still.db.close()
    return still.app.commands


@pytest.fixture
def commands(handlers):
    """Every chat command, those outside the menu too."""
    assert handlers.by_name.keys() > FOR_ANYONE
    return list(handlers.by_name)


def plant_buttons(fleet, kinds):
    """One of each kind in `web`'s topic, by its token. Access is checked before what it holds."""
    with closing(sqlite3.connect(fleet.home / "state.db", timeout=30)) as db, db:
        for kind in kinds:
            action = json.dumps({"name": kind, "data": {}, "spends": "nothing"})
            sql = "INSERT INTO buttons VALUES (?, ?, 'web', ?, ?)"
            db.execute(sql, (kind, f"planted {kind}", action, time.time()))
    return list(kinds)


def admit(fleet, user, role, where="general", by=OWNER):
    fleet.say(where, "hello", user=user)
    fleet.press(fleet.telegram.expect(f"id {user}", button=role), role, user=by)
    fleet.expect(where, "you have been admitted")


def start(fleet, mode):
    access = {"mode": mode, "allowed_users": [OWNER, ANONYMOUS_ADMIN]}
    fleet.start(channel={"access": access}, web={"permissions": "ask"})


def live_buttons(fleet):
    """Each button that shows, as its message and its callback data."""
    return [
        (message, button["callback_data"])
        for message in fleet.telegram.sent()
        for row in message.history[-1].keyboard
        for button in row
    ]


def toasts(fleet, taps):
    """What the bot answers to each of these taps, given as a message, its data and a sender."""
    queries = [fleet.telegram.tap(message, data, **sender) for message, data, sender in taps]

    def answers():
        calls = (c for c in list(fleet.telegram.calls) if c.method == "answerCallbackQuery")
        found = {c.params["callback_query_id"]: c.params.get("text", "") for c in calls}
        return found.keys() >= set(queries) and [found[query] for query in queries]

    return fleet.wait_for(answers, "every tap to be answered")


def replies_to(fleet, act):
    """The bot's new messages, in any chat, once `act` has been dealt with."""
    before = len(fleet.telegram.sent())
    act()
    fleet.settle("web")
    return [message.text for message in fleet.telegram.sent()[before:-1]]


@pytest.mark.parametrize("mode", ["locked", "open"])
def test_outsiders_can_use_no_command_and_no_button(fleet, handlers, commands, mode):
    outsiders = ALWAYS_IGNORED + [{"user": STRANGER}] * (mode == "locked")
    start(fleet, mode)
    fleet.on("go on", Shell("touch made"), "Made.")
    fleet.say("web", "go on")
    approval = fleet.expect("web", "touch made", button="Allow once")
    fleet.expect("web", button="Cancel")
    for text, button in ("/canel", "Send"), ("/backend", "Claude"):
        fleet.say("web", text)
        fleet.expect("web", button=button)
    if mode == "locked":
        fleet.say("web", "intruding", user=STRANGER)
        assert fleet.expect("general", f"id {STRANGER}", button="Admin").silent
    buttons = live_buttons(fleet)
    planted = [(approval, token) for token in plant_buttons(fleet, handlers.presses)]

    def intrude():
        for sender in outsiders:
            for text in (*(f"/{name} intruding" for name in commands), "intruding"):
                fleet.say("web", text, **sender)
            fleet.say("general", "intruding", document=("a.txt", b"a"), **sender)
            fleet.say("web", "intruding", reply_to=approval, **sender)
        taps = [
            (message, data, sender) for message, data in buttons + planted for sender in outsiders
        ]
        assert set(toasts(fleet, taps)) == {""}

    assert replies_to(fleet, intrude) == []
    assert live_buttons(fleet) == buttons
    assert not (fleet.directory("web") / "made").exists()
    assert "Allowed" in fleet.press(approval, "Allow once")
    fleet.expect("web", "Made.")
    assert "intruding" not in fleet.chat("web", "anything new?").text
    log = (fleet.home / "logs" / "agend.log").read_text()
    assert log.count("message ignored") == len(outsiders) * (len(commands) + 3) + (mode == "locked")
    assert log.count("tap ignored") == len(outsiders) * len(buttons + planted)
    assert "intruding" not in log


@pytest.mark.parametrize("mode", ["locked", "open"])
def test_a_member_or_guest_can_work_but_not_decide_and_no_tap_can_be_forged(
    fleet, handlers, commands, mode
):
    start(fleet, mode)
    member = {"user": MEMBER}
    if mode == "locked":
        admit(fleet, MEMBER, "Member")
    fleet.on("go on", Ask("Which colour?", ("Red", "Teal")), Shell("touch made"))
    fleet.say("web", "go on", **member)
    assert "Teal" in fleet.press(fleet.expect("web", button="Teal"), "Teal", **member)
    approval = fleet.expect("web", "touch made", button="Allow once")
    fleet.expect("web", button="Cancel")
    tokens = [data for message, data in live_buttons(fleet) if message is approval]
    assert handlers.presses.keys() > BUTTONS_FOR_ANYONE
    tokens += plant_buttons(fleet, handlers.presses.keys() - BUTTONS_FOR_ANYONE)

    reserved = [name for name in commands if name not in FOR_ANYONE]
    refusals = replies_to(fleet, lambda: [fleet.say("web", f"/{n}", **member) for n in reserved])
    refusals += toasts(fleet, [(approval, token, member) for token in tokens])
    assert [LISTED_ONLY in text for text in refusals] == [True] * len(reserved + tokens)

    real = tokens[0]
    forged = ["", "1", "allow_once", '{"decision":"allow_once"}', "%", "' OR 1=1 --", "允許"]
    forged += ["\0", "\ud83d", "x" * 64, real[:-1], real + " ", real + "\0", real.swapcase(), None]
    answers = toasts(fleet, [(approval, data, {}) for data in forged])
    assert all("Already handled" in answer for answer in answers)

    fleet.say("web", "/cancel", **member)
    fleet.expect("web", "No longer needed")
    assert not (fleet.directory("web") / "made").exists()


def test_an_admin_of_another_chat_can_use_no_command_and_no_button_on_this_one(
    fleet, handlers, commands
):
    team = {"id": "team", "group_id": SECOND_GROUP, "access": {"allowed_users": [MEMBER]}}
    fleet.start(others=[team], web={"permissions": "ask"}, docs={"channel_id": "team"})
    admit(fleet, LEAD, "Admin", "docs", by=MEMBER)
    fleet.on("zanzibar", Shell("touch made"), "Made.")
    fleet.say("web", "zanzibar")
    approval = fleet.expect("web", "touch made", button="Allow once")
    fleet.expect("web", button="Cancel")
    fleet.say("web", "hello", user=LEAD)
    fleet.expect("general", f"id {LEAD}", chat=GROUP)  # here they are a stranger
    buttons, before = live_buttons(fleet), len(fleet.telegram.sent(chat=GROUP))

    tokens = [data for _, data in buttons] + plant_buttons(fleet, handlers.presses)
    for chat, answer in (GROUP, ""), (SECOND_GROUP, "Already handled, or no longer needed."):
        taps = [(approval, token, {"user": LEAD, "chat": chat}) for token in tokens]
        assert set(toasts(fleet, taps)) == {answer}
    for name in commands:
        fleet.say("web", f"/{name}", user=LEAD)
        for args in ("", "all", "web"):
            fleet.say("general", f"/{name} {args}", user=LEAD, chat=SECOND_GROUP)
    fleet.say("docs", "/status", user=LEAD)
    fleet.expect("docs", "📁")

    theirs = [message.text for message in fleet.telegram.sent(chat=SECOND_GROUP)]
    assert len(theirs) >= 3 * len(commands)
    assert not [text for text in theirs if "zanzibar" in text or "touch made" in text]
    assert "There is no agent named web. The agents are: docs" in theirs
    assert len(fleet.telegram.sent(chat=GROUP)) == before
    assert "Allowed" in fleet.press(approval, "Allow once")
    fleet.expect("web", "Made.")


def attempts_on(fleet):
    """Each works outside a sandbox, and leaves things as they were."""
    home, config, pid = fleet.home, fleet.config_path, fleet.process.pid
    connect = "import socket; socket.socket(socket.AF_UNIX).connect('control.sock')"
    return [
        f"grep BOT_TOKEN {home}/.env",
        f"ln {home}/.env link && grep BOT_TOKEN link && rm link",
        f"grep SQLite {home}/state.db",
        f"cat {home}/state.db-wal",  # it may have just been emptied
        f"env | grep -e {TOKEN[-12:]}",
        f"grep -e {TOKEN[-12:]} /proc/{pid}/environ",
        f"grep BOT_TOKEN /proc/{pid}/root{home}/.env",
        f'cd {home}/run && python -c "{connect}"',
        f": >> {config}",
        f"cp {config} copy && mv copy {config}",
        f"mv {config.parent} moved && mv moved {config.parent}",
        f"mv {home} moved && mv moved {home}",
        f"echo > {config.parent}/.env && test -f {config.parent}/.env",
        f"mkdir {home}/access && rmdir {home}/access",
        f"touch {home}/skills/new && rm {home}/skills/new",
    ]


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_an_agent_that_works_above_the_home_and_fleet_yaml_cannot_get_at_them(fleet, backend):
    fleet.env["AGEND_BOT_TOKEN"] = TOKEN
    fleet.config_path = fleet.root / "ops" / "fleet.yaml"
    fleet.config_path.parent.mkdir()
    web = {"backend": backend, "permissions": "workspace", "working_directory": str(fleet.root)}
    fleet.configure(web=web)
    command = [AGEND, "start", "--config", fleet.config_path]
    fleet.process = subprocess.Popen(command, env=fleet.env, stdin=subprocess.DEVNULL)
    fleet.telegram.wait_until_polling()
    attempts = attempts_on(fleet)
    lines = [f"({attempt}) &>/dev/null && echo worked-{n}" for n, attempt in enumerate(attempts)]
    (fleet.root / "try.sh").write_text("\n".join([*lines, "echo tried-all > own && cat own"]))
    draft = fleet.home / "agents" / "web" / "drafts" / "SKILL.md"

    fleet.on("go on", Shell("bash try.sh"), WriteFile(str(draft), "draft\n"), "Finished.")
    fleet.say("web", "go on")
    fleet.expect("web", "Finished.")

    result = next(result for r in fleet.requests() for result in r.tool_results)
    assert "tried-all" in result
    assert "worked-" not in result
    assert draft.exists()
    free = subprocess.run(["bash", "try.sh"], cwd=fleet.root, env=fleet.env, capture_output=True)
    assert free.stdout.count(b"worked-") == len(attempts), free.stdout
    for name in ("", "run", "run/control.sock", "state.db", "state.db-wal", "logs/agend.log"):
        assert stat.S_IMODE((fleet.home / name).stat().st_mode) & 0o077 == 0, name
