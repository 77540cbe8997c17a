"""Record a home that a release left behind when it was killed with everything in flight.

    mkdir /tmp/release && git archive COMMIT | tar -x -C /tmp/release
    python -m tests.stored_homes.record_busy /tmp/release tests/stored_homes/VERSION-busy

Never edit a recording.
"""

import math
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from adapters.scripted.script import HostCall, Refusal, Reply, Shell, Structured
from benchmarks.stage import stage
from tests.stored_homes import record, snapshot
from tests.support.clis import AGEND
from tests.support.fleet import NO_ACTION, Gate
from tests.support.terminal import Terminal
from tests.support.tools import use

AGENTS = {
    "general": {"general_topic": True},
    "web": {"reflection": {"enabled": True}},
    "notes": {"reflection": {"enabled": True}},
    "api": {},
    "docs": {},
    "ops": {},
    "careful": {"permissions": "ask"},
    "ping": {},
    "pong": {},
    "limited": {},
    "spare": {"model": "first", "model_failover": ["second"]},
    "costly": {"backend": "claude-code"},
    "moved": {},
    "desk": {},
    "mail": {},
}


def configure(fleet, began, api=None, **more):
    guard = {"daily_limit_usd": 0.05, "timezone": snapshot.midday_zone(began)}
    defaults = {"context": {"enabled": True}, "memory_project": "shop", "max_hops": 2}
    top = {"project_roots": [str(fleet.root / "work")]}
    more = {"cost_guard": guard, "daily_summary": {"enabled": False}} | more
    fleet.configure(defaults | more, top=top, **AGENTS | {"api": api or {}})


def stored(fleet, table, text):
    def found():
        with closing(sqlite3.connect(fleet.home / "state.db")) as db:
            return text in str(db.execute(f"SELECT * FROM {table}").fetchall())

    fleet.wait_for(found, f"{text} in {table}", timeout=90)


def ask(fleet, agent, text, reply="", **options):
    fleet.say(agent, text)
    return fleet.expect(agent, reply, **options)


def begin(fleet, agent, text, reply="OK"):
    fleet.on(text, gate := Gate(reply))
    fleet.say(agent, text)
    gate.wait()
    return gate


def send(target, message):
    return HostCall("send_to_instance", {"instance_name": target, "message": message})


def limit(hours):
    return Refusal(429, usage_resets_at=int(time.time() + hours * 3600))


def leave_a_terminal_message_unseen(fleet):
    fleet.on("Greet ops", send("ops", "Hello from the terminal"), "Greeted.")
    fleet.agend("chat", "mail", input="Greet ops\n")


def learn(fleet):
    fleet.background = record.review
    task = HostCall("task", {"action": "create", "title": "Translate the checkout"})
    fleet.on("We decided", Shell("true"), task, "Noted.")
    ask(fleet, "web", "We decided to use PostgreSQL. Never push to the remote.", "Noted.")
    fleet.on("/drafts/", record.write_skill, "Written and checked.")
    ask(fleet, "web", "/reflection run", "Remembered")
    fleet.press(fleet.expect("web", "How to release", button="Approve"), "Approve")
    fleet.expect("web", "Published")

    def propose(name):
        skill = {"name": name, "change": f"Explain {name}.", "summary": f"How to {name}"}
        found = {"skills": [skill | {"scope": "project", "quote": f"Learn to {name}"}]}
        reply = Structured(NO_ACTION.value | found | {"verdict": "propose"})
        fleet.background = lambda r: reply if "This is a skill review" in r.text else NO_ACTION
        fleet.on(f"Learn to {name}", Shell("true"), f"I can {name}.")
        ask(fleet, "notes", f"Learn to {name}", f"I can {name}.")
        return ask(fleet, "notes", "/reflection run", f"How to {name}", button="Approve")

    fleet.press(propose("lint"), "Approve")  # the agent writes nothing, so it fails
    stored(fleet, "store", "problem")
    propose("deploy")
    fleet.background = lambda request: NO_ACTION


def leave_buttons_open(fleet):
    fleet.agend("schedule", "add", "--target=web", "--at=+3650d", "--message=Renew the domain")
    fleet.agend("schedule", "add", "--target=ops", "--at=+90m", "--message=Rotate the logs")
    ask(fleet, "web", "/schedules", "Renew the domain")
    ask(fleet, "web", "/memory pending", "Prices are in cents.")
    ask(fleet, "web", "/reflection pending", "Cart")
    ask(fleet, "web", "/skills history release", "v1")
    ask(fleet, "web", "/context", button="Compact now")
    ask(fleet, "web", "/model gpt-5.5", "Model: gpt-5.5")
    ask(fleet, "web", "/effort high", "Effort: high")
    ask(fleet, "pong", "/backend", button="Continue on")
    ask(fleet, "mail", "/statsu of the post", button="Send it")
    (fleet.root / "work" / "blog").mkdir()
    use(fleet, "mail", "create_instance", directory="../blog", permissions="full")
    fleet.expect("mail", button="Create")
    ask(fleet, "moved", "/backend claude", "Now on Claude Code")
    fleet.chat("desk", "Open the desk")


def hold_work(fleet):
    gate = begin(fleet, "ops", "Build the image")
    fleet.say("ops", "Then deploy it")
    ask(fleet, "ops", "/cancel", "Then deploy it", button="Run")
    gate.open()

    ask(fleet, "docs", "/pause", "Paused")
    use(fleet, "mail", "delegate_task", target_instance="docs", task="Write the changelog")
    fleet.agend("schedule", "add", "--target=docs", "--at=+1s", "--message=Check the links")
    stored(fleet, "inbox", "Check the links")

    fleet.on("Begin the rally", send("pong", "ball 1"), "Served.")
    fleet.on("> ball 1", send("ping", "ball 2"), "Hit 1.")
    fleet.on("> ball 2", send("pong", "ball 3"), "Hit 2.")
    ask(fleet, "ping", "Begin the rally", "ball 3", button="Continue")
    fleet.expect("ping", "Hit 2.")


def reach_limits(fleet):
    fleet.on("Resize the photos", limit(hours=1))
    fleet.press(ask(fleet, "limited", "Resize the photos", button="Continue at"), "Continue at")
    fleet.on("Tag the photos", limit(hours=1))
    ask(fleet, "limited", "Tag the photos", button="Continue at")

    fleet.on("Sort the stock", "Sorted.")
    fleet.on("Sort the stock", limit(hours=24))
    ask(fleet, "spare", "Sort the stock", "Sorted.")
    fleet.on("Price the stock", Refusal(400))
    ask(fleet, "spare", "Price the stock", "⚠️")

    fleet.on("Write a novel", Reply(("The end.",), input_tokens=900_000, output_tokens=20_000))
    ask(fleet, "costly", "Write a novel", button="Resume")
    ask(fleet, "costly", "Write a sequel", "/usage has a Resume button")


def put_work_in_flight(fleet):
    """Returns the gates that hold the model, and an update that Telegram will deliver again."""
    fleet.on("Make a file", Shell("touch made.txt"))
    ask(fleet, "careful", "Make a file", button="Allow once")
    fleet.say("careful", "/steer Call it notes.txt")

    task = HostCall("delegate_task", {"target_instance": "api", "task": "Migrate the orders"})
    fleet.on("Get the orders moved", task, "Handed to api.")
    fleet.on("> Migrate the orders", migrating := Gate())
    ask(fleet, "general", "Get the orders moved", "Handed to api.")
    fleet.expect("api", "No sign of life", button="Wait")
    for text in ("Then count them", "/new", "Then index them", "/backend claude"):
        fleet.say("api", text)
    with fleet.telegram.changed:
        fleet.say("api", "Then report on them")
        again = fleet.telegram.updates[-1]
    fleet.settle("api")

    fleet.chat("web", "Prices go up on Monday")
    fleet.background = thinking = Gate(NO_ACTION)
    fleet.say("web", "/context")
    ask(fleet, "web", "/reflection run", "Reviewing")
    fleet.on("Read the log", *[Shell("cat missing.log")] * 3, "I cannot read it.")
    ask(fleet, "notes", "Read the log", button="New conversation")
    fleet.expect("notes", "I cannot read it.")
    fleet.telegram.fail("timeout", "download", times=math.inf)
    fleet.say("ping", "File this invoice", document=("invoice.txt", b"Total: 42\n"))
    stored(fleet, "telegram_updates", "File this invoice")

    (fleet.directory("mail") / "letter.txt").write_text("Dear customer\n")
    attach = Gate(HostCall("reply", {"text": "The draft", "files": ["letter.txt"]}))
    fleet.on("Draft the letter", attach, "The letter is **ready**.")
    fleet.say("mail", "Draft the letter")
    attach.wait()
    fleet.telegram.fail(502, times=math.inf)
    attach.open()
    stored(fleet, "telegram_outbox", "The letter is")
    return (migrating, thinking), again


def main(release, folder):
    with stage() as fleet:
        fleet.env["PYTHONPATH"] = release
        where = [sys.executable, "-P", "-c", "import agend; print(agend.__file__)"]
        assert subprocess.check_output(where, env=fleet.env, text=True).startswith(release)
        fleet.topics["general"], began = 1, datetime.now(UTC)
        configure(fleet, began)
        leave_a_terminal_message_unseen(fleet)
        soon = began.replace(hour=12) + (datetime.now(UTC) - began) + timedelta(seconds=75)
        configure(fleet, began, daily_summary={"hour": soon.hour, "minute": soon.minute})
        fleet.start()
        for step in (learn, leave_buttons_open, hold_work, reach_limits):
            step(fleet)
        stored(fleet, "store", "daily_summary")
        configure(fleet, began, api={"hang_detector": {"timeout_minutes": 0.1}})
        fleet.agend("reload")
        with Terminal([AGEND, "attach", "desk"], fleet.env):
            stored(fleet, "store", "attached")
            ask(fleet, "desk", "Tidy the desk", "open in a terminal")
            gates, again = put_work_in_flight(fleet)
            fleet.kill()
        configure(fleet, began)  # or a slow machine would raise hang alerts in the test
        for gate in gates:
            gate.open()
        snapshot.save(fleet, Path(folder), began, [again])


if __name__ == "__main__":
    main(*sys.argv[1:])
