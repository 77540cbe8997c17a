"""Plays the person's part through the same socket that `agend chat` uses."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from textwrap import indent

import click

from adapters.scripted.server import ScriptedModel
from agend import log, runtime
from agend.app import App
from agend.channels.terminal.view import View
from agend.config import load
from agend.control import protocol
from agend.demo import story
from agend.errors import UserError
from agend.home import Home
from agend.messaging.messages import Priority
from memory.files import write_atomically
from reflection.cadence import ReviewKind

PATIENCE_SECONDS = 60
READING_SECONDS = 1.2  # the pause before each line, when somebody is watching


class Topic:
    def __init__(self, name: str, connection: protocol.Connection) -> None:
        self._name = name
        self._connection = connection
        self.frames: list[protocol.Json] = []  # in both directions
        self.view = View(lambda text: click.echo(indent(text, "    ")))

    async def say(self, line: str) -> None:
        await _pause()
        click.echo(click.style(f"  you → {self._name}: ", fg="green") + line)
        self.frames.append(self.view.interpret(line))
        self._connection.send(self.frames[-1])

    async def until(self, text: str = "", *, answer: bool = False) -> None:
        """Show what comes until `text` does, or until an answer."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while frame := await self._connection.receive():
                self.frames.append(frame)
                self.view.take(frame)
                is_answer = frame.get("priority") == Priority.ANSWER
                if is_answer if answer else text in frame.get("text", ""):
                    return
        raise UserError("The demo's fleet stopped.")

    async def exchange(self, line: str) -> None:
        await self.say(line)
        await self.until(answer=True)


def play() -> list[protocol.Json]:
    """Returns what passed in the first agent's topic."""
    frames: list[protocol.Json] = []
    with tempfile.TemporaryDirectory(prefix="agend-demo-") as folder:
        root = Path(folder).resolve()
        home = Home(root / "agend")
        script = story.Story(home.workspace("shop"))
        write_atomically(home.config, story.FLEET)
        for name, content in story.PROJECT.items():
            write_atomically(home.workspace("shop") / name, content)
        with ScriptedModel(script) as model:
            # None of the person's logins, settings, proxies or CLIs: only the bundled one.
            os.environ.clear()
            os.environ.update(model.configure(root), PATH=os.defpath, LANG="C.UTF-8")
            with runtime.open_fleet(home, load(home.config, home)) as fleet:
                log.configure(home, fleet.redact, console=False)
                asyncio.run(runtime.run(fleet, partial(_tour, fleet, script, model, frames)))
    if not frames:  # Ctrl-C stops a fleet without an error
        raise click.Abort
    return frames


async def _tour(
    fleet: App, script: story.Story, model: ScriptedModel, frames: list[protocol.Json]
) -> None:
    try:
        async with _topic(fleet, "shop") as shop, _topic(fleet, "docs") as docs:
            await _work_and_steer(shop, script)
            await _teach(shop, docs, model)
            await _stay_quiet(fleet, docs)
            await _learn_a_skill(shop)
            frames += shop.frames
    except TimeoutError:
        raise UserError("The demo got stuck. `agend doctor` checks the CLIs.") from None


async def _work_and_steer(shop: Topic, script: story.Story) -> None:
    await _scene("1. Live progress, and a steer. In Telegram, progress is one edited message.")
    await shop.say(story.TASK)
    await shop.until("Test")
    await shop.say(f"/steer {story.STEER}")
    await asyncio.sleep(0.2)  # for the steer to reach the CLI
    script.steered.set()
    await shop.until(answer=True)


async def _teach(shop: Topic, docs: Topic, model: ScriptedModel) -> None:
    await _scene("2. Correct one agent, and the others know. Reviews come every 3 turns here.")
    await shop.exchange(story.CORRECTION)
    await shop.until("Remembered")
    await docs.exchange(story.QUESTIONS[0])
    told = [line for line in model.requests[-1].new_text.splitlines() if story.RULE in line]
    if not told:
        raise UserError("The second agent was not told the rule.")
    _aside(f"In the request that docs sent to its model: {told[0].strip()}")


async def _stay_quiet(fleet: App, docs: Topic) -> None:
    await _scene("3. A review that finds nothing says nothing.")
    for question in story.QUESTIONS[1:]:
        await docs.exchange(question)
    await _wait_for(lambda: fleet.journal.bookmark("docs", ReviewKind.MEMORY.reader) > 0)
    _aside("The reviewer said no_action, and no message was sent. You can ask:")
    await docs.say("/reflection")
    await docs.until("Memory")


async def _learn_a_skill(shop: Topic) -> None:
    await _scene("4. A procedure becomes a skill, once you approve.")
    await shop.exchange(story.RELEASE)
    await shop.until("cut-release")
    approve = next(n for n, choice in shop.view.choices.items() if "Approve" in choice.label)
    await shop.say(str(approve))
    await shop.until("Published")


@asynccontextmanager
async def _topic(fleet: App, agent: str) -> AsyncIterator[Topic]:
    connection = await protocol.open_stream(fleet.home, "chat", {"agent": agent})
    assert connection is not None
    try:
        yield Topic(agent, connection)
    finally:
        await connection.close()


async def _wait_for(condition: Callable[[], bool]) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.05)


async def _scene(title: str) -> None:
    await _pause()
    click.secho(f"\n{title}\n", bold=True)


def _aside(text: str) -> None:
    click.secho(f"  ({text})\n", fg="yellow")


async def _pause() -> None:
    if sys.stdout.isatty():
        await asyncio.sleep(READING_SECONDS)
