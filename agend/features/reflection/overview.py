"""How near each review is, and how the last one went."""

from dataclasses import dataclass

from agend.features.reflection.proposals import PendingProposals
from agend.fleet.agent import Agent
from agend.locales import Translator
from agend.services.knowledge.views import last_review
from memory.journal import Journal
from reflection.cadence import ReviewKind, count
from reflection.review.reviewer import Reviewer


@dataclass(eq=False, repr=False)
class ReviewOverview:
    journal: Journal
    reviewer: Reviewer

    def describe(self, agent: Agent | None, pending: PendingProposals) -> str:
        """Of the whole fleet, only the agents that have something to show."""
        text = pending.text
        have_worked = (one for one in pending.agents.values() if self.journal.last_id(one.name))
        shown = [agent] if agent else have_worked
        blocks = [*(self._counters(one, text) for one in shown), pending.status(agent)]
        return "\n\n".join(filter(None, blocks)) or text("reflection.nothing_yet")

    def _counters(self, agent: Agent, text: Translator) -> str:
        settings = agent.configured.reflection
        if not settings.enabled:
            return f"{agent.name}\n{text('reflection.off')}"
        counts, lines = count(self.journal, agent.name), [agent.name]
        intervals = (settings.memory_interval, settings.skill_tool_interval)
        for kind, interval in zip(ReviewKind, intervals, strict=True):
            counter = text(f"reflection.counter_{kind}", count=counts.of(kind), interval=interval)
            lines.append(f"{counter} · {last_review(self.reviewer.last(agent.name, kind), text)}")
        return "\n".join(lines)
