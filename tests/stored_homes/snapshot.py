"""A home and its chat as text files, free of the folder and the day in which they were made."""

import json
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from tests.support.telegram_chat import BOT, ChatMessage, Revision, Topic

KEPT = ("fleet.yaml", "cadence.json", "agents/**/*.md", "skills/**/*.md", "wiki/*", "outgoing/**/*")
UNIX_TIME = re.compile(r"\b(?:[12]\.\d+e\+09|[12]\d{9}\.\d+)")
HOURS_DOWN = 2  # between the kill and the next start, on whatever day the test runs


def midday_zone(now):
    """A time zone in which the day will not end during a test."""
    return f"Etc/GMT{now.hour - 12:+d}"


def _placeholders(fleet, now):
    return {
        "@ROOT@": str(fleet.root),
        "@TELEGRAM@": fleet.telegram.url,
        "@TODAY@": str(now.date()),
        "@ZONE@": midday_zone(now),
    }


def save(fleet, folder, began, unacknowledged):
    with closing(sqlite3.connect(fleet.home / "state.db")) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        dump = "\n".join([*db.iterdump(), f"PRAGMA user_version = {version};\n"])
    killed = time.time()
    files = {
        "state.sql": UNIX_TIME.sub(lambda at: f"@KILLED{float(at[0]) - killed:+.3f}@", dump),
        "chat.json": json.dumps(_chat(fleet, unacknowledged), ensure_ascii=False, indent=1) + "\n",
    }
    for path in (path for pattern in KEPT for path in fleet.home.glob(pattern) if path.is_file()):
        files[path.relative_to(fleet.home)] = path.read_text()
    for name, text in files.items():
        for placeholder, value in _placeholders(fleet, began).items():
            text = text.replace(value, placeholder)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def restore(fleet, folder):
    now = datetime.now(UTC)
    killed = now.timestamp() - HOURS_DOWN * 3600
    for path in filter(Path.is_file, folder.rglob("*")):
        text = re.sub(r"@KILLED(.+?)@", lambda at: str(killed + float(at[1])), path.read_text())
        for placeholder, value in _placeholders(fleet, now).items():
            text = text.replace(placeholder, value)
        if path.name == "state.sql":
            with closing(sqlite3.connect(fleet.home / "state.db")) as db:
                db.executescript(f"PRAGMA synchronous = OFF; {text}")
        elif path.name == "chat.json":
            _restore_chat(fleet, json.loads(text))
        else:
            target = fleet.home / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text)
    for agent in fleet.topics:
        subprocess.run(["git", "init", "-q", fleet.directory(agent)], env=fleet.env, check=True)


def _chat(fleet, unacknowledged):
    telegram = fleet.telegram
    return {
        "topics": fleet.topics,
        "messages": [
            {"id": m.id, "topic": m.topic, "text": m.text, "keyboard": m.history[-1].keyboard}
            for m in telegram.sent()
            if not m.deleted
        ],
        "files": {name: data.decode() for name, (data, _) in telegram._files.items()},
        "updates": unacknowledged,
        "next_update_id": telegram.next_update_id,
        "next_id": next(telegram._ids),
    }


def _restore_chat(fleet, chat):
    telegram = fleet.telegram
    fleet.topics = chat["topics"]
    telegram.topics = {topic: Topic(name) for name, topic in fleet.topics.items() if topic != 1}
    for saved in chat["messages"]:
        content = Revision(0, saved["text"], [], saved["keyboard"])
        message = ChatMessage(saved["id"], telegram.group, saved["topic"], BOT, [content])
        telegram.messages.append(message)
        telegram._by_id[message.id] = message
    telegram._files |= {name: (text.encode(), len(text)) for name, text in chat["files"].items()}
    telegram.updates += chat["updates"]
    telegram.next_update_id, telegram._ids = chat["next_update_id"], count(chat["next_id"])
