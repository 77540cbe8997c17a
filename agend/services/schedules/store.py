"""A schedule, and the table of them."""

from dataclasses import asdict, dataclass, replace

from adapters.redaction.redactor import Redactor
from adapters.session import Json
from agend.services.schedules.timing import iso
from agend.stored import Codec
from agend.wording import clip
from memory.db import Database

PERSON = ""  # in place of an agent's name
TITLE_CHARS = 60


@dataclass(frozen=True, slots=True)
class Schedule:
    target: str
    timezone: str
    message: str = ""  # as its agent gets it, so redact it for people
    label: str = ""
    cron: str = ""  # empty for one that runs once
    at: str = ""  # the time of one that runs once; empty if its zone has since changed
    silent: bool = False
    notify: bool = False  # only an answer with news in it is shown, and it buzzes
    enabled: bool = True
    creator: str = PERSON
    author: str = PERSON  # who last chose its words or its target
    hops: int = 0  # messages and schedules that led to it; its runs go on from there
    due: float = 0
    former_due: float = 0  # before the clock was set back
    last_run: float | None = None
    id: int = 0  # given when it is first saved

    @property
    def title(self) -> str:
        return f"#{self.id} {clip(self.label or Redactor()(self.message), TITLE_CHARS)}"

    def concerns(self, agent: str) -> bool:
        return agent in (self.target, self.creator)

    def to_json(self) -> Json:
        due = iso(self.due, self.timezone)
        return {
            "id": self.id,
            "target": self.target,
            "label": self.label,
            "message": self.message,
            "cron": self.cron or None,
            "at": None if self.cron else due,
            "timezone": self.timezone,
            "silent": self.silent,
            "notify": self.notify,
            "enabled": self.enabled,
            "created_by": self.creator or None,
            "next_run": due if self.enabled else None,
            "last_run": iso(self.last_run, self.timezone) if self.last_run else None,
        }


_CODEC = Codec[Schedule]()


@dataclass(eq=False, repr=False)
class ScheduleStore:
    db: Database

    def all(self) -> list[Schedule]:
        rows = self.db.all("SELECT * FROM schedules ORDER BY id")
        return [_CODEC.decode(dict(row)) for row in rows]

    def get(self, number: int) -> Schedule | None:
        row = self.db.one("SELECT * FROM schedules WHERE id = ?", number)
        return _CODEC.decode(dict(row)) if row else None

    def enabled(self) -> list[Schedule]:
        """The soonest first."""
        return sorted((one for one in self.all() if one.enabled), key=lambda one: one.due)

    def save(self, schedule: Schedule) -> Schedule:
        row = asdict(schedule) | {"id": schedule.id or None}
        return replace(schedule, id=self.db.put("schedules", row))

    def delete(self, schedule: Schedule) -> None:
        self.db.execute("DELETE FROM schedules WHERE id = ?", schedule.id)
