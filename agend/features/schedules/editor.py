"""Making and changing schedules: the same rules for the chat, the command line and agents."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Self

from adapters.redaction.redactor import Redactor
from agend.config.live import LiveConfig
from agend.features.schedules.phrases import standard_form
from agend.features.schedules.runner import ScheduleRunner
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.services.hops import HOPS, needs_approval
from agend.services.schedules.errors import ScheduleError
from agend.services.schedules.store import PERSON, Schedule, ScheduleStore
from agend.services.schedules.timing import moment_of, next_run, plain, zone_named

MAX_MESSAGE_CHARS = 8_000
MAX_FIELD_CHARS = 200  # of any other

_ID = re.compile(r"#?([0-9]{1,15})")
_SURROGATE = re.compile("[\ud800-\udfff]")  # from bytes that are not UTF-8; SQLite refuses them


@dataclass(frozen=True, slots=True)
class ScheduleChanges:
    """As they were asked for, unchecked. None leaves a field as it is."""

    message: str | None = None
    cron: str | None = None
    at: str | None = None
    target: str | None = None
    label: str | None = None
    timezone: str | None = None
    silent: bool | None = None
    notify: bool | None = None
    enabled: bool | None = None


@dataclass(eq=False, repr=False)
class ScheduleEditor:
    """`by` is the agent that asks, or None for the person. It may raise `ScheduleError`."""

    schedules: ScheduleStore
    chat: Chat
    redact: Redactor
    config: LiveConfig
    agents: Agents
    runner: ScheduleRunner

    def within(self, agents: Agents) -> Self:
        """For someone who knows only these, and their schedules."""
        return replace(self, agents=agents)

    def for_agent(self, agent: Agent) -> Self:
        return self.within(self.agents.reached_by(agent))

    def all(self) -> list[Schedule]:
        return [one for one in self.schedules.all() if self.agents.covers(one.target)]

    def create(self, changes: ScheduleChanges, by: Agent | None = None) -> Schedule:
        settings = self.config.current.defaults.scheduler
        creator = by.name if by else PERSON
        if len(self.schedules.all()) >= settings.max_schedules:
            raise ScheduleError("too_many", limit=settings.max_schedules)
        if changes.cron is None and changes.at is None:
            raise ScheduleError("one_time")
        blank = Schedule(creator, settings.default_timezone, creator=creator, author=creator)
        return self._save(self._changed(blank, changes, by))

    def update(self, typed_id: str, changes: ScheduleChanges, by: Agent | None = None) -> Schedule:
        old = self.find(typed_id, by)
        if changes == ScheduleChanges():
            raise ScheduleError("no_change")
        new = self._changed(old, changes, by)
        # A run that is still waiting must not go ahead with the old words, or to the old agent.
        stale = not new.enabled or new.message != old.message or new.target != old.target
        withdrawn = stale and self.runner.withdraw(old)
        if withdrawn and new.enabled and new.due == old.due:
            new = replace(new, due=self.runner.clock())
        return self._save(new)

    def delete(self, typed_id: str, by: Agent | None = None) -> Schedule:
        schedule = self.find(typed_id, by)
        self.runner.withdraw(schedule)
        self.schedules.delete(schedule)
        return schedule

    def run(self, typed_id: str) -> Schedule:
        """Now, for the person, even if it is paused."""
        schedule = self.find(typed_id)
        self._check_target(schedule.target)
        return self.runner.run_now(schedule)

    def find(self, typed_id: str, by: Agent | None = None) -> Schedule:
        match = _ID.fullmatch(plain(typed_id[:MAX_FIELD_CHARS]))
        if match is None:
            raise ScheduleError("bad_id")
        schedule = self.schedules.get(int(match[1]))
        if schedule is None or not self.agents.covers(schedule.target):
            raise ScheduleError("unknown", id=match[1])
        if by and not schedule.concerns(by.name):
            raise ScheduleError("not_yours", id=schedule.id)
        return schedule

    def _changed(self, old: Schedule, changes: ScheduleChanges, by: Agent | None) -> Schedule:
        _check_text(changes)
        given = {key: value for key, value in asdict(changes).items() if value is not None}
        new, redact = replace(old, **given), self.redact
        message = redact.certain(new.message)
        if by is None and changes.message and message != new.message:
            raise ScheduleError("secret")  # an agent is warned in its tool's reply
        new = replace(new, message=message.strip(), label=redact(new.label).strip())
        if not new.message:
            raise ScheduleError("no_message")
        if changes.silent and changes.notify:
            raise ScheduleError("silent_or_notify")
        if changes.silent or changes.notify:
            new = replace(new, silent=bool(changes.silent), notify=bool(changes.notify))
        if new.enabled or new.target != old.target:
            self._check_target(new.target)
        if (new.message, new.target) != (old.message, old.target):
            new = replace(new, author=by.name if by else PERSON)
        new = self._timed(old, new, changes)
        if by is None:
            return replace(new, hops=0)
        target = self.agents.get(new.target)
        if target and needs_approval(by, target) and changes != ScheduleChanges(enabled=False):
            raise ScheduleError("needs_approval", name=new.target)
        # Only a new time lengthens a chain. A cron job may reword itself on every run.
        starts_more = new.due != old.due or (new.enabled and not old.enabled)
        return replace(new, hops=by.store.get(HOPS).hops + 1) if starts_more else new

    def _check_target(self, name: str) -> None:
        known = [one for one in self.config.current.instances if self.agents.covers(one)]
        if name not in known:
            raise ScheduleError("no_target", name=name, known=", ".join(known) or "—")

    def _timed(self, old: Schedule, new: Schedule, changes: ScheduleChanges) -> Schedule:
        zone, now = zone_named(new.timezone), self.runner.clock()
        if changes.at is not None and changes.cron is not None:
            raise ScheduleError("one_time")
        phrase = standard_form(changes.at or changes.cron or "", datetime.fromtimestamp(now, zone))
        cron, at = phrase or ("", "")
        if changes.at is not None and not cron:
            at = at or changes.at
            return replace(new, cron="", at=at, due=moment_of(at, zone, now), former_due=0)
        resumed = new.enabled and not old.enabled
        moved = new.cron and (resumed or new.timezone != old.timezone)
        if cron or changes.cron is not None or moved:
            cron = cron or plain(new.cron)
            return replace(new, cron=cron, at="", due=next_run(cron, zone, now), former_due=0)
        return new if new.timezone == old.timezone else replace(new, at="")

    def _save(self, schedule: Schedule) -> Schedule:
        """Agents that schedule one turn after another must not go round for ever unseen."""
        circling = schedule.enabled and schedule.hops > self.config.current.defaults.max_hops
        saved = self.schedules.save(replace(schedule, enabled=False) if circling else schedule)
        if circling:
            notice = self.config.text("schedules.circling", title=saved.title, id=saved.id)
            self.chat.post(Message(self.agents[saved.target].address, notice, buzz=True))
        self.runner.notify()
        return saved


def _check_text(changes: ScheduleChanges) -> None:
    for field, value in asdict(changes).items():
        limit = MAX_MESSAGE_CHARS if field == "message" else MAX_FIELD_CHARS
        if isinstance(value, str) and len(value) > limit:
            raise ScheduleError("too_long", field=field, limit=limit)
        if isinstance(value, str) and _SURROGATE.search(value):
            raise ScheduleError("not_text", field=field)
