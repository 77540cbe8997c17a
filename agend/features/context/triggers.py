"""When a summary is due, and the compaction that follows it once the context is filling up."""

from dataclasses import dataclass

import structlog

from adapters.events import AssistantText, Compacted, ContextUsed, Outcome, SubagentFinished
from agend.errors import UserError
from agend.features.context.summaries import Summaries, Summarised
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.driver import TurnDriver
from agend.fleet.events import ConversationStarted, Observed, TurnFinished
from agend.fleet.jobs import Jobs
from agend.fleet.work import Job
from agend.locales import Translator
from agend.stored import Key
from memory.journal import Journal
from reflection.summariser import MESSAGES

log = structlog.get_logger()

# Unlike the conversation's figure, it outlasts a compaction.
_LAST_USE = Key[float]("context.last_use", 0)
_COMPACTION_DUE = Key[bool]("context.compaction_due", False)


class AutoCompact(Job, kind="auto_compact"): ...


@dataclass(eq=False, repr=False)
class SummaryTriggers:
    journal: Journal
    text: Translator
    driver: TurnDriver
    summaries: Summaries

    def install(self, bus: Bus, jobs: Jobs) -> None:
        bus.subscribe(Observed, self._observe)
        bus.subscribe(TurnFinished, self._after_turn)
        bus.subscribe(ConversationStarted, _start_over)
        bus.subscribe(Summarised, _queue_compaction)
        jobs.add(AutoCompact, self._compact)

    def _observe(self, seen: Observed) -> None:
        agent, settings = seen.agent, seen.agent.configured.context
        if not settings.enabled:
            return
        match seen.event:
            case AssistantText():
                self._count_messages(agent)
            case SubagentFinished() if settings.on_subagent:
                self.summaries.request(agent, "subagent")
            case ContextUsed(fraction):
                self._check_thresholds(agent, fraction)
            case Compacted():
                agent.store.delete(_COMPACTION_DUE)

    def _after_turn(self, finished: TurnFinished) -> None:
        agent = finished.agent
        if agent.configured.context.enabled:
            self._count_messages(agent)
            if agent.store.get(_COMPACTION_DUE):  # also picks up one that a hold put off
                self.summaries.request(agent, "compaction")

    def _count_messages(self, agent: Agent) -> None:
        since = self.summaries.covered(agent)
        count = sum(self.journal.count(agent.name, kind, since) for kind in MESSAGES)
        if 0 < agent.configured.context.every_messages <= count:
            self.summaries.request(agent, "messages")

    def _check_thresholds(self, agent: Agent, use: float) -> None:
        """Only a rise from below counts, so a compaction that frees too little is not repeated."""
        settings, before = agent.configured.context, agent.store.get(_LAST_USE)
        agent.store.set(_LAST_USE, use)
        if settings.compact_at and before < settings.compact_at <= use:
            used = f"{use:.0%}"
            log.warning("context is filling up; summary forced", agent=agent.name, used=used)
            agent.store.set(_COMPACTION_DUE, True)
            self.summaries.request(agent, "compact_at")
        elif settings.summarize_at and before < settings.summarize_at <= use:
            self.summaries.request(agent, "summarize_at")

    async def _compact(self, agent: Agent, *_: object) -> None:
        if agent.store.get(_COMPACTION_DUE) and not agent.holds:
            agent.store.delete(_COMPACTION_DUE)
            outcome = await self.driver.compact(agent)
            if outcome is Outcome.CANCELLED:
                raise UserError(self.text("turn.cancelled"))
            happened = outcome is Outcome.COMPLETED
            log.info("automatic compaction", agent=agent.name, happened=happened)


def _start_over(started: ConversationStarted) -> None:
    started.agent.store.delete(_LAST_USE)
    started.agent.store.delete(_COMPACTION_DUE)


def _queue_compaction(done: Summarised) -> None:
    """Only now, so that no turn waits for the summary's model."""
    if done.agent.store.get(_COMPACTION_DUE):
        done.agent.submit(AutoCompact().as_work())
