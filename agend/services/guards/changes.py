"""The buttons that change a stored guard."""

from typing import Literal

from agend.fleet.agent import Agent
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.services.guards.listing import GuardEntry
from agend.services.guards.offers import ShownGuard
from agend.services.guards.views import exists_for_guard
from agend.services.knowledge.views import scope_name
from memory.scopes import EVERYONE

Change = Literal["enforce", "ask", "deny", "remove", "here", "everyone"]


class ChangeGuard(Action, kind="guards.change"):
    shown: ShownGuard
    change: Change
    page: int


def change_buttons(
    entry: GuardEntry, text: Translator, here: Agent | None = None, page: int = 1
) -> list[Button]:
    """None for a guard from fleet.yaml. They spend nothing, since a press redraws the card."""
    if not entry.rule:
        return []
    shown = ShownGuard.of(entry.rule)
    return [
        Button(label, ChangeGuard(shown=shown, change=change, page=page), Spends.NOTHING)
        for change, label in _choices(entry, text, here).items()
    ]


def _choices(entry: GuardEntry, text: Translator, here: Agent | None) -> dict[Change, str]:
    guard = entry.guard
    if not entry.enforced:
        return {"enforce": text("guards.enforce")}
    other: Change = "ask" if guard.action == "deny" else "deny"
    choices: dict[Change, str] = {} if guard.finish else {other: text(f"guards.make_{other}")}
    if not (entry.rule and exists_for_guard(entry.rule)):
        return choices | {"remove": text("guards.turn_off")}
    if entry.scope_key != EVERYONE:
        choices["everyone"] = scope_name(EVERYONE, text)
    elif here:
        choices["here"] = text("guards.only", agent=here.name)
    return choices | {"remove": text("guards.remove")}
