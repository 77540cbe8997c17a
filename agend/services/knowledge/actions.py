"""Buttons that more than one feature offers or handles."""

from collections.abc import Sequence

from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows, Spends
from agend.messaging.people import Role
from memory.rules.policy import RuleResult


class UndoRules(Action, kind="memory.undo", role=Role.MEMBER):
    """For a member too, since the store lets them change nothing but their own rules."""

    changes: list[int]


class ShowProposal(Action, kind="reflection.details"):
    id: str


class DecideProposal(Action, kind="reflection.decide"):
    id: str
    approve: bool

    @classmethod
    def buttons(
        cls, text: Translator, proposal_id: str, yes: str = "memory.approve"
    ) -> list[Button]:
        labels = {True: text(yes), False: text("memory.reject")}
        return [Button(labels[one], cls(id=proposal_id, approve=one)) for one in labels]


class UndoRevision(Action, kind="skills.undo"):
    id: int


def undo_button(text: Translator, results: Sequence[RuleResult]) -> Rows:
    return undoing(text, [result.change for result in results])


def undoing(text: Translator, changes: Sequence[int | None]) -> Rows:
    made = list(filter(None, changes))
    return [[Button(text("memory.undo"), UndoRules(changes=made))]] if made else []


def details_button(text: Translator, proposal_id: str) -> Button:
    return Button(text("memory.details"), ShowProposal(id=proposal_id), Spends.NOTHING)
