"""The one message that a review may cause. What merely waits for the person causes none."""

from agend.features.memory import views
from agend.features.memory.commands import undo_button
from agend.features.memory.shared import knowledge_of
from agend.fleet.agent import Agent
from agend.fleet.channel import Message
from memory.rules.store import PendingReason, Rule, RuleStatus
from reflection.review.reviewer import ReviewResult


def announce(agent: Agent, findings: ReviewResult) -> None:
    text, level = agent.fleet.text, agent.configured.reflection.notifications
    saved = [result for result in findings.rules if result.rule.status is RuleStatus.ACTIVE]
    crowded = [result.rule for result in findings.rules if result.rule.hold is PendingReason.FULL]
    if level == "off" or not (saved or crowded):
        return
    parts = []
    if saved:
        listed = text("reflection.separator").join(_name(agent, r.rule) for r in saved)
        parts.append(text("reflection.remembered", rules=listed))
    if crowded:
        parts.append(
            text("reflection.crowded", scope_key=views.scope_name(crowded[0].scope_key, text))
        )
    lines = [" ".join(parts)]
    if level == "verbose":
        lines += [_title(agent, result.rule) for result in saved]
    agent.fleet.chat.post(Message(agent.place, "\n".join(lines)), undo_button(text, saved))


def _name(agent: Agent, rule: Rule) -> str:
    """Only the reviewer judges that two rules contradict, so the person hears when one goes."""
    text = agent.fleet.text
    scope = text(f"memory.scope_{rule.scope_key.scope}")
    if older := _replaced_by(agent, rule):
        return text("reflection.rule_replacing", id=rule.id, scope=scope, older=older.id)
    return text("reflection.rule", id=rule.id, scope=scope)


def _title(agent: Agent, rule: Rule) -> str:
    if older := _replaced_by(agent, rule):
        return agent.fleet.text("reflection.title_replacing", rule=rule.text, older=older.text)
    return f"• {rule.text}"


def _replaced_by(agent: Agent, rule: Rule) -> Rule | None:
    older = knowledge_of(agent.fleet).rules.store.get(rule.replaces)
    return older if older and older.status is RuleStatus.REPLACED else None
