"""A newcomer's first minutes, and the habits that people bring from a terminal."""

import re

import pytest

from adapters.scripted.script import HostCall
from tests.support.clis import EVERY_BACKEND
from tests.support.skills import write_skill


def test_a_new_topic_says_what_to_try_and_help_and_skills_can_be_read(fleet):
    write_skill(fleet.home / "skills", body="Tag, then ship.")
    fleet.start(shop={"backend": "claude-code", "topic_id": None})
    fleet.topics["shop"] = fleet.telegram.expect_topic("shop")
    greeting = fleet.expect("shop", "This is shop")
    assert greeting.silent and "/plan" in greeting.text

    fleet.chat("shop", "What does this project do?")
    fleet.say("shop", "/help")
    daily = fleet.expect("shop", "⭐ Every day").text.split("\n\n")[1]
    assert {"/status [AGENT]", "/plan TEXT"} <= set(re.findall(r"(?m)^(/.*) — ", daily))
    fleet.say("shop", "/skills show deploy")
    fleet.expect("shop", "Tag, then ship.")


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_terminal_commands_say_what_to_use_and_clear_asks_first(fleet, backend):
    fleet.start(web={"backend": backend})
    fleet.chat("web", "We decided to use PostgreSQL.")
    fleet.say("web", "/login")
    fleet.expect("web", f"agend login {backend}")
    if backend == "claude-code":  # one that only the CLI knows of
        fleet.say("web", "/branch")
        fleet.expect("web", "agend attach web")

    fleet.say("web", "/clear")
    question = fleet.expect("web", "Nothing is cleared yet")
    assert "PostgreSQL" in fleet.chat("web", "Which database?").text
    fleet.press(question, "with a summary")
    summary = fleet.expect("web", "Resume from previous session")
    assert "##" not in summary.text and "Key decisions" in summary.styled("bold")

    fleet.say("web", "/clear")
    fleet.press(fleet.expect("web", "Nothing is cleared yet"), "forget this one")
    fleet.expect("web", "Starting fresh, without the summary")
    assert "PostgreSQL" not in fleet.chat("web", "And now?").text


def test_a_cut_off_delegation_line_can_be_expanded(fleet):
    fleet.start(lead={"backend": "claude-code"}, api={})
    task = "Add a search endpoint. " + "It must page its results. " * 15 + "Sort them by price."
    fleet.on("get it built", HostCall("delegate_task", {"target_instance": "api", "task": task}))
    fleet.say("lead", "get it built")
    for topic in ("lead", "api"):
        line = fleet.expect(topic, "lead → api")
        assert "by price" not in line.text.splitlines()[0]
        assert line.styled("expandable_blockquote") == [task]


def test_a_schedule_in_plain_words_runs_now_and_buzzes_only_with_news(fleet):
    zone = "Asia/Kathmandu"
    fleet.start({"scheduler": {"default_timezone": zone}}, web={})
    fleet.say("web", "/schedules add notify 每天 09:00 Is the site up?")
    fleet.say("web", "/schedules add 9am Write the notes")
    fleet.say("web", "/schedules")
    listing = fleet.expect("web", "Write the notes", button="Run #1")
    assert "daily 09:00" in listing.text and zone not in listing.text
    runs = [one["next_run"][11:] for one in fleet.agend_json("schedule", "list")]
    assert runs == ["09:00:00+05:45"] * 2

    fleet.on("Is the site up?", "I checked, and all is well.\n\n**NOTHING_TO_REPORT**")
    fleet.press(listing, "Run #1")
    assert fleet.expect("web", "Nothing to report.").silent
    fleet.on("Is the site up?", "The site is **down**.")
    fleet.agend("schedule", "run", 1)
    assert not fleet.expect("web", "The site is down.").silent
    assert not any("all is well" in text for text in fleet.shown("web"))
