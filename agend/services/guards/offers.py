"""Offers to enforce a rule's guard: what it would have stopped, and the button that turns it on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from uuid import uuid4

from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.commands import Commands, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.chat import Chat
from agend.services.guards.views import effect, kind_of, unenforced
from agend.services.knowledge.scopes import readers_of
from agend.stored import Model
from memory.guards.errors import GuardDeclined
from memory.guards.guard import Guard
from memory.guards.replay import Replay, replay
from memory.journal import Journal, JournalEntry, shorten
from memory.rules.policy import Rules
from memory.rules.store import Rule, RuleStatus
from memory.scopes import ScopeKey
from memory.text import one_line

MOST_EXAMPLES = 10
EXAMPLE_CHARS = 200


class ShownGuard(Model):
    """A rule's guard as the person saw it. A button acts on that, or not at all."""

    rule: str
    guard: Guard
    scope_key: ScopeKey

    @classmethod
    def of(cls, rule: Rule) -> Self:
        assert rule.guard
        return cls(rule=rule.id, guard=rule.guard, scope_key=rule.scope_key)

    def rule_in(self, rules: Rules) -> Rule:
        rule = rules.store.get(self.rule)
        if not rule or rule.status is not RuleStatus.ACTIVE:
            raise GuardDeclined("rule_gone")
        if (rule.guard, rule.scope_key) != (self.guard, self.scope_key):
            raise GuardDeclined("changed")
        return rule


class EnforceGuard(Action, kind="guards.enforce"):
    shown: ShownGuard
    line: str  # the offer, which the result takes the place of


class ShowExamples(Action, kind="guards.examples"):
    title: str
    examples: list[str]


@dataclass(frozen=True, slots=True)
class Offer:
    line: str  # for the text of the message that carries the buttons
    buttons: list[Button]  # Enforce comes first
    examples: list[JournalEntry]


@dataclass(eq=False, repr=False)
class GuardOffers:
    chat: Chat
    text: Translator
    journal: Journal
    rules: Rules

    def install(self, commands: Commands) -> None:
        commands.on_press(EnforceGuard, self._enforce)
        commands.on_press(ShowExamples, _show_examples)

    def offer(self, rule: Rule, agents: Agents) -> Offer | None:
        """Its examples come only from the work of `agents`."""
        return self.offer_for(rule, readers_of(agents, rule.scope_key))

    def offer_for(self, rule: Rule, readers: Iterable[Agent]) -> Offer | None:
        guard, text = rule.guard, self.text
        if not guard or rule.enforced or rule.status is not RuleStatus.ACTIVE:
            return None
        found = self._replay(guard, readers)
        history, examples = self._describe(guard, found)
        line = text("guards.offer", effect=effect(guard, text), history=history).strip()
        action = EnforceGuard(shown=ShownGuard.of(rule), line=line)
        enforce = Button(text("guards.enforce"), action, Spends.BUTTON)
        return Offer(line, [enforce, *examples], found.stopped[:MOST_EXAMPLES])

    def preview(self, guard: Guard, agents: Sequence[Agent]) -> tuple[str, list[Button]]:
        """The replay in a sentence, and a button for its examples. Either may be empty."""
        return self._describe(guard, self._replay(guard, agents))

    def _replay(self, guard: Guard, agents: Iterable[Agent]) -> Replay:
        directories = {agent.name: agent.configured.working_directory for agent in agents}
        return Replay() if guard.finish else replay(guard, self.journal, directories)

    def _describe(self, guard: Guard, found: Replay) -> tuple[str, list[Button]]:
        text = self.text
        if not found.total:
            return "", []
        noun = text(f"guards.{'one' if found.total == 1 else 'many'}_{kind_of(guard)}")
        history = text(
            "guards.replay_unless" if guard.unless else f"guards.replay_{guard.action}",
            count=len(found.stopped),
            total=found.total,
            noun=noun,
        )
        examples = [
            f"{text.dated(entry.at)} · {entry.agent}\n{example(guard, entry)}"
            for entry in found.stopped[:MOST_EXAMPLES]
        ]
        show = ShowExamples(title=history, examples=examples)
        return history, [Button(text("guards.examples"), show, Spends.NOTHING)] if examples else []

    def _enforce(self, press: Press, action: EnforceGuard) -> str:
        text, rule, guard = self.text, action.shown.rule_in(self.rules), action.shown.guard
        if not rule.enforced:
            self.rules.enforce(rule, guard)
        done = text("guards.enforced", effect=effect(guard, text))
        warnings = unenforced(readers_of(press.agents, rule.scope_key), text)
        lines = "\n".join([press.signed(done), *warnings])
        if press.message and not self.chat.reword(press.message, action.line, lines):
            press.reply(lines)
        for notice in self.chat.buttons.messages(_notice_prefix(rule)):
            if notice != press.message:
                self.chat.settle(notice, press.signed(done))
        return done


def example(guard: Guard, entry: JournalEntry) -> str:
    return shorten(one_line(entry.text if guard.tool else entry.detail), EXAMPLE_CHARS)


def notice_key(rule: Rule) -> str:
    """For a new message about a rule, whose offer is retired when it is taken up elsewhere."""
    return _notice_prefix(rule) + uuid4().hex


def _notice_prefix(rule: Rule) -> str:
    return f"rule-notice/{rule.id}/"


def _show_examples(press: Press, action: ShowExamples) -> str:
    press.reply(action.title, code="\n\n".join(action.examples), key=f"{press.message}/examples")
    return ""
