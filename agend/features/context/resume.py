"""Gives the summary to a conversation that lacks it: a new one, or one just compacted."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from agend.features.context.summaries import Summaries
from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.fleet.bus import Bus
from agend.fleet.conversation import Reason
from agend.fleet.events import ConversationStarted, TurnFinished, TurnInterrupted
from agend.fleet.outcome import Addition, Outcomes
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.stored import Key
from memory.db import Database
from memory.journal import Journal, shorten
from reflection.gatekeeper.history import HistoryTurn, write_history
from reflection.summariser import MESSAGES, as_turns, extract

LAST_MESSAGES = 6
MAX_MESSAGE_CHARS = 3_000

_SETTLED = Key[int]("context.settled", 0)  # the journal's end before the present turn's prompt
# The work was in full flow, so the last messages go along too.
_CUT_SHORT = (Reason.HANDOVER, Reason.GATEKEEPER, Reason.RESUME_FAILED, Reason.MOVED)
# What was said since the last summary is the very thing that was refused, or undone.
_TAKEN_BACK = (Reason.REJECTED_INPUT, Reason.REWOUND)

_SUMMARY = """\
<work_summary>
AgEnD keeps this summary of your work so far. It is background, not a new request. Its decisions
still stand; where two conflict, the later one wins.

{}
</work_summary>"""
_LAST_TURNS = "<last_messages>\n{}</last_messages>"


@dataclass(eq=False, repr=False)
class Resuming:
    db: Database
    journal: Journal
    text: Translator
    summaries: Summaries
    _unshown: dict[str, Addition] = field(default_factory=dict)  # each agent's resume block

    def install(self, bus: Bus, briefing: Briefing, outcomes: Outcomes) -> None:
        briefing.add("summary", self._brief)
        outcomes.add("resume", self._append_block)
        bus.subscribe(ConversationStarted, self._prepare_block)
        bus.subscribe(TurnFinished, self._drop_block)
        bus.subscribe(TurnFinished, self._settle)
        bus.subscribe(TurnInterrupted, self._settle)

    def block(self, agent: Agent) -> tuple[str, str]:
        """The line that announces a new conversation in chat, and the summary under it."""
        summary = self._summary(agent) if agent.configured.context.enabled else ""
        return self.text("context.resume" if summary else "context.fresh"), summary

    def last_messages(self, agent: Agent, count: int) -> str:
        span = self.summaries.file(agent).start - 1, agent.store.get(_SETTLED)
        turns = as_turns(self.journal.read(agent.name, *span, kinds=MESSAGES, newest=count))
        short = [HistoryTurn(turn.role, shorten(turn.text, MAX_MESSAGE_CHARS)) for turn in turns]
        return _LAST_TURNS.format(write_history(short)) if short else ""

    def _summary(self, agent: Agent) -> str:
        """The file, and what has been said since: a failed resume gives no time to ask a model."""
        file = self.summaries.file(agent)
        material = self.summaries.material(agent, agent.store.get(_SETTLED))
        if material.has_news and agent.conversation.reason not in _TAKEN_BACK:
            return file.headings.render(extract(material), datetime.now(self.text.zone)).strip()
        return file.text()

    def _brief(self, agent: Agent, told: BriefingState) -> Brief | None:
        settings, reason = agent.configured.context, agent.conversation.reason
        is_new, cut_short = told.state is None, reason in _CUT_SHORT
        is_gatekeepers = reason is Reason.GATEKEEPER and settings.mode == "gatekeeper"
        if is_gatekeepers or not (is_new or told.lost):
            return None
        if reason is Reason.CONTINUED and not told.lost:  # its own history says what it is about
            return Brief("", "told")
        wanted = settings.enabled and (is_new or cut_short or self.summaries.file(agent).text())
        summary = self._summary(agent) if wanted else ""
        parts = [
            _SUMMARY.format(summary) if summary else "",
            self.last_messages(agent, LAST_MESSAGES) if cut_short else "",
        ]
        return Brief("\n\n".join(filter(None, parts)), "told")

    def _prepare_block(self, started: ConversationStarted) -> None:
        """Now, so that the person is shown the summary that the model is given."""
        agent = started.agent
        # `/new` and `/undo` have said so, and gatekeeper mode would say it every turn.
        silent = started.reason in (Reason.NEW, Reason.REWOUND, Reason.GATEKEEPER)
        self._unshown.pop(agent.name, None)
        if agent.configured.context.enabled and not silent:
            self._unshown[agent.name] = Addition(appendix="\n".join(self.block(agent)).strip())

    def _append_block(self, finished: TurnFinished) -> Addition | None:
        """To the first answer. A cancellation or a failure is about something else."""
        return self._unshown.get(finished.agent.name) if finished.completed else None

    def _drop_block(self, finished: TurnFinished) -> None:
        if finished.completed and finished.turn.origin is not Origin.UPKEEP:
            self.db.after_commit(partial(self._unshown.pop, finished.agent.name, None))

    def _settle(self, ended: TurnFinished | TurnInterrupted) -> None:
        ended.agent.store.set(_SETTLED, self.journal.last_id(ended.agent.name))
