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
from agend.services.knowledge.access import require_control, scopes_seen
from agend.services.knowledge.actions import DecideProposal, ShowProposal
from agend.services.knowledge.lists import PAGE_CHARS, ShowPage, redrawing
from agend.services.knowledge.pending import Decided, PendingList
from agend.services.knowledge.rules import decide
from agend.services.knowledge.skill_proposals import notice_key
from agend.services.knowledge.versions import is_pinned, unpinned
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
            lambda context: pending.seen_from(context).entries(context.subject()),
            opener=lambda proposal_id, page: OpenProposal(id=proposal_id, page=page),
            db=db,
            decide=self._decide,
        )
        self._subcommands: dict[str, Callable[[Call, str], None]] = {
            "": lambda call, _: call.reply(
                overview.describe(call.subject(), pending.seen_from(call))
            ),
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
        proposal = self._pending.seen_from(context).find(typed_id)
        row = DecideProposal.buttons(context.text, proposal.id)
        rows = [row] if proposal.state in WAITING else []
        context.reply(self._pending.details(proposal), rows, key=notice_key(proposal))

    def _review_now(self, call: Call, name: str) -> None:
        agent = call.subject(name)
        self._reviews.request([agent] if agent else call.agents.values(), call.text)
        call.reply(call.text("reflection.running"))

    def _open(self, press: Press, action: OpenProposal) -> str:
        text, pending = press.text, self._pending.seen_from(press)
        if not (waiting := [p for p in pending.of(press.subject()) if p.id == action.id]):
            self._list.draw(press, action.page, press.message, text("memory.stale"))
        elif len(details := self._pending.details(waiting[0])) > PAGE_CHARS:
            self._show(press, action.id)  # it may take several messages, so the list stays
        else:
            yes, no = text("memory.approve"), text("memory.reject")
            back = redrawing(text("memory.back"), ShowPendingProposals(page=action.page))
            shown = {action.id: pending.version(waiting[0])}
            rows = [self._list.verdicts(yes, no, action.page, shown), [back]]
            press.reply(details, rows, key=press.message)
        return ""

    def _press_details(self, press: Press, action: ShowProposal) -> str:
        self._show(press, action.id)
        return ""

    def _press_decide(self, press: Press, action: DecideProposal) -> str:
        return self._decide(press, action.id, action.approve).tapped

    def _decide(self, context: Context, typed_id: str, approve: bool) -> Decided:
        """A pinned id may be a rule's, so that all that waits can be decided with one command."""
        rules = self._pending.knowledge.rules
        if is_pinned(typed_id) and rules.store.get(unpinned(typed_id)):
            return decide(rules, scopes_seen(context), context.text, typed_id, approve)
        proposal = self._pending.seen_from(context).find(typed_id)
        if approve:
            require_control(context, proposal.scope_key)
        return self._pending.decide(proposal.id, approve)
