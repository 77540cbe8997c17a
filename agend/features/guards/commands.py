"""`/guards`: a numbered list, and for each stored guard a card that takes the list's place."""

from collections.abc import Sequence
from dataclasses import dataclass

from agend.errors import UserError
from agend.features.guards.editor import GuardEditor
from agend.features.guards.typed import guard_from, pattern_from
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.paging import in_groups, turn_to
from agend.messaging.parsing import first_word
from agend.services.guards.changes import ChangeGuard, change_buttons
from agend.services.guards.in_force import GuardsInForce
from agend.services.guards.listing import GuardEntry, GuardListing, removal
from agend.services.guards.offers import GuardOffers
from agend.services.guards.views import unenforced
from agend.services.knowledge.access import may_change, scopes_seen
from agend.services.knowledge.actions import undo_button
from memory.guards.errors import GuardDeclined
from memory.rules.policy import RuleResult, Rules
from memory.rules.store import Rule, RuleStatus
from memory.scopes import EVERYONE, Scope, ScopeKey

PAGE_SIZE = 5  # the longest five fit one message, and their buttons one row


class ShowGuards(Action, kind="guards.page"):
    page: int


class ShowGuard(Action, kind="guards.card"):
    rule: str
    page: int  # to go back to


@dataclass(eq=False, repr=False)
class GuardCommands:
    rules: Rules
    in_force: GuardsInForce
    editor: GuardEditor
    offers: GuardOffers

    def install(self, commands: Commands) -> None:
        commands.add("guards", self._run, "guards.command", Group.LEARNING, "[add|remove]")
        commands.on_press(ShowGuards, self._turn_page)
        commands.on_press(ShowGuard, self._open)
        commands.on_press(ChangeGuard, self._change)

    def _run(self, call: Call) -> None:
        word, rest = first_word(call.args)
        match word.lower():
            case "" | "list":
                self._draw_list(call, 1)
            case "add":
                agent = call.agent_here.name if call.agent_here else ""
                added = self.editor.add(_widest_scope(call), guard_from(rest), agent)
                self._draw_card(call, added.rule, 1)
            case "remove" if rest:
                rule = self._listing(call).find(pattern_from(rest))
                _confirm_removal(call, self.editor.remove(rule))
            case _:
                raise GuardDeclined("usage")

    def _turn_page(self, press: Press, action: ShowGuards) -> str:
        self._draw_list(press, action.page, press.message)
        return ""

    def _open(self, press: Press, action: ShowGuard) -> str:
        rule = self.rules.store.get(action.rule)
        if not (rule and rule.guard and rule.status is RuleStatus.ACTIVE):
            self._draw_list(press, action.page, press.message)
            return press.text("guards.rule_gone")
        self._draw_card(press, rule, action.page, press.message)
        return ""

    def _change(self, press: Press, action: ChangeGuard) -> str:
        rule, guard = action.shown.rule_in(self.rules), action.shown.guard
        match action.change:
            case "enforce":
                result = self.editor.enforce(rule, guard)
            case "ask" | "deny":
                changed = guard.model_copy(update={"action": action.change})
                result = self.editor.enforce(rule, changed)
            case "here":
                result = self.rules.move(rule, ScopeKey(Scope.AGENT, press.agent.name))
            case "everyone":
                result = self.rules.move(rule, EVERYONE)
            case "remove":
                result = self.editor.remove(rule)
        if result.rule.status is RuleStatus.ACTIVE:
            self._draw_card(press, result.rule, action.page, press.message)
        else:
            _confirm_removal(press, result, press.message)
        return ""

    def _draw_list(self, context: Context, number: int, key: str | None = None) -> None:
        text, listing = context.text, self._listing(context)
        entries, warnings = listing.entries(), listing.warnings(text)
        if not entries:
            context.reply("\n\n".join([text("guards.empty"), *warnings]), key=key)
            return
        numbered = list(enumerate(entries, 1))
        pages = in_groups(numbered, PAGE_SIZE)
        page = turn_to(number, pages)
        title = text("guards.title", count=sum(entry.enforced for entry in entries))
        blocks = [f"{n}. " + "\n".join(entry.lines(text)) for n, entry in page.items]
        notes = [*_hints([entry for _, entry in page.items], text), *warnings]
        cards = [
            _button(str(n), ShowGuard(rule=entry.rule.id, page=page.number))
            for n, entry in page.items
            if entry.rule
        ]
        context.reply(
            "\n\n".join([page.title(title), *blocks, "\n".join(notes)]),
            [cards, page.arrows(text, lambda to: ShowGuards(page=to))],
            key=key,
        )

    def _draw_card(self, context: Context, rule: Rule, page: int, key: str | None = None) -> None:
        text, listing = context.text, self._listing(context)
        entry, readers = listing.entry(rule), listing.readers(rule)
        history, examples = self.offers.preview(entry.guard, readers)
        lines = [*entry.lines(text), *filter(None, [history]), *unenforced(readers, text)]
        changes = change_buttons(entry, text, context.subject(), page)
        back = _button(text("guards.back"), ShowGuards(page=page))
        context.reply("🛡 " + "\n".join(lines), [changes, [*examples, back]], key=key)

    def _listing(self, context: Context) -> GuardListing:
        agent, scopes = context.subject(), scopes_seen(context)
        return GuardListing(self.rules, self.in_force, context.agents, agent, scopes)


def _widest_scope(call: Call) -> ScopeKey:
    """That the person may bind."""
    if may_change(call.agents, call.person, EVERYONE):
        return EVERYONE
    if call.in_general and not call.person.in_private:
        raise UserError(call.text("people.guard_needs_topic"))
    return ScopeKey(Scope.AGENT, call.agent.name)


def _hints(entries: Sequence[GuardEntry], text: Translator) -> list[str]:
    hints = {"guards.hint_tap" if entry.rule else "guards.hint_file" for entry in entries}
    return [text(hint) for hint in sorted(hints, reverse=True)]


def _confirm_removal(context: Context, result: RuleResult, key: str | None = None) -> None:
    context.reply(removal(result.rule, context.text), undo_button(context.text, [result]), key=key)


def _button(label: str, action: Action) -> Button:
    return Button(label, action, Spends.NOTHING)  # redrawing replaces every button
