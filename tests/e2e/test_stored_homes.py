"""What each released version stored opens whole in this one."""

import re
from pathlib import Path

import pytest

from tests.stored_homes import record, snapshot
from tests.stored_homes.snapshot import restore
from tests.support.fleet import NO_ACTION

STORED = Path(snapshot.__file__).parent
HOMES = sorted(STORED.glob("*.*[0-9]"))
BUSY_HOMES = sorted(STORED.glob("*-busy"))


@pytest.mark.parametrize("recorded", HOMES, ids=lambda path: path.name)
def test_a_stored_home_opens_whole(fleet, recorded):
    restore(fleet, recorded)
    fleet.on("Then count them", "Counted.")
    fleet.start(record.SETTINGS, web={}, api={})

    fleet.expect("web", "Effort: high")  # had not been delivered
    fleet.expect("api", "Migrate the orders", button="Continue")  # had been cut off
    fleet.expect("api", "Counted.")  # had been queued
    rules = {(r["scope"], r["status"], r["text"]) for r in fleet.agend_json("memory", "list")}
    assert rules == {
        ("user", "active", "Never push to the remote."),
        ("user", "active", "用中文白話回答"),
        ("project", "pending", "Prices are in cents."),
    }
    assert [p["name"] for p in fleet.agend_json("reflection", "pending")] == ["Cart"]
    assert [s["message"] for s in fleet.agend_json("schedule", "list")] == ["Renew it"]
    assert fleet.cadence("api") == (2, 0)
    for command, shown in [("/tasks", "Translate the checkout"), ("/skills history release", "v1")]:
        fleet.say("web", command)
        fleet.expect("web", shown)

    request = fleet.chat("web", "Where were we?")
    assert request.model == "gpt-5.5"
    for known in ("Never push to the remote.", "PostgreSQL", "Cut a release of the shop.", "wiki"):
        assert known in request.new_text


def answer_to(cue):
    return f"Done: {cue.strip('>/ ').upper()}"


def prompt_of(request):
    messages = request.body.get("input") or request.body["messages"]
    content = [message for message in messages if message.get("role") == "user"][-1]["content"]
    return content if isinstance(content, str) else content[-1].get("text", "")


class Resumed:
    """A busy home, running again beside the chat that it left."""

    def __init__(self, fleet, recorded):
        restore(fleet, recorded)
        self.fleet = fleet
        self.old = fleet.telegram.sent()
        self._cues = []

    def answers(self, cue):
        """Script work that must be done exactly once. A second run would be answered "OK"."""
        self._cues.append(cue)
        self.fleet.on(cue, answer_to(cue))

    def did(self, agent, cue):
        """Waits for the answer, and returns the model's request."""
        self.fleet.expect(agent, answer_to(cue))
        return self.prompted(cue)[0]

    def prompted(self, cue):
        """A new conversation's briefing quotes earlier turns, so only the prompt is searched."""
        return [request for request in self.fleet.requests() if cue in prompt_of(request)]

    def message(self, agent, text):
        [found] = [m for m in self.old if m.topic == self.fleet.topics[agent] and text in m.text]
        return found

    def press(self, agent, text, label):
        return self.fleet.press(self.message(agent, text), label)

    def press_twice(self, agent, text, label):
        assert "Already handled" not in self.press(agent, text, label)
        assert "Already handled" in self.press(agent, text, label)

    def count(self, agent, text):
        return sum(text in shown for shown in self.fleet.shown(agent))

    def assert_each_ran_once(self):
        texts = (m.text.partition("\n\n📋")[0] for m in self.fleet.telegram.sent())
        answers = [text for text in texts if "→" not in text.split("\n")[-1]]
        for cue in self._cues:
            assert len(self.prompted(cue)) == 1, cue
            assert sum(text.endswith(answer_to(cue)) for text in answers) == 1, cue


@pytest.mark.parametrize("recorded", BUSY_HOMES, ids=lambda path: path.name)
def test_a_home_that_was_killed_in_full_flight_carries_on(fleet, recorded):
    """One test, since a start is slow. `record_busy.py` shows how each thing came to be."""
    home = Resumed(fleet, recorded)
    steps = [
        unsent_and_unread_messages_arrive(home),
        the_queue_runs_in_order_with_its_jobs(home),
        the_delegation_is_continued_and_answered(home),
        what_fell_due_meanwhile_runs(home),
        held_work_waits_for_the_person(home),
        choices_of_model_hold(home),
        buttons_for_work_act(home),
        buttons_for_knowledge_act(home),
    ]
    for step in steps:  # each scripts the model as far as its `yield`
        next(step)
    fleet.start()
    for step in steps:
        next(step, None)
    assert fleet.stop() == 0
    home.assert_each_ran_once()


def unsent_and_unread_messages_arrive(home):
    fleet = home.fleet
    home.answers("File this invoice")
    yield
    assert fleet.expect("mail", "The letter is ready.").styled("bold") == ["ready"]
    fleet.settle("mail")
    files = [message.file for message in fleet.telegram.sent() if message.file]
    assert [(file.name, file.data) for file in files] == [("letter.txt", b"Dear customer\n")]
    assert home.count("mail", "The draft") == home.count("mail", "The letter is ready.") == 1

    told = home.did("ping", "File this invoice").new_text
    assert Path(re.search(r"/[\w./-]+invoice\.txt", told)[0]).read_text() == "Total: 42\n"
    fleet.wait_for(lambda: home.count("web", "Context in use") == 2, "the answer to /context")
    seen = [fleet.agend("chat", "ops", input="").stdout for _ in range(2)]
    assert "mail → ops: Hello from the terminal" in seen[0]
    assert "mail → ops: Hello from the terminal" not in seen[1]


def the_queue_runs_in_order_with_its_jobs(home):
    cues = ["Then count them", "Then index them", "Then report on them"]
    for cue in cues:
        home.answers(cue)
    yield
    requests = [home.did("api", cue) for cue in cues]
    assert [request.api for request in requests] == ["responses", "responses", "anthropic"]
    threads = [request.body["prompt_cache_key"] for request in requests[:2]]
    assert threads[0] != threads[1]  # /new
    assert home.count("api", "Now on Claude Code") == 1


def the_delegation_is_continued_and_answered(home):
    fleet = home.fleet
    yield
    notice = fleet.expect("general", "interrupted 2 turns")
    fleet.wait_for(lambda: fleet.requests("No result from agent api"), "word to the dispatcher")
    assert fleet.expect("api", "Cut off by a restart") in home.old
    home.answers("> Migrate the orders")
    fleet.press(notice, "Continue api")
    home.did("api", "> Migrate the orders")
    fleet.expect("general", f"api → general: {answer_to('Migrate the orders')}")
    fleet.wait_for(lambda: fleet.requests("Result from agent api"), "the result")
    fleet.chat("general", "Anything else?")
    assert len(home.prompted("Result from agent api")) == 1


def what_fell_due_meanwhile_runs(home):
    fleet, reviews = home.fleet, set()

    def review(request):
        if "Prices go up on Monday" in request.text:
            reviews.update(re.findall(r"This is a (memory) review", request.text))
        return NO_ACTION

    fleet.background = review
    for cue in ("Rotate the logs", "Resize the photos", "Tidy the desk"):
        home.answers(cue)
    yield
    home.did("ops", "Rotate the logs")  # a schedule
    home.did("limited", "Resize the photos")  # waited for a usage limit's reset
    home.did("desk", "Tidy the desk")  # waited for a terminal that has gone
    fleet.wait_for(lambda: reviews, "the review that was asked for")


def held_work_waits_for_the_person(home):
    fleet = home.fleet
    cues = ["Then deploy it", "Call it notes.txt", "> Write the changelog", "Check the links"]
    cues += ["Write a sequel", "> ball 3"]
    for cue in cues:
        home.answers(cue)
    yield
    assert [cue for cue in cues if home.prompted(cue)] == []
    agents = fleet.agend_json("health")["instances"]
    assert agents["docs"]["state"] == agents["costly"]["state"] == "paused"

    home.press_twice("ops", "Then deploy it", "Run")
    fleet.press(fleet.expect("careful", "Call it notes.txt", button="Run"), "Run")
    fleet.say("docs", "/wake")
    home.press_twice("costly", "Resume allows", "Resume")
    home.press_twice("ping", "Let them go on?", "Continue")
    for agent, cue in zip(["ops", "careful", "docs", "docs", "costly", "pong"], cues, strict=True):
        home.did(agent, cue)
    fleet.expect("mail", f"docs → mail: {answer_to('Write the changelog')}")


def choices_of_model_hold(home):
    fleet = home.fleet
    yield
    request = fleet.chat("web", "Where were we?")
    assert (request.model, request.body["reasoning"]["effort"]) == ("gpt-5.5", "high")
    for known in ("Never push to the remote.", "PostgreSQL", "Cut a release of the shop."):
        assert known in request.new_text
    fleet.expect("web", "could not be resumed")  # the CLI's own files are not in the recording
    assert fleet.chat("spare", "Which model?").model == "second"
    assert fleet.chat("moved", "Which backend?").api == "anthropic"


def buttons_for_work_act(home):
    fleet = home.fleet
    yield
    assert "Already handled" in home.press("careful", "Allow exec_command?", "Allow once")
    assert not (fleet.directory("careful") / "made.txt").exists()
    assert "Already handled" in home.press("api", "No sign of life", "Cancel")

    home.answers("/statsu of the post")
    home.press_twice("mail", "There is no /statsu", "Send it")
    home.answers("> Hello from the terminal")
    home.press_twice("ops", "A restart interrupted", "Continue")
    home.answers("Tag the photos")
    [_, notice] = [m for m in home.old if "reached its usage limit" in m.text]
    fleet.press(notice, "Continue on Claude Code")
    home.did("mail", "/statsu of the post")
    home.did("ops", "> Hello from the terminal")
    assert home.did("limited", "Tag the photos").api == "anthropic"

    home.press_twice("mail", "wants to create", "Create")
    fleet.telegram.expect_topic("blog")
    home.press_twice("pong", "This agent runs on", "Continue on Claude Code")
    fleet.expect("pong", "Now on Claude Code")
    home.press_twice("notes", "Hallucination Detected", "New conversation")
    fleet.expect("notes", "Resume from previous session")
    home.press("web", "Renew the domain", "Pause #1")
    assert [(s["message"], s["enabled"]) for s in fleet.agend_json("schedule", "list")] == [
        ("Renew the domain", False)
    ]


def buttons_for_knowledge_act(home):
    fleet = home.fleet
    yield
    home.press_twice("web", "Remembered", "Undo")
    home.press("web", "Rules waiting for you", "Approve")
    rules = [(rule["text"], rule["status"]) for rule in fleet.agend_json("memory", "list")]
    assert rules == [("Prices are in cents.", "active")]

    home.press("web", "Proposals waiting", "Details")
    fleet.expect("web", "All about Tax.")
    home.press("web", "Proposals waiting", "Approve all")
    home.press_twice("notes", "How to deploy", "Reject")
    home.press_twice("notes", "lint was not updated", "Reject")
    assert fleet.agend_json("reflection", "pending") == []
    assert (fleet.home / "wiki" / "cart.md").read_text().count("All about Cart.") == 1

    home.press_twice("web", "Published skill", "Roll back")
    fleet.wait_for(lambda: not any(fleet.home.glob("skills/**/SKILL.md")), "the skill to go")
    [old] = [message for message in home.old if "Compact now" in message.buttons]
    fleet.press(old, "Compact now")
    fleet.expect("web", "Compacted.")
    fleet.say("web", "/tasks")
    fleet.expect("web", "Translate the checkout")
