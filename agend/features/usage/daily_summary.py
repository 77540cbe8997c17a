"""`daily_summary`: the work of the last 24 hours, in General."""

from functools import partial

from agend.config.live import LiveConfig
from agend.features.usage.figures import breakdown
from agend.features.usage.meter import DAY, Meter
from agend.features.usage.store import total
from agend.messaging.address import GENERAL
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.stored import Key, Store
from memory.db import Database

_LAST_POSTED = Key[str]("daily_summary", "")


class DailyReport:
    def __init__(self, db: Database, chat: Chat, config: LiveConfig, meter: Meter) -> None:
        self._db, self._chat, self._config, self._meter = db, chat, config, meter
        # A summary whose time passed before this start is dropped: it would read as a greeting.
        self._awaited = meter.next_report_day()

    def post_if_due(self) -> None:
        upcoming, text, store = self._meter.next_report_day(), self._config.text, Store(self._db)
        day, due = upcoming - DAY, upcoming > self._awaited
        self._db.after_commit(partial(setattr, self, "_awaited", upcoming))
        if not (due and self._config.current.defaults.daily_summary.enabled):
            return
        rows = self._meter.store.reported_on(day)
        if total(rows).turns and store.get(_LAST_POSTED) != str(day):
            store.set(_LAST_POSTED, str(day))
            lines = [text("usage.daily", day=day), *breakdown(rows, text, by_agent=True)]
            self._chat.post(Message(GENERAL, "\n".join(lines)))
