"""Which chat and topic each destination is: fleet.yaml, corrected by what has happened since."""

import math
from collections.abc import Callable

from agend.channels.telegram.destination import ChatKey, Destination, UnassignedTopic
from agend.config import GENERAL_TOPIC, Config, Instance
from agend.messaging.address import AgentThread, GeneralThread, MirrorThread, Thread, parse_thread
from memory.db import Database

NO_CHAT = 0
SUPERGROUP_PREFIX = "-100"  # of its id in the Bot API, and not in links
CLOSED_RETRY_SECONDS = 300  # in case the news of a reopening was missed


class Topics:
    """Changes are stored first, and show here once they have committed."""

    def __init__(
        self, db: Database, key: ChatKey, config: Config, on_change: Callable[[], None]
    ) -> None:
        self.key = key
        self.general = GeneralThread(key.channel_id)
        self._db = db
        self._on_change = on_change
        self._closed: dict[int, float] = {}
        self._last_had: dict[Thread, int | None] = {}
        self.config = config
        self.settings = config.channels[key.channel_id]
        self.is_private = bool(key.user or self.settings.chat_id)
        self._bot_has_topics: bool | None = None  # until the bot has been identified
        self._read()

    def configure(self, config: Config) -> None:
        self.config = config
        self.settings = config.channels[self.key.channel_id]
        self._refresh()

    def note_bot(self, *, has_topics: bool) -> None:
        if self.is_private and has_topics != self._bot_has_topics:
            self._bot_has_topics = has_topics
            self._refresh()

    @property
    def is_known(self) -> bool:
        """Whether it can be told where a message goes."""
        return self._bot_has_topics is not None if self.is_private else self.chat != NO_CHAT

    @property
    def is_flat(self) -> bool:
        """A private chat without topics, where all agents speak in one place."""
        return self.is_private and not (self._bot_has_topics and self.settings.chat_id)

    def topic_of(self, destination: Destination) -> int | None:
        if isinstance(destination, UnassignedTopic):
            return None if destination.id in self.deleted else destination.id
        if self.is_flat or destination in (self.general, self.dispatcher):
            return GENERAL_TOPIC
        return self.assigned.get(destination)

    def thread_of(self, topic: int) -> Thread | None:
        """None when no agent listens there."""
        return self.general if self.is_flat else self._listeners.get(topic)

    def exists(self, destination: Destination) -> bool:
        """An agent's thread always does: without a topic, it is shown in General."""
        if isinstance(destination, UnassignedTopic):
            return destination.id not in self.deleted
        return not isinstance(destination, MirrorThread) or destination in self.assigned

    def name(self, destination: Destination) -> str:
        """Empty for General when there is no dispatcher."""
        if isinstance(destination, GeneralThread):
            return self._names[self.dispatcher] if self.dispatcher else ""
        return self._names.get(destination, destination.value)

    def heading(self, destination: Destination) -> str:
        """Its name, where the place does not say who is speaking."""
        if self.is_flat:
            is_ambiguous = bool(self.settings.chat_id) and len(self.agents) > 1
        else:
            is_ambiguous = self.topic_of(destination) is None
        return self.name(destination) if is_ambiguous else ""

    def link(self, thread: Thread) -> str:
        """Opens its topic, for the group's members. Empty when there is none to open."""
        return _link(self.chat, self.topic_of(thread))

    def group_link(self) -> str:
        return _link(self.settings.group_id, GENERAL_TOPIC)

    def shares_name(self, thread: Thread) -> bool:
        return list(self._names.values()).count(self.name(thread)) > 1

    def record(self, topic: int, thread: Thread | None) -> None:
        """A topic was created for `thread`, or with None, found deleted."""
        sql = "REPLACE INTO telegram_topics VALUES (?, ?, ?, ?)"
        self._db.execute(sql, self.key.value, self.chat, topic, thread.value if thread else None)
        self._db.after_commit(self._refresh)
        self.reopen(topic)

    def release(self, thread: Thread) -> int | None:
        """The topic that a removed agent had. Another of its name gets a new one."""
        if thread in self.assigned:
            return None
        sql = "DELETE FROM telegram_topics WHERE chat_key = ? AND chat = ? AND place = ?"
        rows = self._db.all(f"{sql} RETURNING topic", self.key.value, self.chat, thread.value)
        created = [row[0] for row in rows]
        topic = self._last_had.get(thread) or next(iter(created), None)
        return None if topic in self._listeners else topic

    def move(self, chat: int) -> None:
        if self.chat < NO_CHAT and chat != self.chat:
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
        configured = int(self.key.user or self.settings.chat or NO_CHAT)
        moved = self._db.one("SELECT new FROM telegram_moves WHERE old = ?", configured)
        self.chat: int = moved["new"] if moved else configured

        self.agents = agents = agents_of(self.config, self.key.channel_id)
        dispatcher = next((name for name, one in agents.items() if one.general_topic), None)
        self.dispatcher = AgentThread(dispatcher) if dispatcher else None
        mirror = MirrorThread(self.key.channel_id)
        self._names: dict[Destination, str] = {mirror: "Mirror"}
        for name, one in agents.items():
            self._names[AgentThread(name)] = " ".join((one.display_name or "").split()) or name

        self.written = {} if self.is_flat else written_topics(self.config, self.key.channel_id)
        if self.key.user:  # the ids in fleet.yaml are those of the channel's own chat
            self.written = {thread: None for thread in self.written if thread != mirror}
        sql = "SELECT topic, place FROM telegram_topics WHERE chat_key = ? AND chat = ?"
        rows = self._db.all(sql, self.key.value, self.chat)
        self.deleted = {topic for topic, owner in rows if owner is None}
        taken = set(self.written.values())
        created = {parse_thread(owner): t for t, owner in rows if owner and t not in taken}
        # Every thread that should have a topic, with None for one that has none yet.
        self.assigned: dict[Thread, int | None] = {
            thread: topic if topic and topic not in self.deleted else created.get(thread)
            for thread, topic in self.written.items()
        }
        self._last_had |= self.assigned

        self._listeners: dict[int, Thread] = {
            topic: thread for thread, topic in self.assigned.items() if topic and thread != mirror
        }
        self._listeners[GENERAL_TOPIC] = self.general
        if dispatcher and (topic := agents[dispatcher].topic_id):
            self._listeners[topic] = self.general


def _link(chat: int | None, topic: int | None) -> str:
    if not (topic and str(chat).startswith(SUPERGROUP_PREFIX)):
        return ""
    return f"https://t.me/c/{str(chat).removeprefix(SUPERGROUP_PREFIX)}/{topic}"


def agents_of(config: Config, channel_id: str) -> dict[str, Instance]:
    return {name: one for name, one in config.instances.items() if one.channel_id == channel_id}


def written_topics(config: Config, channel_id: str) -> dict[Thread, int | None]:
    topics: dict[Thread, int | None] = {
        AgentThread(name): one.topic_id
        for name, one in agents_of(config, channel_id).items()
        if not one.general_topic
    }
    if mirror := config.channels[channel_id].mirror_topic_id:
        topics[MirrorThread(channel_id)] = mirror
    return topics
