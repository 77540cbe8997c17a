"""The one message that a review may cause. What merely waits for the person causes none."""

from dataclasses import dataclass

from agend.fleet.agent import Agent
from agend.locales import Translator
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.services.knowledge.actions import undo_button
from agend.services.knowledge.views import scope_name
from memory.rules.policy import Rules
from memory.rules.store import PendingReason, Rule, RuleStatus
from reflection.review.reviewer import ReviewResult


@dataclass(eq=False, repr=False)
class ReviewNotices:
    chat: Chat
    text: Translator
    rules: Rules

    def announce(self, agent: Agent, found: ReviewResult) -> None:
        text, level = self.text, agent.configured.reflection.notifications
        saved = [result for result in found.rules if result.rule.status is RuleStatus.ACTIVE]
        crowded = [result.rule for result in found.rules if result.rule.hold is PendingReason.FULL]
        if level == "off" or not (saved or crowded):
            return
        parts = []
        if saved:
            listed = text("reflection.separator").join(self._name(r.rule) for r in saved)
            parts.append(text("reflection.remembered", rules=listed))
        if crowded:
            scope = scope_name(crowded[0].scope_key, text)
            parts.append(text("reflection.crowded", scope_key=scope))
        lines = [" ".join(parts)]
        if level == "verbose":
            lines += [self._title(result.rule) for result in saved]
        self.chat.post(Message(agent.address, "\n".join(lines)), undo_button(text, saved))

    def _name(self, rule: Rule) -> str:
        """Only the reviewer judges that two rules contradict, so the person hears when one goes."""
        scope = self.text(f"memory.scope_{rule.scope_key.scope}")
        if older := self._replaced_by(rule):
            return self.text("reflection.rule_replacing", id=rule.id, scope=scope, older=older.id)
        return self.text("reflection.rule", id=rule.id, scope=scope)

    def _title(self, rule: Rule) -> str:
        if older := self._replaced_by(rule):
            return self.text("reflection.title_replacing", rule=rule.text, older=older.text)
        return f"• {rule.text}"

    def _replaced_by(self, rule: Rule) -> Rule | None:
        older = self.rules.store.get(rule.replaces)
        return older if older and older.status is RuleStatus.REPLACED else None
