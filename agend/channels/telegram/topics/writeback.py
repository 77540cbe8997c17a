"""Writes new topic ids and a moved group's id back to fleet.yaml."""

import asyncio
from collections.abc import Mapping, Set

from adapters.tasks import wait_for
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.topics.directory import Topics, written_topics
from agend.config import Config, ConfigError, load, set_values
from agend.config.document import Key
from agend.home import Home
from agend.messaging.address import MirrorThread, Thread

RETRY_SECONDS = 60


class ConfigWriteback:
    """The database already holds all of it, so a file that cannot be written costs nothing."""

    def __init__(
        self, topics: Topics, home: Home, health: ChannelHealth, lock: asyncio.Lock
    ) -> None:
        self._lock = lock  # the chats share one file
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
            await wait_for(self._changed, None if saved else RETRY_SECONDS)

    async def _save(self) -> bool:
        config, chat = self._topics.config, self._topics.chat
        channel_id = self._topics.key.channel_id
        written, deleted = self._topics.written, self._topics.deleted
        new = {
            p: topic for p, topic in self._topics.assigned.items() if topic != written[p] and topic
        }
        try:
            if new or chat != (self._topics.settings.group_id or chat):
                async with self._lock:
                    await asyncio.to_thread(
                        _write, config, self._home, channel_id, chat, new, deleted
                    )
        except (ConfigError, OSError) as error:
            self._health.report("saving", "not_saved", reason=str(error))
            return False
        self._health.clear("saving")
        return True


def _write(
    loaded: Config,
    home: Home,
    channel_id: str,
    chat: int,
    topics: Mapping[Thread, int],
    deleted: Set[int],
) -> None:
    """Whatever the person has changed or removed since `loaded` was read is left as it is."""
    current = load(loaded.path, home)
    channel = current.channels.get(channel_id)
    if channel is None or channel.chat not in (loaded.channels[channel_id].chat, chat):
        return
    before, now = written_topics(loaded, channel_id), written_topics(current, channel_id)
    changes: dict[Key, object] = {}
    for thread, topic in topics.items():
        if thread in now and (now[thread] == before[thread] or now[thread] in deleted):
            own = ("instances", thread.value, "topic_id")
            is_mirror = isinstance(thread, MirrorThread)
            changes[(*channel.key, "mirror_topic_id") if is_mirror else own] = topic
    if chat != channel.chat:
        changes[*channel.key, "group_id"] = chat
    if changes:
        set_values(loaded.path, changes)
