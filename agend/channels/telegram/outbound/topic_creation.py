"""Creates the topics that are missing, once each.

No call lists a group's topics, so a request whose answer was lost cannot be checked. But the bot
hears its own "topic created" message. A request is therefore stored before it is made, and is
repeated only after polling has had time to bring that message.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

from agend.channels.telegram.api import ApiError, ApiProblem
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.outbound.pacing import BackgroundRank, PendingWrite
from agend.channels.telegram.outbound.styled import clip_plain
from agend.channels.telegram.outbound.writer import Writer
from agend.messaging.address import Thread, parse_thread
from memory.db import Database

LISTEN_SECONDS = 5
REFUSED_RETRY_SECONDS = 300
MAX_TITLE_UNITS = 128
MAX_TITLE_OF_NAME_UNITS = 60
MAX_RECREATIONS = 3  # within that time: Telegram has been known to lose every new topic


class TopicCreator:
    def __init__(
        self, db: Database, writer: Writer, health: ChannelHealth, greet: Callable[[Thread], None]
    ) -> None:
        self._db = db
        self._writer = writer
        self._topics, self._clock = writer.topics, writer.clock
        self._health = health
        self._greet = greet
        self._own = writer.topics.key.value
        requests = db.all("SELECT place FROM telegram_topic_requests WHERE chat_key = ?", self._own)
        self._unanswered = {parse_thread(row[0]): -math.inf for row in requests}  # and since when
        self._listening_since = math.inf
        self._refused_until = -math.inf
        self._recent: list[tuple[Thread, float]] = []

    def listening(self, working: bool) -> bool:
        """Note whether polling works. Returns whether any request waits on that."""
        self._listening_since = min(self._listening_since, self._clock()) if working else math.inf
        return bool(self._unanswered)

    def missing(self) -> list[Thread]:
        return [thread for thread, topic in self._topics.assigned.items() if topic is None]

    def awaited(self, thread: Thread) -> bool:
        """Whether output for this thread should wait for its topic to be created."""
        missing = thread in self._topics.assigned and self._topics.assigned[thread] is None
        return missing and self._clock() >= self._refused_until

    def writes(self) -> Iterator[PendingWrite]:
        """One at a time, so that hundreds of new agents do not crowd out progress."""
        if missing := self.missing():
            yield self.write(min(missing, key=self._not_before), BackgroundRank.CHORE)
        else:
            self._health.clear("creation")

    def write(self, thread: Thread, rank: int, position: float = 0) -> PendingWrite:
        name, run = f"topic {thread.value}", partial(self._create, thread)
        return PendingWrite(name, run, thread, rank, position, self._not_before(thread))

    def adopt(self, title: str, topic: int) -> None:
        """The bot has heard that it created this topic, perhaps only after finding it gone."""
        sql = "SELECT place FROM telegram_topic_requests WHERE chat_key = ? AND title = ?"
        if topic not in self._topics.deleted and (request := self._db.one(sql, self._own, title)):
            self._settle(parse_thread(request["place"]), topic)

    def try_again(self) -> None:
        self._refused_until = -math.inf

    def _not_before(self, thread: Thread) -> float:
        if thread not in self._unanswered:
            return self._refused_until
        heard_by = max(self._unanswered[thread], self._listening_since) + LISTEN_SECONDS
        return max(heard_by, self._refused_until)

    async def _create(self, thread: Thread) -> None:
        now = self._clock()
        self._recent = [one for one in self._recent if one[1] > now - REFUSED_RETRY_SECONDS]
        if sum(one[0] == thread for one in self._recent) >= MAX_RECREATIONS:
            self._give_up("new topics keep disappearing")
            return
        title = self._title(thread)
        sql = "REPLACE INTO telegram_topic_requests VALUES (?, ?, ?)"
        self._db.execute(sql, self._own, thread.value, title)
        try:
            topic = await self._writer.create_topic(title)
        except ApiError as failure:
            if failure.problem is ApiProblem.UNCERTAIN:
                self._unanswered[thread] = self._clock()
                raise
            self._settle(thread, None)
            if failure.problem is not ApiProblem.REFUSED:
                raise
            self._give_up(failure.reason)
        else:
            self._recent.append((thread, now))
            await self._db.persist(partial(self._settle, thread, topic))
            self._health.clear("creation")

    def _title(self, thread: Thread) -> str:
        """Unique, so that a topic can be recognised by it."""
        title = self._topics.name(thread)
        if self._topics.shares_name(thread):
            title = f"{clip_plain(title, MAX_TITLE_OF_NAME_UNITS)} ({thread.value})"
        return clip_plain(title, MAX_TITLE_UNITS)

    def _give_up(self, reason: str) -> None:
        """For a while, threads with no topic speak in General."""
        self._refused_until = self._clock() + REFUSED_RETRY_SECONDS
        kind = "no_private_topics" if self._topics.is_private else "no_topics"
        self._health.report("creation", kind, reason=reason)

    def _settle(self, thread: Thread, topic: int | None) -> None:
        if topic:
            self._topics.record(topic, thread)
            if self._topics.is_private:  # once its agent has gone, it is no other's
                self._writer.store.note_thread(topic, thread)
            # With an id in fleet.yaml, this only replaces a topic that was deleted.
            if self._topics.written.get(thread, topic) is None:
                self._greet(thread)
        sql = "DELETE FROM telegram_topic_requests WHERE chat_key = ? AND place = ?"
        self._db.execute(sql, self._own, thread.value)
        self._db.after_commit(lambda: self._unanswered.pop(thread, None))
