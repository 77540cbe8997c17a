"""What the person is told of a rule that was saved, or asked about one that was not."""

from collections.abc import Sequence
from dataclasses import dataclass

from agend.fleet.agent import Agent
from agend.fleet.commands import Commands, Press
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.services.guards.offers import GuardOffers
from agend.services.knowledge.actions import undo_button
from agend.services.knowledge.views import scope_name
from memory.rules.policy import RuleResult, Rules
from memory.rules.store import ASKED, PendingReason, Rule, RuleStatus

MOST_CARDS = 3  # at once. Any more wait in /memory


class AnswerCard(Action, kind="learning.answer"):
    rule: str
    save: bool


@dataclass(eq=False, repr=False)
class RuleNotices:
    chat: Chat
    text: Translator
    rules: Rules
    guard_offers: GuardOffers

    def install(self, commands: Commands) -> None:
        commands.on_press(AnswerCard, self._answer)

    def announce(self, agent: Agent, results: Sequence[RuleResult]) -> None:
        level = agent.configured.reflection.notifications
        if level == "off":
            return
        saved = [result for result in results if result.rule.hold in (None, PendingReason.FULL)]
        # A rule with a guard has a message to itself, so that Enforce can mean only one thing.
        guarded = [[result] for result in saved if result.rule.guard]
        for group in filter(None, [[r for r in saved if not r.rule.guard], *guarded]):
            words, buttons = self._notice(group, with_quotes=level == "verbose")
            self.chat.post(Message(agent.address, words), buttons)
        for rule in [r.rule for r in results if r.rule.hold in ASKED][:MOST_CARDS]:
            answers = {self.text("learning.yes"): True, self.text("learning.no"): False}
            row = [
                Button(label, AnswerCard(rule=rule.id, save=save), Spends.NOTHING)
                for label, save in answers.items()
            ]
            self.chat.post(Message(agent.address, self._card(rule)), [row])

    def _notice(self, results: Sequence[RuleResult], with_quotes: bool = False) -> tuple[str, Rows]:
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
                lines.append(text("learning.quote", quote=rule.evidence.quote))
            if offer := self.guard_offers.offer(rule):
                lines.append(offer.line)
                rows = [[*offer.buttons, *(button for row in rows for button in row)]]
        return "\n".join(lines), rows

    def _card(self, rule: Rule) -> str:
        text = self.text
        lines = [text("learning.card", who=scope_name(rule.scope_key, text), rule=rule.text)]
        if older := self.rules.store.get(rule.replaces):
            ends_guard = older.enforced and not rule.is_exception_to(older)
            key = "learning.would_end_guard" if ends_guard else "learning.would_replace"
            lines.append(text(key, rule=older.text))
        return "\n".join([*lines, text(f"learning.why_{rule.hold}")])

    def _answer(self, press: Press, action: AnswerCard) -> str:
        """The card becomes the notice that a saved rule gets."""
        rule = self.rules.store.get(action.rule)
        if rule and rule.hold and action.save:
            press.reply(*self._notice([self.rules.approve(rule)]), key=press.message)
            return ""
        if rule and rule.hold:
            self.rules.reject(rule)
        outcome = self.text("learning.not_saved" if rule and rule.hold else "learning.settled")
        self.chat.settle(press.message, outcome)
        return outcome
