"""A message in, one progress message, and an answer out."""

import json
import re
import struct
import zlib

import pytest

from adapters.scripted.script import Refusal, Shell, WriteFile
from tests.support.clis import EVERY_BACKEND
from tests.support.fleet import Gate, running_unasked
from tests.support.telegram import BOT_NAME, TOKEN


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_turn_shows_one_progress_message_and_resumes_after_a_restart(fleet, backend):
    fleet.start(web=running_unasked(backend))
    skill = fleet.directory("web") / "skills" / "deploy" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("Deploy with care.")
    gate = Gate("**All green**, in `app.py`.")
    fleet.on(
        "fix the teapot",
        Shell("cat skills/deploy/SKILL.md"),
        WriteFile(str(fleet.directory("web") / "app.py"), "print(1)\n"),
        Shell("make test private-argument || true"),
        gate,
    )

    fleet.say("web", "fix the teapot")
    progress = fleet.expect("web", "Test: make test", button="Cancel")
    gate.open()
    answer = fleet.expect("web", "All green, in app.py.")

    assert fleet.expect("web", "✅ Done") is progress
    assert fleet.telegram.sent() == [progress, answer]
    assert re.search(r"tool calls: 3\n.*Skill: deploy\n.*Edit: app.py\n.*Test", progress.text)
    assert not any("private-argument" in revision.text for revision in progress.history)
    assert progress.silent
    assert not answer.silent
    assert not progress.history[-1].keyboard

    assert fleet.stop() == 0
    assert fleet.children() == []
    fleet.start()
    assert "fix the teapot" in fleet.chat("web", "and what did I ask?").text
    assert len(fleet.telegram.sent()) <= 4  # a slow start may show progress; no greeting


def test_messages_sent_during_a_turn_run_in_order_and_a_quick_turn_costs_one_write(fleet):
    fleet.start(web={"tool_progress": "off"})
    gate = Gate("answer 0")
    fleet.on("question 0", Shell("true"), gate)
    fleet.say("web", "question 0")
    gate.wait()
    for n in (1, 2, 3):
        fleet.on(f"question {n}", f"answer {n}")
        fleet.say("web", f"question {n}")
    gate.open()

    fleet.expect("web", "answer 3")
    first_lines = [text.splitlines()[0] for text in fleet.shown("web")]
    assert first_lines == [f"answer {n}" for n in range(4)]
    assert len(fleet.telegram.writes) == 4


def test_a_pasted_key_reaches_the_agent_and_nothing_else(fleet):
    key, password = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8", "correct-horse-9-battery"
    with (fleet.home / ".env").open("a") as env:
        env.write(f"DB_PASSWORD={password}\n")
    fleet.start(web={"tool_progress": "verbose"})
    fleet.on("use this", Shell(f"echo {key} $DB_PASSWORD; env"), f"I used {key} and {password}.")

    fleet.say("web", f"use this: {key}")
    fleet.expect("web", "I used [redacted] and [redacted].")
    fleet.expect("web", "echo [redacted]")

    seen_by_model = fleet.model.requests[-1].text
    assert key in fleet.requests("use this")[0].new_text
    assert password in seen_by_model
    assert TOKEN not in seen_by_model
    stored = [path for path in fleet.home.rglob("*") if path.is_file() and path.name != ".env"]
    shown = [revision.text for m in fleet.telegram.sent() for revision in m.history]
    for secret in (key, password, TOKEN):
        assert [path.name for path in stored if secret.encode() in path.read_bytes()] == []
        assert secret not in fleet.output + "".join(shown)


def test_commands_are_understood_as_people_type_them(fleet):
    fleet.start(web={}, 筆記={"topic_id": None})
    fleet.topics["筆記"] = fleet.telegram.expect_topic("筆記")

    fleet.say("筆記", f"/status@{BOT_NAME}")
    fleet.expect("筆記", "筆記 · 💤 Sleeping")
    fleet.say("web", "／help")
    fleet.expect("web", "/steer TEXT — ")
    fleet.say("web", "/canel")
    fleet.expect("web", "Did you mean /cancel?")
    fleet.say("general", "/status")
    fleet.expect("general", "Agents: 3")

    assert {"status", "new", "help", "steer", "cancel"} <= set(re.findall(r"\w+", menu(fleet)))
    assert fleet.model.requests == []
    fleet.chat("web", "/deploy-site to staging")
    fleet.chat("web", "/usr/bin/env is missing")
    fleet.wait_for(lambda: f"topic_id: {fleet.topics['筆記']}" in fleet.config_path.read_text())


def menu(fleet):
    return json.dumps([c.params for c in fleet.telegram.calls if c.method == "setMyCommands"])


def test_the_bot_speaks_traditional_chinese(fleet):
    fleet.start({"locale": "zh-TW"}, web={})
    fleet.on("跑測試", Shell("make test || true"), "都通過了")
    fleet.say("web", "跑測試")
    fleet.expect("web", re.compile("完成.*\n.*測試：make test"))


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_a_failure_is_explained_and_can_be_retried(fleet, backend):
    fleet.start(web={"backend": backend})
    fleet.model.script = lambda request: Refusal(401, "invalid key")
    fleet.say("web", "count the pears")
    notice = fleet.expect("web", "is not logged in", button="Retry")
    health = fleet.agend("health", check=False)
    assert health.returncode == 1
    assert "Issues: 1" in health.stdout
    assert "login" in health.stdout

    fleet.model.script = fleet.play
    fleet.on("count the pears", "Four pears.")
    fleet.press(notice, "Retry")
    fleet.expect("web", "Four pears.")
    assert "Issues: 0" in fleet.agend("health").stdout


def test_a_missing_cli_fails_only_its_own_agent(fleet):
    fleet.start(infra={"backend": "kiro-cli"}, web={})
    fleet.say("infra", "hello")
    fleet.expect("infra", "Kiro is not installed")
    fleet.chat("web", "hello there")


def one_pixel_png():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    pixel = b"IDAT" + zlib.compress(b"\0\0")
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixel) + chunk(b"IEND")


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_one_refused_input_does_not_spoil_later_turns(fleet, backend):
    fleet.start(web={"backend": backend})
    fleet.chat("web", "remember the teapot")
    fleet.model.script = lambda r: (
        Refusal(400, "bad image") if "POISON" in r.text else fleet.play(r)
    )
    if backend != "codex":  # which passes over such a file
        fleet.say("web", "look", photo=b"not an image")
        fleet.expect("web", "is not a PNG")
        assert "teapot" in fleet.chat("web", "never mind").text
    fleet.say("web", "POISON", photo=one_pixel_png())
    fleet.expect("web", "bad image")
    remembers = "teapot" in fleet.chat("web", "something harmless").text
    assert remembers == (backend != "opencode")  # which cannot drop a turn, and starts afresh
