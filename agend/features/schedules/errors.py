"""Why a schedule was not made or changed."""

from memory.errors import Refused


class ScheduleError(Refused):
    area = "schedules"
