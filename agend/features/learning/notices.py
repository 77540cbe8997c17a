"""What the person is told of a rule that was saved, or asked about one that was not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.commands import Commands, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.guards.offers import GuardOffers, notice_key
from agend.services.knowledge.actions import undo_button
from agend.services.knowledge.views import scope_name
from agend.stored import Key, Model, Store
from memory.rules.policy import RuleResult, Rules, RulesChanged
from memory.rules.store import ASKED, PendingReason, Rule, RuleStatus

MOST_CARDS = 3  # at once. Any more wait in /memory


class AnswerCard(Action, kind="learning.answer"):
    rule: str
    save: bool


class OpenCard(Model):
    rule: str
    words: str


OPEN_CARDS = Key[dict[str, OpenCard]]("learning.open_cards", {})  # by the message's key


@dataclass(eq=False, repr=False)
class RuleNotices:
    store: Store
    chat: Chat
    text: Translator
    agents: Agents
    rules: Rules
    guard_offers: GuardOffers

    def install(self, commands: Commands, bus: Bus) -> None:
        commands.on_press(AnswerCard, self._answer)
        bus.subscribe(RulesChanged, self._update_cards)

    def announce(self, agent: Agent, results: Sequence[RuleResult]) -> None:
        level = agent.configured.reflection.notifications
        if level == "off":
            return
        seen = self.agents.within({agent.configured.channel_id})
        saved = [result for result in results if result.rule.hold in (None, PendingReason.FULL)]
        # A rule with a guard has a message to itself, so that Enforce can mean only one thing.
        guarded = [[result] for result in saved if result.rule.guard]
        for group in filter(None, [[r for r in saved if not r.rule.guard], *guarded]):
            words, buttons = self._notice(group, seen, with_quotes=level == "verbose")
            self.chat.post(Message(agent.address, words, key=notice_key(group[0].rule)), buttons)
        for rule in [r.rule for r in results if r.rule.hold in ASKED][:MOST_CARDS]:
            self._ask(agent, rule)

    def _ask(self, agent: Agent, rule: Rule) -> None:
        answers = {self.text("learning.yes"): True, self.text("learning.no"): False}
        row = [
            Button(label, AnswerCard(rule=rule.id, save=save), Spends.NOTHING)
            for label, save in answers.items()
        ]
        key, card = notice_key(rule), OpenCard(rule=rule.id, words=self._card(rule))
        self.chat.post(Message(agent.address, card.words, key=key), [row])
        self.store.set(OPEN_CARDS, self.store.get(OPEN_CARDS) | {key: card})

    def _update_cards(self, _: RulesChanged) -> None:
        """A rule can be decided or changed elsewhere, and Yes must mean what its card says."""
        before, still_open = self.store.get(OPEN_CARDS), {}
        for key, card in before.items():
            rule = self.rules.store.get(card.rule)
            words = self._card(rule) if rule and rule.hold in ASKED else ""
            if words and (words == card.words or self.chat.reword(key, card.words, words)):
                still_open[key] = OpenCard(rule=card.rule, words=words)
            else:
                self.chat.settle(key, self._outcome(rule))
        if still_open != before:
            self.store.set(OPEN_CARDS, still_open)

    def _outcome(self, rule: Rule | None) -> str:
        keys = {RuleStatus.ACTIVE: "learning.was_saved", RuleStatus.REJECTED: "learning.not_saved"}
        return self.text(keys[rule.status] if rule and rule.status in keys else "learning.settled")

    def _notice(
        self, results: Sequence[RuleResult], agents: Agents, with_quotes: bool = False
    ) -> tuple[str, Rows]:
        text, lines, rows = self.text, [], [*undo_button(self.text, results)]
        for rule in (result.rule for result in results):
            key = "learning.crowded" if rule.hold else "learning.saved"
            lines.append(text(key, who=scope_name(rule.scope_key, text), rule=rule.text))
            if older := self.rules.store.get(rule.replaces):
                gone = older.status is RuleStatus.REPLACED
                lines.append(
                    text(f"learning.{'replaced' if gone else 'outranks'}", rule=older.text)
                )
            if with_quotes:
                name, quote = text.name_of(rule.evidence.person), rule.evidence.quote
                lines.append(
                    text("people.said" if name else "learning.quote", name=name, quote=quote)
                )
            if offer := self.guard_offers.offer(rule, agents):
                lines.append(offer.line)
                rows = [[*offer.buttons, *(button for row in rows for button in row)]]
        return "\n".join(lines), rows

    def _card(self, rule: Rule) -> str:
        text, name = self.text, self.text.name_of(rule.evidence.person)
        lines = [text("learning.card", who=scope_name(rule.scope_key, text), rule=rule.text)]
        if older := self.rules.store.get(rule.replaces):
            key = f"learning.would_{'end_guard' if rule.ends_guard_of(older) else 'replace'}"
            lines.append(text(key, rule=older.text))
        return "\n".join([*lines, text(f"learning.why_{rule.hold}", name=name)])

    def _answer(self, press: Press, action: AnswerCard) -> str:
        """The card becomes the notice that a saved rule gets."""
        others = {k: card for k, card in self.store.get(OPEN_CARDS).items() if k != press.message}
        self.store.set(OPEN_CARDS, others)
        rule = self.rules.store.get(action.rule)
        if rule and rule.hold and action.save:
            seen = press.agents.within({press.person.channel_id})
            words, buttons = self._notice([self.rules.approve(rule)], seen)
            footer = press.signed(self.text("learning.was_saved")) if press.person.name else ""
            notice = Message(press.address.on(""), words, Priority.REPLY, key=press.message)
            self.chat.post(replace(notice, footer=footer), buttons)
            return ""
        outcome = self._outcome(self.rules.reject(rule).rule if rule and rule.hold else rule)
        self.chat.settle(press.message, press.signed(outcome))
        return outcome
