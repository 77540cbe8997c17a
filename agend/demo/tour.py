"""The demo's scenes, in a temporary home."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import click

from adapters.registry import BACKENDS, is_installed
from adapters.scripted.server import ScriptedModel
from adapters.session import Launch
from agend import log, runtime
from agend.app import App
from agend.config import load
from agend.control import protocol
from agend.demo import story
from agend.demo.offline import git, offline_home
from agend.demo.topic import PATIENCE_SECONDS, Topic, joined, pause
from agend.errors import UserError
from agend.home import Home
from memory.files import write_atomically
from reflection.cadence import ReviewKind

Act = Callable[[App], Awaitable[None]]


def second_backend() -> str:
    """Codex where its program is installed beside AgEnD, as Claude Code's always is."""
    return "codex" if is_installed("codex", Launch(env={"PATH": ""})) else "claude-code"


def play() -> list[protocol.Json]:
    """Returns what passed in the first agent's topic."""
    with offline_home() as (home, model):
        shop = home.workspace("shop")
        model.script = script = story.Story(shop)
        write_atomically(home.config, story.FLEET.format(second=second_backend()))
        for name, content in story.PROJECT.items():
            write_atomically(shop / name, content)
        git("init", shop)
        git("init", home.workspace("docs"))
        git("init", "--bare", shop.with_name("remote.git"))
        tour = Tour(script, model)
        _run(home, tour.before_the_restart)
        _run(home, tour.after_the_restart)
    return tour.frames


def _run(home: Home, act: Act) -> None:
    """Starts the fleet, plays the act, and stops the fleet."""
    finished = False

    async def perform() -> None:
        nonlocal finished
        try:
            await act(fleet)
        except TimeoutError:
            raise UserError("The demo got stuck. `agend doctor` checks the CLIs.") from None
        finished = True

    with runtime.open_fleet(home, load(home.config, home)) as fleet:
        log.configure(home, fleet.redact, console=False)
        asyncio.run(runtime.run(fleet, perform))
    if not finished:  # Ctrl-C stops a fleet without an error
        raise click.Abort


@dataclass(eq=False, repr=False)
class Tour:
    script: story.Story
    model: ScriptedModel
    frames: list[protocol.Json] = field(default_factory=list)

    async def before_the_restart(self, fleet: App) -> None:
        async with joined(fleet.home, "shop") as shop:
            await self._work_and_steer(shop)
            await _correct(shop)
            self.frames += shop.frames

    async def after_the_restart(self, fleet: App) -> None:
        async with joined(fleet.home, "shop") as shop, joined(fleet.home, "docs") as docs:
            await self._stop_a_push(docs)
            await _stay_quiet(fleet, docs)
            await _learn_a_skill(shop)
            self.frames += shop.frames

    async def _work_and_steer(self, shop: Topic) -> None:
        await _scene("1. Live progress, and a steer. In Telegram, progress is one edited message.")
        await shop.say(story.TASK)
        await shop.until("Test")
        await shop.say(f"/steer {story.STEER}")
        await asyncio.sleep(0.2)  # for the steer to reach the CLI
        self.script.steered.set()
        await shop.until(answer=True)

    async def _stop_a_push(self, docs: Topic) -> None:
        cli = BACKENDS[second_backend()].title
        await _scene(f"3. After a restart, another agent forgets: {cli}, with full permissions.")
        await docs.exchange(story.PUBLISH)
        first, *later = (one for one in self.model.requests if story.PUBLISH in one.text)
        results = "\n".join(result for request in later for result in request.tool_results)
        _aside(f"Before the turn, docs sent to its model: {_line_with_rule(first.new_text)}")
        _aside(f"In place of the push, its model got: {_line_with_rule(results)}")


async def _correct(shop: Topic) -> None:
    await _scene("2. Correct one agent, and they all know. One tap, and it is enforced.")
    await shop.exchange(story.CORRECTION)
    await shop.until("🧠")
    await shop.tap("Enforce")
    await shop.until("Enforced")


def _line_with_rule(text: str) -> str:
    if found := re.search(rf".*{story.RULE}.*", text):
        return found[0].strip()
    raise UserError("The second agent was not told the rule.")


async def _stay_quiet(fleet: App, docs: Topic) -> None:
    await _scene("4. A review that finds nothing says nothing. Reviews come every 3 turns here.")
    for question in story.QUESTIONS:
        await docs.exchange(question)
    await _wait_for(lambda: fleet.journal.bookmark("docs", ReviewKind.MEMORY.reader) > 0)
    _aside("The reviewer said no_action, and no message was sent. You can ask:")
    await docs.say("/reflection")
    await docs.until("Memory")


async def _learn_a_skill(shop: Topic) -> None:
    await _scene("5. A procedure becomes a skill, once you approve.")
    await shop.exchange(story.RELEASE)
    await shop.until("cut-release")
    await shop.tap("Approve")
    await shop.until("Published")


async def _wait_for(condition: Callable[[], bool]) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.05)


async def _scene(title: str) -> None:
    await pause()
    click.secho(f"\n{title}\n", bold=True)


def _aside(text: str) -> None:
    click.secho(f"  ({text})\n", fg="yellow")
