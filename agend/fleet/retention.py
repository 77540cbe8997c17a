"""Keeps stored data bounded."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from agend.fleet.agent import Agent
from agend.fleet.events import TurnFinished
from agend.messaging.buttons import Buttons
from agend.messaging.store import MessageStore
from memory.db import Database
from memory.journal import Journal

JOURNAL_ENTRIES_KEPT = 2_000  # for each agent, beside any that a review or summary has yet to read
# Read or not. An agent that only runs schedules is never due for a memory review, so nothing reads.
MOST_ENTRIES_OF_A_KIND = 10_000
RECEIVED_KEPT_SECONDS = 2 * 86_400  # Telegram keeps an update for one day
PRUNE_SECONDS = 3_600


@dataclass(eq=False, repr=False)
class Retention:
    db: Database
    journal: Journal
    messages: MessageStore
    buttons: Buttons
    _readers: list[Callable[[Agent], Iterable[str]]] = field(default_factory=list)

    def keep_unread(self, bookmarks: Callable[[Agent], Iterable[str]]) -> None:
        """Nothing after these bookmarks in an agent's journal is pruned."""
        self._readers.append(bookmarks)

    def prune_journal(self, finished: TurnFinished) -> None:
        readers = [name for bookmarks in self._readers for name in bookmarks(finished.agent)]
        self.journal.prune(finished.agent.name, readers, JOURNAL_ENTRIES_KEPT)

    async def run(self) -> None:
        while True:
            await self.db.persist(self.forget_old)
            await asyncio.sleep(PRUNE_SECONDS)

    def forget_old(self) -> None:
        self.db.execute("DELETE FROM received WHERE at < ?", time.time() - RECEIVED_KEPT_SECONDS)
        self.buttons.prune()
        self.messages.prune()
        # By kind, so that a flood of one kind takes nothing from a counter of another.
        sql = "SELECT agent, kind, COUNT(*) FROM journal GROUP BY agent, kind HAVING COUNT(*) > ?"
        for agent, kind, count in self.db.all(sql, MOST_ENTRIES_OF_A_KIND):
            self.db.execute(
                "DELETE FROM journal WHERE id IN"
                " (SELECT id FROM journal WHERE agent = ? AND kind = ? ORDER BY id LIMIT ?)",
                *(agent, kind, count - MOST_ENTRIES_OF_A_KIND),
            )
