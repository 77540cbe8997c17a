"""What was said while no terminal was open."""

import asyncio
import json
import sqlite3
import time
from contextlib import asynccontextmanager, closing

from agend.channels.terminal.channel import TerminalChannel
from agend.channels.terminal.view import View
from agend.control import protocol
from memory.db import MIGRATIONS, Database


def released_frame(place, text, **fields):
    frame = {"type": "message", "place": place, "text": text, "priority": 2, "key": None}
    frame |= dict.fromkeys(("code", "details", "preface", "footer"), "")
    frame |= dict.fromkeys(("markdown", "buzz", "asks_for_text"), False)
    return frame | {"buttons": [], "files": []} | fields


@asynccontextmanager
async def terminal_served(app):
    channel = TerminalChannel(app.db, app.messages, app.agents, app.server)
    await channel.run(app.router)
    async with app.server.serving():
        yield


async def seen_on_joining(home, agent):
    lines = []
    view = View(lines.append)
    connection = await protocol.open_stream(home, "chat", {"agent": agent})
    connection.send({"drain": True})
    async with asyncio.timeout(30):
        while (frame := await connection.receive())["type"] != "drained":
            view.take(frame)
    await connection.close()
    return lines


async def test_messages_that_release_0_1_0_kept_for_the_terminal_are_shown_once(fleet):
    numbered = [released_frame("web", f"answer {number}") for number in range(12)]
    buttons = [[{"label": "Undo", "token": "t"}]]
    card = released_frame("web", "記住了", key="k", buttons=buttons, files=["/a.txt"])
    kept = {"web": [*numbered, card], "": [released_frame("", "for General")]}
    fleet.db.close()
    for path in fleet.home.root.glob("state.db*"):
        path.unlink()
    with closing(sqlite3.connect(fleet.home.database)) as old, old:
        for script in sorted(MIGRATIONS.glob("00[1-8]_*.sql")):
            old.executescript(script.read_text())
        old.execute("PRAGMA user_version = 8")
        for place, frames in kept.items():
            row = (f"terminal_unseen:{place}", json.dumps(frames))
            old.execute("INSERT INTO store VALUES ('', ?, ?)", row)
    fleet.now = time.time()  # the migration dates them by the real clock
    fleet.db = Database(fleet.home.database)
    await fleet.start({"web": {}, "boss": {"general_topic": True}})

    async with terminal_served(fleet.app):
        *answers, last = await seen_on_joining(fleet.home, "web")
        assert answers == [f"answer {number}\n" for number in range(12)]
        assert all(shown in last for shown in ("記住了", "/a.txt", "Undo"))
        assert await seen_on_joining(fleet.home, "boss") == ["for General\n"]
        assert await seen_on_joining(fleet.home, "web") == []
