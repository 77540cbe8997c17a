"""Everything the bot says. `text("turn.cancelled")` is `cancelled` in `<locale>/turn.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LOCALES = ("en", "zh-TW")


@cache
def catalogue(locale: str, area: str) -> dict[str, str]:
    with (Path(__file__).parent / locale / f"{area}.toml").open("rb") as file:
        return tomllib.load(file)


@dataclass(slots=True)
class Translator:
    locale: str = "en"

    def __call__(self, key: str, /, **values: object) -> str:
        area, name = key.split(".")
        return catalogue(self.locale, area)[name].format(**values)
