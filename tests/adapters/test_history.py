"""Stored conversations in the shapes that the end-to-end tests do not produce."""

import json
import math
import os

from adapters.claude import command
from adapters.claude.history import ClaudeHistory
from adapters.history import Exchange
from adapters.kiro.history import KiroHistory


def write(path, *records, modified=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    os.utime(path, (modified, modified))


def said(role, text, directory, second=0):
    message = {"role": role, "content": [{"type": "text", "text": text}]}
    place = {"cwd": str(directory), "timestamp": f"1970-01-01T00:00:{second:02}.000Z"}
    return {
        "type": role,
        "uuid": text[:9],
        "parentUuid": None,
        "sessionId": "s",
        "message": message,
        **place,
    }


async def test_claudes_titles_and_directories_that_share_a_folder(tmp_path):
    env, shop, works = {"HOME": str(tmp_path)}, tmp_path / "商店", tmp_path / "工廠"
    folder = command.transcript(env, shop, "x").parent
    assert folder == command.transcript(env, works, "x").parent
    named = {"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Its"}
    write(folder / "a.jsonl", said("user", "first words", shop), modified=1)
    write(folder / "b.jsonl", said("user", "x", shop), named[1], modified=3)
    write(folder / "c.jsonl", said("user", "x", shop), *named, modified=2)
    write(folder / "d.jsonl", said("user", "elsewhere", works), modified=4)
    (folder / "damaged.jsonl").write_bytes(b"\xff{")

    found = await ClaudeHistory(env).recent(shop, 10)
    assert [(one.id, one.title) for one in found] == [
        ("b", "Its"),
        ("c", "Mine"),
        ("a", "first words"),
    ]


async def test_claudes_last_prompt_is_found_far_back_and_a_fork_ends_where_asked(tmp_path):
    env, history = {"HOME": str(tmp_path)}, ClaudeHistory({"HOME": str(tmp_path)})
    first = said("user", "one", tmp_path, 1), said("assistant", "ONE", tmp_path, 2)
    second = said("user", "two", tmp_path, 5), said("assistant", "x" * 2**19, tmp_path, 6)
    path = command.transcript(env, tmp_path, "s")
    write(path, *first, *second, said("assistant", "TWO", tmp_path, 7))
    with path.open("a") as file:
        file.write('{"uuid": "half writ')

    for before, exchange in ((math.inf, Exchange("two", "TWO")), (5, Exchange("one", "ONE"))):
        copy = await history.fork(tmp_path, "s", before)
        assert await history.last_exchange(tmp_path, copy.id) == exchange
        assert copy.transcript.stat().st_mode & 0o777 == 0o600


async def test_kiros_sessions_are_listed_and_its_lock_is_heeded(tmp_path):
    folder, history = tmp_path / ".kiro/sessions/cli", KiroHistory({"HOME": str(tmp_path)})
    lines = [
        {"version": "v1", "kind": kind, "data": {"content": [{"kind": "text", "data": text}]}}
        for kind, text in (("Prompt", "Count pears"), ("AssistantMessage", "Four."))
    ]
    write(folder / "a.json", {"cwd": str(tmp_path), "title": "Count pears"})
    write(folder / "b.json", {"cwd": "/elsewhere", "title": "Other"})
    write(folder / "a.jsonl", *lines)

    assert [(one.id, one.title) for one in await history.recent(tmp_path, 9)] == [
        ("a", "Count pears")
    ]
    assert await history.last_exchange(tmp_path, "a") == Exchange("Count pears", "Four.")
    assert not await history.is_open_elsewhere(tmp_path, "a")
    write(folder / "a.lock", {"pid": os.getpid()})
    assert await history.is_open_elsewhere(tmp_path, "a")
