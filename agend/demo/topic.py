"""Plays the person's part through the same socket that `agend chat` uses."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from textwrap import indent

import click

from agend.channels.terminal.view import View
from agend.control import protocol
from agend.errors import UserError
from agend.home import Home
from agend.messaging.messages import Priority

PATIENCE_SECONDS = 60
READING_SECONDS = 1.2  # the pause before each line, when somebody is watching


class Topic:
    def __init__(self, name: str, connection: protocol.Connection) -> None:
        self._name = name
        self._connection = connection
        self._view = View(lambda text: click.echo(indent(text, "    ")))
        self._said_at = 0
        self.frames: list[protocol.Json] = []  # in both directions

    async def say(self, line: str) -> None:
        await pause()
        click.echo(click.style(f"  you → {self._name}: ", fg="green") + line)
        self._said_at = len(self.frames)
        self.frames.append(self._view.interpret(line))
        self._connection.send(self.frames[-1])

    async def tap(self, label: str) -> None:
        choices = self._view.choices.items()
        await self.say(next(str(number) for number, one in choices if label in one.label))

    async def until(self, text: str = "", *, answer: bool = False) -> None:
        """Show what comes until `text`, or an answer, has come since the last line was said."""

        def is_it(frame: protocol.Json) -> bool:
            is_answer = frame.get("priority") == Priority.ANSWER
            return is_answer if answer else text in frame.get("text", "")

        async with asyncio.timeout(PATIENCE_SECONDS):
            while not any(map(is_it, self.frames[self._said_at :])):
                if not (frame := await self._connection.receive()):
                    raise UserError("The demo's fleet stopped.")
                if frame["type"] != "toast":  # it repeats the message
                    self.frames.append(frame)
                    self._view.take(frame)

    async def exchange(self, line: str) -> None:
        await self.say(line)
        await self.until(answer=True)


@asynccontextmanager
async def joined(home: Home, agent: str) -> AsyncIterator[Topic]:
    connection = await protocol.open_stream(home, "chat", {"agent": agent})
    assert connection is not None
    try:
        connection.send({"drain": True})
        while (frame := await connection.receive()) and frame["type"] != "drained":
            pass  # messages with live buttons are sent again, and have been shown
        yield Topic(agent, connection)
    finally:
        await connection.close()


async def pause() -> None:
    if sys.stdout.isatty():
        await asyncio.sleep(READING_SECONDS)
