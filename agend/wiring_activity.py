"""Builds the console's Activity page."""

from agend.app import App
from agend.channels.web.pages.activity.page import ActivityPage
from agend.services.schedules.store import ScheduleStore
from agend.services.usage.subscriptions import UsedUpAccounts
from agend.stored import Store


def page(app: App) -> ActivityPage:
    used_up, schedules = UsedUpAccounts(Store(app.db), app.clock), ScheduleStore(app.db)
    return ActivityPage(
        *(app.config, app.redact, app.agents, app.meter, app.daily_limit),
        *(used_up, schedules, app.task_board),
    )
