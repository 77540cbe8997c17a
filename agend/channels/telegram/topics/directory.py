"""Which chat and topic each place is: fleet.yaml, corrected by what has happened since."""

import math
from collections import Counter
from collections.abc import Callable

from agend.channels.telegram.outbound.styled import shorten
from agend.config import GENERAL_TOPIC, Config, TelegramSettings
from agend.fleet.channel import GENERAL, MIRROR
from memory.db import Database

NO_CHAT = 0
MAX_TITLE_UNITS = 128
MAX_TITLE_OF_NAME_UNITS = 60
CLOSED_RETRY_SECONDS = 300  # in case the news of a reopening was missed


def bare_topic(topic: int) -> str:
    """The place for a topic that has no agent."""
    return f"/{topic}"


class Topics:
    """Changes are stored first, and show here once they have committed."""

    def __init__(self, db: Database, config: Config, on_change: Callable[[], None]) -> None:
        self._db = db
        self._on_change = on_change
        self._closed: dict[int, float] = {}
        self.config = config
        self.settings = config.channel or TelegramSettings()
        self._read()

    def configure(self, config: Config) -> None:
        self.config = config
        self.settings = config.channel or self.settings
        self._refresh()

    def topic_of(self, place: str) -> int | None:
        if place in (GENERAL, self.general_agent):
            return GENERAL_TOPIC
        if place.startswith("/") and place[1:].isdecimal():
            return None if int(place[1:]) in self.deleted else int(place[1:])
        return self.assigned.get(place)

    def place_of(self, topic: int) -> str | None:
        """None when no agent listens there."""
        return self._listeners.get(topic)

    def title(self, place: str) -> str:
        """Unique, so that a topic can be recognised by it."""
        title = self._titles[place]
        if Counter(self._titles.values())[title] > 1:
            title = f"{shorten(title, MAX_TITLE_OF_NAME_UNITS)} ({place})"
        return shorten(title, MAX_TITLE_UNITS)

    def name(self, place: str) -> str:
        return self._titles.get(place or self.general_agent, place)

    def record(self, topic: int, place: str | None) -> None:
        """A topic was created for `place`, or with None, found deleted."""
        self._db.execute("REPLACE INTO telegram_topics VALUES (?, ?, ?)", self.chat, topic, place)
        self._db.after_commit(self._refresh)
        self.reopen(topic)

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

    def closed_places(self) -> list[str]:
        return [self._listeners[topic] for topic in self._closed if topic in self._listeners]

    def _refresh(self) -> None:
        self._read()
        self._on_change()

    def _read(self) -> None:
        configured = self.settings.group_id or NO_CHAT
        moved = self._db.one("SELECT new FROM telegram_moves WHERE old = ?", configured)
        self.chat: int = moved["new"] if moved else configured

        agents = self.config.instances
        self.general_agent = next((n for n, one in agents.items() if one.general_topic), GENERAL)
        self._titles = {
            name: " ".join((one.display_name or "").split()) or name for name, one in agents.items()
        } | {MIRROR: "Mirror"}

        written = written_topics(self.config)
        rows = self._db.all("SELECT topic, place FROM telegram_topics WHERE chat = ?", self.chat)
        self.deleted = {topic for topic, place in rows if place is None}
        taken = set(written.values())
        created = {place: topic for topic, place in rows if place and topic not in taken}
        # Every place that should have a topic, with None for one that has none yet.
        self.assigned: dict[str, int | None] = {
            place: topic if topic and topic not in self.deleted else created.get(place)
            for place, topic in written.items()
        }

        self._listeners = {t: place for place, t in self.assigned.items() if t and place != MIRROR}
        self._listeners[GENERAL_TOPIC] = GENERAL
        if self.general_agent and (topic := agents[self.general_agent].topic_id):
            self._listeners[topic] = GENERAL


def written_topics(config: Config) -> dict[str, int | None]:
    topics = {name: one.topic_id for name, one in config.instances.items() if not one.general_topic}
    if config.channel and config.channel.mirror_topic_id:
        topics[MIRROR] = config.channel.mirror_topic_id
    return topics
