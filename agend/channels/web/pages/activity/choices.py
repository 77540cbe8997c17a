"""What the page's address asks for."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Self
from urllib.parse import urlencode

from agend.channels.web.pages.activity.measures import MEASURES
from agend.errors import UserError
from agend.locales import Translator
from agend.services.usage.meter import DAYS_KEPT

RANGES = ("7", "14", str(DAYS_KEPT))  # days


@dataclass(frozen=True, slots=True)
class Choices:
    measure: str = "tokens"
    days: str = "7"
    agent: str = ""  # only its use is charted
    whole: str = ""  # the one list that is not cut short

    @classmethod
    def read(cls, query: Mapping[str, str], text: Translator) -> Self:
        chosen = cls(**{key: query[key] for key in asdict(cls()) if query.get(key)})
        for key, known in (("measure", MEASURES), ("days", RANGES)):
            if getattr(chosen, key) not in known:
                raise UserError(text("activity.bad_choice", name=key, known=", ".join(known)))
        return chosen

    def link(self, **changes: str) -> str:
        usual, wanted = asdict(Choices()), asdict(replace(self, **changes))
        query = urlencode({key: value for key, value in wanted.items() if value != usual[key]})
        return f"activity?{query}" if query else "activity"
