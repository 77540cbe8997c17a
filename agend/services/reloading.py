"""Saving fleet.yaml applies it. So do `agend reload` and SIGHUP."""

import asyncio
import contextlib
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import structlog

from adapters.redaction.redactor import Redactor, secrets_among
from adapters.session import Json
from adapters.tasks import wait_for
from agend.background import Background
from agend.config import Config, environment, load
from agend.config.document import MAX_FILE_BYTES
from agend.config.live import LiveConfig
from agend.config.loader import refuse_skipping
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.health import Health, Issue
from agend.home import Home
from agend.messaging.address import GENERAL
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from memory.db import Database

log = structlog.get_logger()

CHECK_SECONDS = 0.5  # a change must last for one whole check, as editors save in several steps
REMOVAL_SECONDS = 3  # and for this long if it removes an agent, or is to be reported as broken


def looks_cut_short(old: Config, old_text: bytes, new: Config, new_text: bytes) -> bool:
    """Whether a file that loads is only the beginning of one.

    Deleting the last agent also leaves a beginning, but one in which the others are whole.
    """
    if not old.instances.keys() - new.instances.keys():
        return False
    if not new.instances or (old.channel and not new.channel):
        return True
    if not old_text.startswith(new_text):
        return False
    is_whole = all(old.instances.get(name) == agent for name, agent in new.instances.items())
    return not is_whole or all(agent.general_topic for agent in new.instances.values())


@dataclass(eq=False, repr=False)
class Reloader:
    home: Home
    db: Database
    chat: Chat
    redact: Redactor
    config: LiveConfig
    apply: Callable[[Config], None]
    _applied: bytes = b""
    _knows_of_telegram: bool = False  # it is connected only at a start, which is said once
    _problem: str = ""

    def install(self, server: ControlServer, health: Health, background: Background) -> None:
        self._note_applied(self.config.current, self._contents())
        server.requests["reload"] = lambda _: self.reload()
        health.add_check(self._issues)
        background.add_loop(self._watch)

    def reload(self, *, is_whole: bool = False) -> Json:
        """Raises `UserError`, and then leaves the fleet as it was.

        A file that AgEnD has just written `is_whole`, however short it has become.
        """
        before = self.config.current
        config, contents = self._load(is_whole=is_whole)
        self.redact.add(secrets_among(environment(self.home, config.path)))
        if config.channels and not self._knows_of_telegram:
            self.chat.post(Message(GENERAL, self.config.text("lifecycle.needs_restart")))
        self.apply(config)
        self.db.after_commit(partial(self._note_applied, config, contents))
        old, new = before.instances, config.instances
        shared = before.guards != config.guards
        changes = {
            "added": [name for name in new if name not in old],
            "removed": [name for name in old if name not in new],
            "changed": [name for name in new if name in old and (shared or old[name] != new[name])],
        }
        log.info("fleet.yaml applied", **changes)
        return changes | {"warnings": list(config.warnings)}

    def _note_applied(self, config: Config, contents: bytes) -> None:
        """Only once it is stored, or a retry after a full disk would find nothing left to do."""
        self._applied, self._problem = contents, ""
        self._knows_of_telegram |= bool(config.channels)

    def _issues(self) -> Iterator[Issue]:
        if self._problem:
            yield Issue(self._problem, self.config.text("lifecycle.config_remedy"))

    async def _watch(self) -> None:
        hung_up = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, hung_up.set)
        seen, seen_at, handled = None, 0.0, False
        while True:
            await wait_for(hung_up, CHECK_SECONDS)
            if (stamp := self._stamp()) != seen and not hung_up.is_set():
                seen, seen_at, handled = stamp, time.monotonic(), False
            elif hung_up.is_set() or not handled:
                settled = hung_up.is_set() or time.monotonic() - seen_at > REMOVAL_SECONDS
                hung_up.clear()
                handled = await self.db.persist(partial(self._consider, settled))

    def _consider(self, settled: bool) -> bool:
        """Apply the file or report it. False when it should first be given time to settle."""
        if self._contents() == self._applied and not settled:
            self._problem = ""
            return True
        try:
            if not settled and self._may_be_unfinished():
                return False
            self.reload()
        except UserError as error:
            if not settled:
                return False
            if (problem := self.redact(str(error))) != self._problem:
                notice = self.config.text("lifecycle.config_refused")
                self.chat.post(Message(GENERAL, f"{notice}\n{problem}", buzz=True))
                log.error("fleet.yaml refused", problem=problem)
            self.db.after_commit(partial(setattr, self, "_problem", problem))
        return True

    def _may_be_unfinished(self) -> bool:
        """A half-saved file loses agents, or else the guards that were written last."""
        running, (new, contents) = self.config.current, self._load()
        if running.instances.keys() - new.instances.keys():
            return True
        return self._applied.startswith(contents) and _guards(new) != _guards(running)

    def _load(self, *, is_whole: bool = False) -> tuple[Config, bytes]:
        running, contents = self.config.current, self._contents()
        config = load(running.path, self.home)
        refuse_skipping(running, config)
        if not is_whole and looks_cut_short(running, self._applied, config, contents):
            raise UserError(self.config.text("lifecycle.cut_short", path=running.path))
        return config, contents

    def _contents(self) -> bytes:
        with contextlib.suppress(OSError), self.config.current.path.open("rb") as file:
            return file.read(MAX_FILE_BYTES)
        return b""

    def _stamp(self) -> tuple[int, ...]:
        with contextlib.suppress(OSError):
            status = self.config.current.path.stat()
            return status.st_ino, status.st_mtime_ns, status.st_size
        return ()


def _guards(config: Config) -> object:
    return config.guards, [agent.guards for agent in config.instances.values()]
