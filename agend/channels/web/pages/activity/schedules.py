"""The schedules, in the order that they will run."""

from dataclasses import dataclass, field

from adapters.redaction.redactor import Redactor
from agend.config.live import LiveConfig
from agend.services.schedules import views
from agend.services.schedules.store import Schedule, ScheduleStore
from agend.wording import clip


@dataclass(frozen=True, slots=True)
class ScheduleRow:
    """Its words are redacted only when it is drawn, which is far less often than it is read."""

    _schedule: Schedule
    _redact: Redactor = field(compare=False)
    id: int
    target: str
    notes: tuple[str, ...]
    enabled: bool
    can_run: bool  # not once its agent has been removed

    @property
    def label(self) -> str:
        return clip(self._redact(self._schedule.label), views.MESSAGE_CHARS)

    @property
    def message(self) -> str:
        return clip(self._redact(self._schedule.message), views.MESSAGE_CHARS)


def rows(store: ScheduleStore, config: LiveConfig, redact: Redactor) -> list[ScheduleRow]:
    text = config.text
    return [
        ScheduleRow(
            *(one, redact, one.id, views.target(one, config)),
            notes=(*views.timing(one, text), *views.marks(one, text)),
            enabled=one.enabled,
            can_run=one.target in config.current.instances,
        )
        for one in sorted(store.all(), key=lambda one: (not one.enabled, one.due))
    ]
