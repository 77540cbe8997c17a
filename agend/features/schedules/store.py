from agend.services.schedules.store import ScheduleStore as ScheduleStore
