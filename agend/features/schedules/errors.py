"""Why a schedule was not made or changed."""

from memory.errors import Refusal


class ScheduleError(Refusal):
    area = "schedules"
