"""Why a schedule was not made or changed."""

from memory.errors import Declined


class ScheduleError(Declined):
    area = "schedules"
