"""What /model and /effort show: the CLI's list as buttons, and the question about another name."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from adapters.registry import BACKENDS
from agend.fleet.overrides import Setting
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows
from agend.messaging.paging import in_groups, turn_to

DEFAULT = "default"
EFFORTS = ("low", "medium", "high", "xhigh", "max")  # those that fleet.yaml takes
PAGE_SIZE = 10
PAIRED_CHARS = 16  # the longest label of which a phone shows two in a row


class PickSetting(Action, kind="pick_setting"):
    backend: str
    setting: Setting
    value: str


class KeepSetting(Action, kind="keep_setting"):
    pass


class TurnSettingPage(Action, kind="turn_setting_page"):
    setting: Setting
    page: int


@dataclass(eq=False, repr=False)
class Menu:
    text: Translator
    backend: str
    setting: Setting
    current: str | None
    listed: Sequence[str]

    def page(self, number: int) -> tuple[str, Rows]:
        page = turn_to(number, in_groups([*self.listed, DEFAULT], PAGE_SIZE))
        arrows = page.arrows(self.text, lambda to: TurnSettingPage(setting=self.setting, page=to))
        title = page.title(in_force(self.text, self.setting, self.current))
        return f"{title}\n{self._hint}", [*self._rows(page.items), arrows]

    def question(self, name: str, *, may_insist: bool) -> tuple[str, Rows]:
        text, title = self.text, BACKENDS[self.backend].title
        words = text(f"models.unknown_{self.setting}", backend=title, name=name)
        near = [one for one in self.listed if name.lower() in one.lower()]
        near = near or difflib.get_close_matches(name, self.listed)
        offered = near if near and self.setting == "model" else self.listed
        insist = [Button(text("models.anyway"), self._pick(name))] if may_insist else []
        keep = Button(text("models.keep"), KeepSetting())
        lines = [words, in_force(text, self.setting, self.current) if may_insist else self._hint]
        return "\n".join(lines), [*self._rows(offered[:PAGE_SIZE]), [*insist, keep]]

    @property
    def _hint(self) -> str:
        usage = self.text(f"models.{self.setting}_usage", levels=", ".join(self.listed or EFFORTS))
        if self.listed:
            return usage
        return f"{self.text('models.none_listed', backend=BACKENDS[self.backend].title)} {usage}"

    def _rows(self, names: Sequence[str]) -> Rows:
        current = self.current or DEFAULT
        labels = (f"✓ {name}" if name == current else name for name in names)
        buttons = [
            Button(label, self._pick(name)) for label, name in zip(labels, names, strict=True)
        ]
        width = 2 if all(len(name) <= PAIRED_CHARS for name in names) else 1
        return in_groups(buttons, width)

    def _pick(self, value: str) -> PickSetting:
        return PickSetting(backend=self.backend, setting=self.setting, value=value)


def in_force(text: Translator, setting: Setting, value: str | None) -> str:
    return text(f"models.{setting}_is", value=value or text("models.cli_default"))
