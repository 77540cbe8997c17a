import gzip
import json
import signal

import pytest
import structlog
from click.testing import CliRunner

from agend.cli.transcript import transcript
from agend.errors import UserError
from tests.support.streaming import started
from tests.support.transcripts import ANSWER, PROMPT, TRANSCRIPTS, lines, prompt_line


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("AGEND_HOME", str(tmp_path))
    logging_before = structlog.get_config()
    yield tmp_path / "talk.jsonl"
    structlog.configure(**logging_before)


def run(*arguments):
    return CliRunner().invoke(transcript, list(map(str, arguments)), catch_exceptions=False)


def records(path):
    return [json.loads(line) for line in run(path, "--json").stdout.splitlines()]


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_every_format_tells_the_same_turn(path, name):
    path.write_bytes(lines(TRANSCRIPTS[name]))
    prompt, *middle, answer, ending = records(path)
    assert prompt == {"type": "user_message", "text": PROMPT}
    assert answer == {"type": "assistant_text", "text": ANSWER}
    assert ending == {
        "type": "turn_ended",
        "outcome": "completed",
        "answer": ANSWER,
        "failure": None,
    }
    calls = [it for it in middle if it["type"] == "tool_started"]
    assert [(it["category"], it["subject"]) for it in calls] == [
        ("test", "pytest"),
        ("edit", "cart.py"),
    ]
    assert list(calls[0]) == [
        *("type", "call_id", "name", "category", "subject", "detail", "paths"),
        *("description", "bookkeeping"),
    ]
    results = [it for it in middle if it["type"] == "tool_finished"]
    assert [(it["call_id"], it["ok"]) for it in results] == [("a", False), ("b", True)]
    assert results[0]["output"].startswith("1 failed")
    assert {it["type"] for it in middle} <= {"tool_started", "tool_finished", "assistant_text"}
    text = run(path)
    assert all(f"{call['category']:<9} {call['subject']}" in text.stdout for call in calls)
    assert text.stderr == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it_is_read_to_its_last_line(path, encoding):
    text = (prompt_line("一") + prompt_line("a\u2028b")).decode().replace("\n", "\r\n")
    path.write_bytes(text.rstrip().encode(encoding))
    assert records(path) == [{"type": "user_message", "text": it} for it in ("一", "a\u2028b")]


def test_secrets_and_terminal_controls_are_not_printed(path):
    path.with_name(".env").write_text("DB_PASSWORD=swordfish\n")
    path.write_bytes(prompt_line("try swordfish\nor password=hunter2 \x1b[2J"))
    assert (
        run(path).stdout == "user      try [redacted]\n          or password=[redacted] \\x1b[2J\n"
    )
    assert "swordfish" not in run(path, "--json").stdout


def test_damaged_lines_are_counted_apart_from_the_events(path):
    path.write_bytes(b"{oops\n" + prompt_line("one"))
    result = run(path)
    assert result.stdout == "user      one\n"
    assert result.stderr.startswith("Skipped 1 line")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (gzip.compress(prompt_line("one")), "compressed.*gunzip"),
        (b"# Notes\n", "not a transcript"),
        (b'{"a": 1}\n', "not a transcript"),
    ],
    ids=["missing", "empty", "compressed", "text", "other JSON"],
)
def test_a_file_that_is_no_transcript_is_refused_with_the_cause(path, content, complaint):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(UserError, match=complaint):
        run(path)


def test_following_prints_new_events_and_ends_quietly_on_ctrl_c(path):
    path.write_bytes(prompt_line("one").rstrip())
    with started("transcript", path, "--follow") as process:
        assert process.stdout.readline() == "user      one\n"
        with path.open("ab") as file:
            file.write(b"\n" + prompt_line("two"))
        assert process.stdout.readline() == "user      two\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_it_reads_from_a_pipe_and_ends_quietly_when_its_reader_leaves():
    with started("transcript", "/dev/stdin") as process:
        process.stdin.write(prompt_line("word " * 200).decode() * 1000)
        process.stdin.close()
        assert process.stdout.readline().startswith("user      word")
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, "")
