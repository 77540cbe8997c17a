"""Which chat and topic each destination is: fleet.yaml, corrected by what has happened since."""

import math
from collections.abc import Callable

from agend.channels.telegram.destination import Destination, UnassignedTopic
from agend.config import GENERAL_TOPIC, Config, TelegramSettings
from agend.messaging.address import AgentThread, SharedThread, Thread, parse_thread
from memory.db import Database

NO_CHAT = 0
SUPERGROUP_PREFIX = "-100"  # of its id in the Bot API, and not in links
CLOSED_RETRY_SECONDS = 300  # in case the news of a reopening was missed


class Topics:
    """Changes are stored first, and show here once they have committed."""

    def __init__(self, db: Database, config: Config, on_change: Callable[[], None]) -> None:
        self._db = db
        self._on_change = on_change
        self._closed: dict[int, float] = {}
        self._last_had: dict[Thread, int | None] = {}
        self.config = config
        self.settings = config.channel or TelegramSettings()
        self._read()

    def configure(self, config: Config) -> None:
        self.config = config
        self.settings = config.channel or self.settings
        self._refresh()

    def topic_of(self, destination: Destination) -> int | None:
        if isinstance(destination, UnassignedTopic):
            return None if destination.id in self.deleted else destination.id
        if destination in (SharedThread.GENERAL, self.dispatcher):
            return GENERAL_TOPIC
        return self.assigned.get(destination)

    def thread_of(self, topic: int) -> Thread | None:
        """None when no agent listens there."""
        return self._listeners.get(topic)

    def exists(self, destination: Destination) -> bool:
        """An agent's thread always does: without a topic, it is shown in General."""
        if isinstance(destination, UnassignedTopic):
            return destination.id not in self.deleted
        return destination is not SharedThread.MIRROR or destination in self.assigned

    def name(self, destination: Destination) -> str:
        """Empty for General when there is no dispatcher."""
        if destination is SharedThread.GENERAL and self.dispatcher:
            destination = self.dispatcher
        return self._names.get(destination, destination.value)

    def link(self, thread: Thread) -> str:
        """Opens its topic, for the group's members. Empty when there is none to open."""
        topic, chat = self.topic_of(thread), str(self.chat)
        if not (topic and chat.startswith(SUPERGROUP_PREFIX)):
            return ""
        return f"https://t.me/c/{chat.removeprefix(SUPERGROUP_PREFIX)}/{topic}"

    def shares_name(self, thread: Thread) -> bool:
        return list(self._names.values()).count(self.name(thread)) > 1

    def record(self, topic: int, thread: Thread | None) -> None:
        """A topic was created for `thread`, or with None, found deleted."""
        sql = "REPLACE INTO telegram_topics VALUES (?, ?, ?)"
        self._db.execute(sql, self.chat, topic, thread.value if thread else None)
        self._db.after_commit(self._refresh)
        self.reopen(topic)

    def release(self, thread: Thread) -> int | None:
        """The topic that a removed agent had. Another of its name gets a new one."""
        if thread in self.assigned:
            return None
        sql = "DELETE FROM telegram_topics WHERE chat = ? AND place = ? RETURNING topic"
        created = [row[0] for row in self._db.all(sql, self.chat, thread.value)]
        topic = self._last_had.get(thread) or next(iter(created), None)
        return None if topic in self._listeners else topic

    def move(self, chat: int) -> None:
        if self.settings.group_id and chat != self.chat:
            self._db.execute("REPLACE INTO telegram_moves VALUES (?, ?)", self.chat, chat)
            self._db.after_commit(self._refresh)

    def close(self, topic: int, now: float) -> None:
        self._closed[topic] = now + CLOSED_RETRY_SECONDS

    def reopen(self, topic: int) -> None:
        if self._closed.pop(topic, None) is not None:
            self._on_change()

    def closed_until(self, topic: int) -> float:
        return self._closed.get(topic, -math.inf)

    def closed_threads(self) -> list[Thread]:
        return [self._listeners[topic] for topic in self._closed if topic in self._listeners]

    def _refresh(self) -> None:
        self._read()
        self._on_change()

    def _read(self) -> None:
        configured = self.settings.group_id or NO_CHAT
        moved = self._db.one("SELECT new FROM telegram_moves WHERE old = ?", configured)
        self.chat: int = moved["new"] if moved else configured

        agents = self.config.instances
        dispatcher = next((name for name, one in agents.items() if one.general_topic), None)
        self.dispatcher = AgentThread(dispatcher) if dispatcher else None
        self._names: dict[Destination, str] = {SharedThread.MIRROR: "Mirror"}
        for name, one in agents.items():
            self._names[AgentThread(name)] = " ".join((one.display_name or "").split()) or name

        written = written_topics(self.config)
        rows = self._db.all("SELECT topic, place FROM telegram_topics WHERE chat = ?", self.chat)
        self.deleted = {topic for topic, owner in rows if owner is None}
        taken = set(written.values())
        created = {parse_thread(owner): t for t, owner in rows if owner and t not in taken}
        # Every thread that should have a topic, with None for one that has none yet.
        self.assigned: dict[Thread, int | None] = {
            thread: topic if topic and topic not in self.deleted else created.get(thread)
            for thread, topic in written.items()
        }
        self._last_had |= self.assigned

        self._listeners: dict[int, Thread] = {
            topic: thread
            for thread, topic in self.assigned.items()
            if topic and thread is not SharedThread.MIRROR
        }
        self._listeners[GENERAL_TOPIC] = SharedThread.GENERAL
        if dispatcher and (topic := agents[dispatcher].topic_id):
            self._listeners[topic] = SharedThread.GENERAL


def written_topics(config: Config) -> dict[Thread, int | None]:
    topics: dict[Thread, int | None] = {
        AgentThread(name): one.topic_id
        for name, one in config.instances.items()
        if not one.general_topic
    }
    if config.channel and config.channel.mirror_topic_id:
        topics[SharedThread.MIRROR] = config.channel.mirror_topic_id
    return topics
