"""Everything the bot says. `text("turn.cancelled")` is `cancelled` in `<locale>/turn.toml`."""

import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache
from pathlib import Path

LOCALES = ("en", "zh-TW")
DAY_SECONDS = 86_400


@cache
def catalogue(locale: str, area: str) -> dict[str, str]:
    with (Path(__file__).parent / locale / f"{area}.toml").open("rb") as file:
        return tomllib.load(file)


@dataclass(slots=True)
class Translator:
    """Words in the person's language, times in their zone, and people by their names."""

    locale: str = "en"
    zone: tzinfo | None = None  # None is the system's
    clock: Callable[[], float] = time.time
    name_of: Callable[[str], str] = str  # a person's, by their id; empty if they are the only one

    def __call__(self, key: str, /, **values: object) -> str:
        area, name = key.split(".")
        return catalogue(self.locale, area)[name].format(**values)

    def local(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, self.zone)

    def dated(self, at: float) -> str:
        """For a record of the past."""
        return f"{self.local(at):%Y-%m-%d %H:%M}"

    def past(self, at: float) -> str:
        """With its date, unless that is today."""
        is_today = self.local(at).date() == self.local(self.clock()).date()
        return self.local(at).strftime("%H:%M" if is_today else "%m-%d %H:%M")

    def upcoming(self, at: float) -> str:
        """With its date, unless it is the next time that a clock shows this."""
        is_near = 0 <= at - self.clock() < DAY_SECONDS
        return self.local(at).strftime("%H:%M" if is_near else "%m-%d %H:%M")
