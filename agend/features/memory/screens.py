"""What the one message of `/memory` can show: a list, an opened rule, or where to move it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from agend.features.memory import views
from agend.features.memory.actions import (
    AskForWords,
    ChooseScope,
    ForgetRule,
    ListPage,
    MoveRule,
    OpenRule,
    ShowActiveRules,
    ShowPendingRules,
    UndoAndShow,
)
from agend.fleet.commands import Context
from agend.locales import Translator
from agend.messaging.buttons import Button
from agend.messaging.paging import turn_to
from agend.services.guards.offers import GuardOffers
from agend.services.knowledge.access import may_change, own_scope, scopes_seen
from agend.services.knowledge.lists import ListEntry, NumberedList, redrawing
from agend.services.knowledge.pending import Decided, PendingList
from agend.services.knowledge.rules import decide
from agend.services.knowledge.scopes import scopes_of
from agend.services.knowledge.versions import rule_version
from agend.services.knowledge.views import headings
from memory.db import Database
from memory.errors import Declined
from memory.provenance import Evidence
from memory.rules.policy import Rules
from memory.rules.store import LIVE, Rule, RuleAction, RuleStatus
from memory.scopes import EVERYONE, ScopeKey, Scopes

SCOPES_ON_A_PAGE = 8  # one to a row: a project's name can be a path


class RuleScreens:
    """`key` is that of the message to redraw, or None for a new one."""

    def __init__(self, db: Database, rules: Rules, offers: GuardOffers) -> None:
        self._rules, self._offers = rules, offers
        self.active = NumberedList(
            ShowActiveRules,
            partial(self._entries, rules.active),
            opener=lambda rule, page: OpenRule(id=rule, back=ListPage(number=page)),
            links=partial(_link, rules.pending, ShowPendingRules),
        )
        self.pending = PendingList(
            ShowPendingRules,
            partial(self._entries, rules.pending),
            opener=lambda rule, page: OpenRule(id=rule, back=_pending_page(page)),
            links=partial(_link, rules.active, ShowActiveRules),
            db=db,
            decide=self._decide,
            undo=lambda changes, page: UndoAndShow(changes=changes, back=_pending_page(page)),
        )

    def show_list(
        self,
        context: Context,
        key: str | None,
        page: ListPage,
        note: str,
        change: int | None = None,
    ) -> None:
        listing = self.pending if page.pending else self.active
        listing.draw(context, page.number, key, note, _undo(context.text, change, page))

    def show_rule(
        self,
        context: Context,
        key: str | None,
        opened: OpenRule,
        note: str = "",
        change: int | None = None,
    ) -> None:
        text, back, rule = context.text, opened.back, self._rules.store.get(opened.id)
        if rule is None:
            self.show_list(context, key, back, text("memory.stale"))
            return
        offer = self._offers.offer(rule, context.agents)
        is_from_here = context.agents.covers(rule.evidence.agent)  # another chat's talk is its own
        shown = rule if is_from_here else replace(rule, evidence=Evidence("…", at=rule.evidence.at))
        words = views.opened(shown, self._rules, text, offer.line if offer else "")
        if not is_from_here:
            last_row = _undo(text, change, back, rule.id)
        elif opened.history:
            words += f"\n\n{views.history(rule, self._rules, text)}"
            last_row = _undo(text, self._last_change(rule), back, rule.id)
        else:
            history = redrawing(
                text("memory.history"), OpenRule(id=rule.id, back=back, history=True)
            )
            last_row = [history, *_undo(text, change, back, rule.id)]
        listing = ShowPendingRules if back.pending else ShowActiveRules
        rows = [
            offer.buttons if offer else self._verdicts(text, rule, back),
            _changes(text, rule, back),
            [redrawing(text("memory.back"), listing(page=back.number)), *last_row],
        ]
        context.reply(words, rows, key=key, footer=note)

    def show_scopes(self, context: Context, key: str, rule: Rule, action: ChooseScope) -> None:
        text, tap = context.text, _tap(rule, action.back)
        names = headings(self._scope_keys(context, rule), text)
        choices = [
            [redrawing(name, MoveRule(**tap, to=scope_key))]
            for scope_key, name in names.items()
            if scope_key != rule.scope_key
        ]
        starts = range(0, len(choices) or 1, SCOPES_ON_A_PAGE)
        page = turn_to(action.page, [choices[n : n + SCOPES_ON_A_PAGE] for n in starts])
        rows = [
            *page.items,
            page.arrows(text, lambda to: ChooseScope(**tap, page=to)),
            [redrawing(text("memory.back"), OpenRule(id=rule.id, back=action.back))],
        ]
        question = page.title(text("memory.move_where"))
        context.reply(f"{views.title(rule, text)}\n\n{question}", rows, key=key)

    def _scope_keys(self, context: Context, rule: Rule) -> list[ScopeKey]:
        """The likeliest first: this topic's agent's, or in General those of the rule's own."""
        agents, person = context.agents, context.person
        nearest = context.subject() or agents.get(rule.evidence.agent)
        every = {key for agent in agents.values() for key in scopes_of(agent).keys}
        first = [own_scope(person), *(scopes_of(nearest).keys if nearest else [EVERYONE])]
        ranked = dict.fromkeys([*first, *sorted(every, key=lambda key: key.rank)])
        return [key for key in ranked if may_change(agents, person, key)]

    def _verdicts(self, text: Translator, rule: Rule, back: ListPage) -> list[Button]:
        if rule.status is not RuleStatus.PENDING:
            return []
        yes, no = text("memory.approve"), text("memory.reject")
        page = back.number if back.pending else 1
        return self.pending.verdicts(yes, no, page, {rule.id: rule_version(rule)})

    def _last_change(self, rule: Rule) -> int | None:
        """Not an import, which would take all its other rules with it."""
        with suppress(Declined):
            change = self._rules.last_change(rule=rule)
            actions = {step.change: step.action for step in self._rules.store.history(rule)}
            return None if actions[change] is RuleAction.IMPORTED else change
        return None

    def _entries(
        self, select: Callable[[Scopes | None], list[Rule]], context: Context
    ) -> list[ListEntry]:
        return views.entries(_listed(select, context), self._rules, context.text)

    def _decide(self, context: Context, typed_id: str, approve: bool) -> Decided:
        scopes = scopes_seen(context)
        return decide(self._rules, scopes, context.text, typed_id, approve)


def _pending_page(number: int) -> ListPage:
    return ListPage(pending=True, number=number)


def _listed(select: Callable[[Scopes | None], Sequence[Rule]], context: Context) -> list[Rule]:
    """Not what waits from another chat's conversation."""
    found = select(scopes_seen(context))
    return [rule for rule in found if not rule.hold or context.agents.covers(rule.evidence.agent)]


def _link(
    select: Callable[[Scopes | None], Sequence[Rule]],
    listing: type[ShowActiveRules | ShowPendingRules],
    context: Context,
) -> list[Button]:
    count = len(_listed(select, context))
    label = context.text(f"{listing.kind}_link", count=count)
    return [redrawing(label, listing(page=1))] if count else []


def _changes(text: Translator, rule: Rule, back: ListPage) -> list[Button]:
    tap = _tap(rule, back)
    row = [
        redrawing(text("memory.edit"), AskForWords(**tap)),
        redrawing(text("memory.move"), ChooseScope(**tap)),
    ]
    if rule.status is RuleStatus.ACTIVE:
        row.append(redrawing(text("memory.forget_button"), ForgetRule(**tap)))
    return row if rule.status in LIVE else []


def _undo(text: Translator, change: int | None, back: ListPage, rule_id: str = "") -> list[Button]:
    if not change:
        return []
    return [redrawing(text("memory.undo"), UndoAndShow(changes=[change], back=back, id=rule_id))]


def _tap(rule: Rule, back: ListPage) -> dict[str, Any]:
    """The fields of a `RuleTap`."""
    return {"id": rule.id, "version": rule_version(rule), "back": back}
