"""`/reflection`."""

from collections.abc import Callable
from functools import partial

from agend.errors import UserError
from agend.features.reflection.overview import ReviewOverview
from agend.features.reflection.proposals import PendingProposals
from agend.features.reflection.scheduler import ReviewScheduler
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.messaging.buttons import Action
from agend.messaging.parsing import first_word
from agend.services.knowledge.actions import DecideProposal, ShowProposal
from agend.services.knowledge.lists import PAGE_CHARS, ShowPage, redrawing
from agend.services.knowledge.pending import PendingList
from memory.db import Database
from memory.proposals import WAITING


class ShowPendingProposals(ShowPage, kind="reflection.pending"): ...


class OpenProposal(Action, kind="reflection.open"):
    id: str
    page: int  # of the list, to go back to


class ReflectionCommands:
    def __init__(
        self,
        db: Database,
        pending: PendingProposals,
        overview: ReviewOverview,
        reviews: ReviewScheduler,
    ) -> None:
        self._pending, self._reviews = pending, reviews
        self._list = PendingList(
            ShowPendingProposals,
            lambda context: pending.entries(context.subject()),
            opener=lambda proposal_id, page: OpenProposal(id=proposal_id, page=page),
            db=db,
            decide=lambda _, typed_id, approve: pending.decide(typed_id, approve),
        )
        self._subcommands: dict[str, Callable[[Call, str], None]] = {
            "": lambda call, _: call.reply(overview.describe(call.subject(), pending)),
            "pending": self._list.show,
            "show": lambda call, args: self._show(call, args) if args else self._list.show(call),
            "approve": partial(self._list.decide_typed, approve=True),
            "reject": partial(self._list.decide_typed, approve=False),
            "run": self._review_now,
        }

    def install(self, commands: Commands) -> None:
        commands.add("reflection", self._run, "reflection.command", Group.LEARNING, "[pending|run]")
        commands.on_press(ShowPendingProposals, self._list.press)
        commands.on_press(OpenProposal, self._open)
        commands.on_press(ShowProposal, self._press_details)
        commands.on_press(DecideProposal, self._press_decide)

    def _run(self, call: Call) -> None:
        word, rest = first_word(call.args)
        if (subcommand := self._subcommands.get(word.lower())) is None:
            raise UserError(call.text("reflection.usage"))
        subcommand(call, rest)

    def _show(self, context: Context, typed_id: str) -> None:
        proposal = self._pending.find(typed_id)
        row = DecideProposal.buttons(context.text, proposal.id)
        context.reply(self._pending.details(proposal), [row] if proposal.state in WAITING else [])

    def _review_now(self, call: Call, name: str) -> None:
        self._reviews.request(call.subject(name), call.text)
        call.reply(call.text("reflection.running"))

    def _open(self, press: Press, action: OpenProposal) -> str:
        text = press.text
        if not (waiting := [p for p in self._pending.of(press.subject()) if p.id == action.id]):
            self._list.draw(press, action.page, press.message, text("memory.stale"))
        elif len(details := self._pending.details(waiting[0])) > PAGE_CHARS:
            self._show(press, action.id)  # it may take several messages, so the list stays
        else:
            yes, no = text("memory.approve"), text("memory.reject")
            back = redrawing(text("memory.back"), ShowPendingProposals(page=action.page))
            rows = [self._list.verdicts(yes, no, action.page, {action.id: ""}), [back]]
            press.reply(details, rows, key=press.message)
        return ""

    def _press_details(self, press: Press, action: ShowProposal) -> str:
        self._show(press, action.id)
        return ""

    def _press_decide(self, _: Press, action: DecideProposal) -> str:
        return self._pending.decide(action.id, action.approve).tapped
