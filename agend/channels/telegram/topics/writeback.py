"""Writes new topic ids and a moved group's id back to fleet.yaml."""

import asyncio
from collections.abc import Mapping, Set
from contextlib import suppress

from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.topics.directory import Topics, written_topics
from agend.config import Config, ConfigError, load, set_values
from agend.config.document import Key
from agend.home import Home
from agend.messaging.address import SharedThread, Thread

RETRY_SECONDS = 60


class ConfigWriteback:
    """The database already holds all of it, so a file that cannot be written costs nothing."""

    def __init__(self, topics: Topics, home: Home, health: ChannelHealth) -> None:
        self._topics = topics
        self._home = home
        self._health = health
        self._changed = asyncio.Event()

    def wake(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            saved = await self._save()
            with suppress(TimeoutError):
                async with asyncio.timeout(None if saved else RETRY_SECONDS):
                    await self._changed.wait()

    async def _save(self) -> bool:
        config, chat = self._topics.config, self._topics.chat
        written, deleted = written_topics(config), self._topics.deleted
        new = {
            p: topic for p, topic in self._topics.assigned.items() if topic != written[p] and topic
        }
        try:
            if new or chat != (self._topics.settings.group_id or chat):
                await asyncio.to_thread(_write, config, self._home, chat, new, deleted)
        except (ConfigError, OSError) as error:
            self._health.report("saving", "not_saved", reason=str(error))
            return False
        self._health.clear("saving")
        return True


def _write(
    loaded: Config, home: Home, chat: int, topics: Mapping[Thread, int], deleted: Set[int]
) -> None:
    """Whatever the person has changed or removed since `loaded` was read is left as it is."""
    current = load(loaded.path, home)
    if not current.channel or not loaded.channel:
        return
    if current.channel.group_id not in (loaded.channel.group_id, chat):
        return
    before, now = written_topics(loaded), written_topics(current)
    channel = current.channel.key
    changes: dict[Key, object] = {}
    for thread, topic in topics.items():
        if thread in now and (now[thread] == before[thread] or now[thread] in deleted):
            own = ("instances", thread.value, "topic_id")
            changes[(*channel, "mirror_topic_id") if thread is SharedThread.MIRROR else own] = topic
    if chat != current.channel.group_id:
        changes[*channel, "group_id"] = chat
    if changes:
        set_values(loaded.path, changes)
