"""Why a schedule was not made or changed."""

from agend.errors import UserError
from agend.locales import Translator


class ScheduleError(UserError):
    """English as it stands, for tools and the command line. The chat translates it."""

    def __init__(self, reason: str, /, **values: object) -> None:
        self._key, self._values = f"schedules.{reason}", values
        super().__init__(self.say(Translator()))

    def say(self, text: Translator) -> str:
        return text(self._key, **self._values)
