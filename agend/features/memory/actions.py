"""The buttons of `/memory`. Each holds all that its tap needs, so a restart loses nothing."""

from agend.messaging.buttons import Action
from agend.services.knowledge.lists import ShowPage
from agend.stored import Model
from memory.scopes import ScopeKey


class ShowActiveRules(ShowPage, kind="memory.active"): ...


class ShowPendingRules(ShowPage, kind="memory.pending"): ...


class ListPage(Model):
    """Where Back leads."""

    pending: bool = False
    number: int = 1


class OpenRule(Action, kind="memory.open"):
    id: str
    back: ListPage
    history: bool = False


class RuleTap(Action, kind=""):
    """Counts only while the rule is as it was shown."""

    id: str
    version: str
    back: ListPage


class ForgetRule(RuleTap, kind="memory.forget_rule"): ...


class AskForWords(RuleTap, kind="memory.ask_for_words"): ...


class ChooseScope(RuleTap, kind="memory.choose_scope"):
    page: int = 1


class MoveRule(RuleTap, kind="memory.move_rule"):
    to: ScopeKey


class UndoAndShow(Action, kind="memory.undo_and_show"):
    changes: list[int]
    back: ListPage
    id: str = ""  # the rule to show afterwards, in place of the list
