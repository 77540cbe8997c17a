"""Making and changing schedules: the same rules for the chat, the command line and agents."""

import re
from dataclasses import asdict, dataclass, replace

from agend.features.schedules.refusal import Refusal
from agend.features.schedules.runner import Clock, Runner
from agend.features.schedules.store import PERSON, Schedule, Schedules
from agend.features.schedules.timing import moment_of, next_run, plain, zone_named
from agend.fleet.tools import needs_leave
from agend.services.hops import trail_of
from agend.fleet.agent import Agent
from agend.fleet.channel import Message
from agend.fleet.fleet import Fleet

MAX_MESSAGE_CHARS = 8_000
MAX_FIELD_CHARS = 200  # of any other

_ID = re.compile(r"#?([0-9]{1,15})")
_SURROGATE = re.compile("[\ud800-\udfff]")  # from bytes that are not UTF-8; SQLite refuses them


@dataclass(frozen=True, slots=True)
class Changes:
    """As they were asked for, unchecked. None leaves a field as it is."""

    message: str | None = None
    cron: str | None = None
    at: str | None = None
    target: str | None = None
    label: str | None = None
    timezone: str | None = None
    silent: bool | None = None
    enabled: bool | None = None


class Planner:
    """`by` is the agent that asks, or None for the person. Every method may raise `Refusal`."""

    def __init__(self, fleet: Fleet, clock: Clock) -> None:
        self._fleet = fleet
        self._clock = clock
        self.schedules = Schedules(fleet.db)
        self.runner = Runner(fleet, self.schedules, clock)

    def create(self, changes: Changes, by: Agent | None = None) -> Schedule:
        settings, creator = self._fleet.config.defaults.scheduler, by.name if by else PERSON
        if len(self.schedules.all()) >= settings.max_schedules:
            raise Refusal("too_many", limit=settings.max_schedules)
        if changes.cron is None and changes.at is None:
            raise Refusal("one_time")
        blank = Schedule(creator, settings.default_timezone, creator=creator, author=creator)
        return self._save(self._changed(blank, changes, by))

    def update(self, typed_id: str, changes: Changes, by: Agent | None = None) -> Schedule:
        old = self.find(typed_id, by)
        if changes == Changes():
            raise Refusal("no_change")
        new = self._changed(old, changes, by)
        # A run that is still waiting must not go ahead with the old words, or to the old agent.
        stale = not new.enabled or new.message != old.message or new.target != old.target
        withdrawn = stale and self.runner.withdraw(old)
        if withdrawn and new.enabled and new.due == old.due:
            new = replace(new, due=self._clock())
        return self._save(new)

    def delete(self, typed_id: str, by: Agent | None = None) -> Schedule:
        schedule = self.find(typed_id, by)
        self.runner.withdraw(schedule)
        self.schedules.delete(schedule)
        return schedule

    def find(self, typed_id: str, by: Agent | None = None) -> Schedule:
        match = _ID.fullmatch(plain(typed_id[:MAX_FIELD_CHARS]))
        if match is None:
            raise Refusal("bad_id")
        if (schedule := self.schedules.get(int(match[1]))) is None:
            raise Refusal("unknown", id=match[1])
        if by and not schedule.concerns(by.name):
            raise Refusal("not_yours", id=schedule.id)
        return schedule

    def _changed(self, old: Schedule, changes: Changes, by: Agent | None) -> Schedule:
        _check_text(changes)
        given = {key: value for key, value in asdict(changes).items() if value is not None}
        given.pop("at", None)
        new, redact = replace(old, **given), self._fleet.redact
        message = redact.certain(new.message)
        if by is None and changes.message and message != new.message:
            raise Refusal("secret")  # an agent is warned in its tool's reply
        new = replace(new, message=message.strip(), label=redact(new.label).strip())
        if not new.message:
            raise Refusal("no_message")
        known = self._fleet.config.instances
        if new.target not in known and (new.enabled or new.target != old.target):
            raise Refusal("no_target", name=new.target, known=", ".join(known) or "—")
        if (new.message, new.target) != (old.message, old.target):
            new = replace(new, author=by.name if by else PERSON)
        new = self._timed(old, new, changes)
        if by is None:
            return replace(new, hops=0)
        target = self._fleet.agents.get(new.target)
        if target and needs_leave(by, target) and changes != Changes(enabled=False):
            raise Refusal("needs_leave", name=new.target)
        # Only a new time lengthens a chain. A cron job may reword itself on every run.
        starts_more = new.due != old.due or (new.enabled and not old.enabled)
        return replace(new, hops=trail_of(by).hops + 1) if starts_more else new

    def _timed(self, old: Schedule, new: Schedule, changes: Changes) -> Schedule:
        zone, now = zone_named(new.timezone), self._clock()
        if changes.at is not None:
            if changes.cron is not None:
                raise Refusal("one_time")
            return replace(new, cron="", due=moment_of(changes.at, zone, now))
        resumed = new.enabled and not old.enabled
        if changes.cron is not None or (new.cron and (resumed or new.timezone != old.timezone)):
            cron = plain(new.cron)
            return replace(new, cron=cron, due=next_run(cron, zone, now))
        return new

    def _save(self, schedule: Schedule) -> Schedule:
        """Agents that schedule one turn after another must not go round for ever unseen."""
        fleet = self._fleet
        circling = schedule.enabled and schedule.hops > fleet.config.defaults.max_hops
        saved = self.schedules.save(replace(schedule, enabled=False) if circling else schedule)
        if circling:
            notice = fleet.text("schedules.circling", title=saved.title, id=saved.id)
            fleet.chat.post(Message(fleet.agents[saved.target].place, notice, buzz=True))
        self.runner.stir()
        return saved


def _check_text(changes: Changes) -> None:
    for field, value in asdict(changes).items():
        limit = MAX_MESSAGE_CHARS if field == "message" else MAX_FIELD_CHARS
        if isinstance(value, str) and len(value) > limit:
            raise Refusal("too_long", field=field, limit=limit)
        if isinstance(value, str) and _SURROGATE.search(value):
            raise Refusal("not_text", field=field)
