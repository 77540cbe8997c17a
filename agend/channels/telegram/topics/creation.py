"""Creates the topics that are missing, once each.

No call lists a group's topics, so a request whose answer was lost cannot be checked. But the bot
hears its own "topic created" message. A request is therefore stored before it is made, and is
repeated only after polling has had time to bring that message.
"""

import math
from collections.abc import Iterator
from functools import partial

from agend.channels.telegram.api import Api, Failure, Problem
from agend.channels.telegram.health import Trouble
from agend.channels.telegram.outbound.allowance import Clock, Ledger
from agend.channels.telegram.outbound.pacing import Background, Job, Write
from agend.channels.telegram.topics.directory import Topics
from memory.db import Database

LISTEN_SECONDS = 5
REFUSED_RETRY_SECONDS = 300
MAX_RECREATIONS = 3  # within that time: Telegram has been known to lose every new topic


class TopicCreator:
    def __init__(
        self, db: Database, api: Api, ledger: Ledger, topics: Topics, trouble: Trouble, clock: Clock
    ) -> None:
        self._db = db
        self._api = api
        self._ledger = ledger
        self._topics = topics
        self._trouble = trouble
        self._clock = clock
        requests = db.all("SELECT place FROM telegram_topic_requests")
        self._unanswered = {row["place"]: -math.inf for row in requests}  # and since when
        self._listening_since = math.inf
        self._refused_until = -math.inf
        self._recent: list[tuple[str, float]] = []

    def listening(self, working: bool) -> bool:
        """Note whether polling works. Returns whether any request waits on that."""
        self._listening_since = min(self._listening_since, self._clock()) if working else math.inf
        return bool(self._unanswered)

    def awaited(self, place: str) -> bool:
        """Whether output for this place should wait for its topic to be created."""
        missing = place in self._topics.assigned and self._topics.assigned[place] is None
        return missing and self._clock() >= self._refused_until

    def jobs(self) -> Iterator[Job[Write]]:
        """One at a time, so that hundreds of new agents do not crowd out progress."""
        missing = [place for place, topic in self._topics.assigned.items() if topic is None]
        if missing:
            yield self.job(min(missing, key=self._not_before), Background.CHORE)
        else:
            self._trouble.clear("creation")

    def job(self, place: str, rank: int, position: float = 0) -> Job[Write]:
        write = Write(f"topic {place}", partial(self._create, place))
        return Job(write, place, rank, position, self._not_before(place))

    def adopt(self, title: str, topic: int) -> None:
        """The bot has heard that it created this topic."""
        request = self._db.one("SELECT place FROM telegram_topic_requests WHERE title = ?", title)
        if request:
            self._settle(request["place"], topic)

    def try_again(self) -> None:
        self._refused_until = -math.inf

    def _not_before(self, place: str) -> float:
        if place not in self._unanswered:
            return self._refused_until
        heard_by = max(self._unanswered[place], self._listening_since) + LISTEN_SECONDS
        return max(heard_by, self._refused_until)

    async def _create(self, place: str) -> None:
        now = self._clock()
        self._recent = [one for one in self._recent if one[1] > now - REFUSED_RETRY_SECONDS]
        if sum(one[0] == place for one in self._recent) >= MAX_RECREATIONS:
            self._give_up("new topics keep disappearing")
            return
        title = self._topics.title(place)
        self._db.execute("REPLACE INTO telegram_topic_requests VALUES (?, ?)", place, title)
        try:
            with self._ledger.spending():
                topic = await self._api.create_topic(self._topics.chat, title)
        except Failure as failure:
            if failure.problem is Problem.UNCERTAIN:
                self._unanswered[place] = self._clock()
                raise
            self._settle(place, None)
            if failure.problem is not Problem.REFUSED:
                raise
            self._give_up(failure.reason)
        else:
            self._recent.append((place, now))
            await self._trouble.insist(self._db, partial(self._settle, place, topic))
            self._trouble.clear("creation")

    def _give_up(self, reason: str) -> None:
        """For a while, places with no topic speak in General."""
        self._refused_until = self._clock() + REFUSED_RETRY_SECONDS
        self._trouble.report("creation", "no_topics", reason=reason)

    def _settle(self, place: str, topic: int | None) -> None:
        if topic:
            self._topics.record(topic, place)
        self._db.execute("DELETE FROM telegram_topic_requests WHERE place = ?", place)
        self._db.after_commit(lambda: self._unanswered.pop(place, None))
