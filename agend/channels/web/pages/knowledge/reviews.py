"""How near each agent's reviews are, and how the last ones went."""

from dataclasses import dataclass

from agend.channels.web.pages.knowledge.choices import Choices, one_page
from agend.channels.web.pages.page import Part
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.services.knowledge.views import last_review
from memory.journal import Journal
from reflection.cadence import ReviewKind, count
from reflection.review.reviewer import Reviewer

PAGE_SIZE = 60


@dataclass(frozen=True, slots=True)
class Counter:
    kind: ReviewKind
    count: int
    interval: int
    last: str
    is_failing: bool


@dataclass(eq=False, repr=False)
class ReviewList:
    text: Translator
    agents: Agents
    journal: Journal
    reviewer: Reviewer

    def parts(self, choices: Choices) -> list[Part]:
        """In the fleet's order, so that a row stays put as it counts. Failing ones come first."""
        rows = [
            (name, self._counters(agent))
            for name, agent in self.agents.items()
            if choices.agent in ("", name) and choices.matches(name)
        ]
        rows.sort(key=lambda row: not any(counter.is_failing for counter in row[1]))
        shown, below = one_page(rows, PAGE_SIZE, choices)
        return [Part(f"reviews-{row[0]}", "counters", row) for row in shown] + below

    def _counters(self, agent: Agent) -> list[Counter]:
        """None where reflection is off."""
        if not (settings := agent.configured.reflection).enabled:
            return []
        counts, counters = count(self.journal, agent.name), []
        intervals = (settings.memory_interval, settings.skill_tool_interval)
        for kind, interval in zip(ReviewKind, intervals, strict=True):
            last = self.reviewer.last(agent.name, kind)
            words, is_failing = last_review(last, self.text), bool(last and last.failures)
            counters.append(Counter(kind, counts.of(kind), interval, words, is_failing))
        return counters
