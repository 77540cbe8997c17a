"""`daily_summary`: the work of the last 24 hours and where each agent stands, in each General."""

from datetime import date
from functools import partial

from agend.config import FIRST_CHANNEL
from agend.config.live import LiveConfig
from agend.fleet.agents import Agents
from agend.messaging.address import Address, general_of
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.services.overview import views
from agend.services.overview.entries import Entry, Standing
from agend.services.overview.service import Overview
from agend.services.usage.figures import breakdown, each_agent
from agend.services.usage.meter import DAY, Meter
from agend.services.usage.store import UsageRow, total
from agend.stored import Key, Store
from memory.db import Database

_LAST_POSTED = Key[str]("daily_summary", "")
_OUTCOMES = (Standing.NEEDS_YOU, Standing.FAILED, Standing.FINISHED)
_AT_REST = (Standing.FINISHED, Standing.IDLE)


class DailyReport:
    def __init__(
        self,
        db: Database,
        chat: Chat,
        config: LiveConfig,
        agents: Agents,
        meter: Meter,
        overview: Overview,
    ) -> None:
        self._db, self._chat, self._config, self._meter = db, chat, config, meter
        self._agents, self._overview = agents, overview
        # A summary whose time passed before this start is dropped: it would read as a greeting.
        self._awaited = meter.next_report_day()

    def post_if_due(self) -> None:
        upcoming, store = self._meter.next_report_day(), Store(self._db)
        day, due = upcoming - DAY, upcoming > self._awaited
        self._db.after_commit(partial(setattr, self, "_awaited", upcoming))
        if not (due and self._config.current.defaults.daily_summary.enabled):
            return
        if store.get(_LAST_POSTED) != str(day):
            store.set(_LAST_POSTED, str(day))
            for channel_id in self._config.current.channels or [FIRST_CHANNEL]:
                self._post(day, self._agents.within({channel_id}), general_of(channel_id))

    def _post(self, day: date, agents: Agents, to: Address) -> None:
        rows = [row for row in self._meter.store.reported_on(day) if agents.covers(row.agent)]
        entries = self._overview.entries(agents)
        start = self._meter.clock() - DAY.total_seconds()
        news = [one for one in entries if one.standing in _OUTCOMES and (one.since or 0) > start]
        if total(rows).turns or news:
            # An old failure or question is listed, though it is no reason to write.
            listed = [one for one in entries if one in news or one.standing not in _AT_REST]
            self._chat.post(self._summary(to, day, rows, listed))

    def _summary(
        self, to: Address, day: date, rows: list[UsageRow], listed: list[Entry]
    ) -> Message:
        text, shown = self._config.text, views.sample(listed)
        opening = [text("usage.daily", day=day), *breakdown(rows, text, by_agent=False)]
        sections = ["\n".join(opening), *views.sections(shown, listed, text)]
        if rest := len(listed) - len(shown):
            sections.append(text("overview.more", count=rest))
        return Message(
            to,
            "\n\n".join(sections),
            details="\n".join(each_agent(rows, text, views.ENTRIES_IN_A_MESSAGE)),
            mentions=tuple(entry.agent for entry in shown),
        )
