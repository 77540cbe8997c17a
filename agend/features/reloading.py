"""Saving fleet.yaml applies it. So do `agend reload` and SIGHUP."""

import asyncio
import contextlib
import signal
import time
from collections.abc import Iterator
from functools import partial

import structlog

from adapters.redaction.redactor import secrets_among
from adapters.session import Json
from agend.config import Config, environment, load
from agend.config.document import MAX_FILE_BYTES
from agend.errors import UserError
from agend.fleet.channel import GENERAL, Message
from agend.fleet.fleet import Fleet
from agend.fleet.store import persist
from agend.fleet.tables import Issue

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


class Reloader:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._applied = self._contents()
        self._problem = ""

    def reload(self, _: Json | None = None) -> Json:
        """Raises `UserError`, and then leaves the fleet as it was."""
        fleet, before = self._fleet, self._fleet.config
        config, contents = self._load()
        fleet.redact.add(secrets_among(environment(fleet.home, config.path)))
        if _connection(config) != _connection(before):
            fleet.chat.post(Message(GENERAL, fleet.text("lifecycle.needs_restart")))
        fleet.apply(config)
        self._applied, self._problem = contents, ""
        old, new = before.instances, config.instances
        changes = {
            "added": [name for name in new if name not in old],
            "removed": [name for name in old if name not in new],
            "changed": [name for name in new if old.get(name, new[name]) != new[name]],
        }
        log.info("fleet.yaml applied", **changes)
        return changes | {"warnings": list(config.warnings)}

    def issues(self) -> Iterator[Issue]:
        if self._problem:
            yield Issue(self._problem, self._fleet.text("lifecycle.config_remedy"))

    async def watch(self) -> None:
        hung_up = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, hung_up.set)
        seen, seen_at, handled = None, 0.0, False
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS):
                    await hung_up.wait()
            if (stamp := self._stamp()) != seen and not hung_up.is_set():
                seen, seen_at, handled = stamp, time.monotonic(), False
            elif hung_up.is_set() or not handled:
                settled = hung_up.is_set() or time.monotonic() - seen_at > REMOVAL_SECONDS
                hung_up.clear()
                handled = await persist(self._fleet.db, partial(self._consider, settled))

    def _consider(self, settled: bool) -> bool:
        """Apply the file or report it. False when it should first be given time to settle."""
        fleet = self._fleet
        if self._contents() == self._applied and not settled:
            self._problem = ""
            return True
        try:
            if not settled and fleet.config.instances.keys() - self._load()[0].instances.keys():
                return False
            self.reload()
        except UserError as error:
            if not settled:
                return False
            if (problem := fleet.redact(str(error))) != self._problem:
                notice = fleet.text("lifecycle.config_refused")
                fleet.chat.post(Message(GENERAL, f"{notice}\n{problem}", buzz=True))
                log.error("fleet.yaml refused", problem=problem)
            self._problem = problem
        return True

    def _load(self) -> tuple[Config, bytes]:
        running, contents = self._fleet.config, self._contents()
        config = load(running.path, self._fleet.home)
        if looks_cut_short(running, self._applied, config, contents):
            raise UserError(self._fleet.text("lifecycle.cut_short", path=running.path))
        return config, contents

    def _contents(self) -> bytes:
        with contextlib.suppress(OSError), self._fleet.config.path.open("rb") as file:
            return file.read(MAX_FILE_BYTES)
        return b""

    def _stamp(self) -> tuple[int, ...]:
        with contextlib.suppress(OSError):
            status = self._fleet.config.path.stat()
            return status.st_ino, status.st_mtime_ns, status.st_size
        return ()


def _connection(config: Config) -> object:
    """The settings that only a restart can change."""
    return config.channel and (config.channel.bot_token_env, config.channel.telegram_api_root)


def install(fleet: Fleet) -> None:
    reloader = Reloader(fleet)
    fleet.tables.requests["reload"] = reloader.reload
    fleet.tables.checks.append(reloader.issues)
    fleet.tables.services.append(reloader.watch)
