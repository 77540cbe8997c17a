"""Sees that whoever asked hears back: with the result, or with why there is none."""

from dataclasses import dataclass, replace
from enum import StrEnum

from adapters.events import Outcome
from adapters.redaction.redactor import Redactor
from agend.features.cooperation.agent_message import SUBJECT_CHARS, AgentMessage, MessageKind
from agend.features.cooperation.delegations import Delegation, DelegationState, DelegationStore
from agend.features.cooperation.relay import MessageRelay
from agend.fleet.agents import Agents
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged, TurnFinished, TurnInterrupted, WorkDiscarded
from agend.fleet.inbox import Inbox, Stage
from agend.fleet.outcome import Addition, Outcomes
from agend.fleet.work import Work
from agend.locales import Translator
from agend.sentences import plain
from agend.services.hops import HopContext, hops_of
from agend.wording import clip


class NoResult(StrEnum):
    FAILED = "failed"
    CANCELLED = "cancelled"
    CUT_OFF = "cut_off"
    DISCARDED = "discarded"
    REMOVED = "removed"


_MAY_RESUME = "Part of the work may be done. If the person resumes it, the result will follow."
_NOTES = {
    NoResult.FAILED: f"Its turn failed. {_MAY_RESUME}",
    NoResult.CANCELLED: "The person cancelled its turn. Do not ask again unless they say so.",
    NoResult.CUT_OFF: f"A restart cut its turn off. {_MAY_RESUME}",
    NoResult.DISCARDED: "The person discarded the request. Do not ask again unless they say so.",
    NoResult.REMOVED: "It was removed from the fleet.",
}
_UNREPORTED = "It did not call report_result, so this is the last message of its turn."
_SILENT = "It finished without saying anything."
_STILL_BUSY = " It left work running in the background."


@dataclass(eq=False, repr=False)
class DelegationResults:
    text: Translator
    redact: Redactor
    agents: Agents
    delegations: DelegationStore
    relay: MessageRelay

    def install(self, bus: Bus, outcomes: Outcomes) -> None:
        outcomes.add("delegation", self._is_final_answer)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(TurnInterrupted, lambda e: self.stall(hops_of(e.turn.work), NoResult.CUT_OFF))
        bus.subscribe(WorkDiscarded, lambda e: self.stall(hops_of(e.work), NoResult.DISCARDED))
        bus.subscribe(AgentsChanged, self._give_up_on_the_removed)

    def answer(self, asked: Delegation, context: HopContext, result: str, note: str = "") -> None:
        """Never held back by the hop budget: each result has had a request that was not."""
        self.delegations.move(asked, DelegationState.ANSWERED)
        subject = clip(plain(self.redact(result)), SUBJECT_CHARS) or asked.subject
        reply = self._reply(asked, context, result)
        self.relay.deliver(replace(reply, subject=subject, note=note), owed=True)

    def stall(self, context: HopContext, why: NoResult, detail: str = "") -> None:
        """Tell the sender of the context's delegation, unless it has heard something already."""
        asked = self.delegations.get(context.delegation)
        if asked and asked.state is DelegationState.OPEN:
            self.delegations.move(asked, DelegationState.STALLED)
            subject = f"{self.text(f'cooperation.{why}')} · {asked.subject}"
            reply = replace(self._reply(asked, context, detail), kind=MessageKind.NO_RESULT)
            self.relay.deliver(replace(reply, subject=subject, note=_NOTES[why]), owed=True)

    def _reply(self, asked: Delegation, context: HopContext, body: str) -> AgentMessage:
        """The sender's next turn goes on with whatever it was working on when it asked."""
        onward = replace(context, hops=context.hops + 1, delegation=asked.parent, returning=True)
        kind, body = MessageKind.REPORT, self.redact.certain(body)
        return AgentMessage(
            asked.target, asked.sender, kind, body, "", onward, asked.correlation_id
        )

    def _is_final_answer(self, finished: TurnFinished) -> Addition | None:
        """The person who began the work is notified when their agent has read the last result."""
        agent, context = finished.agent, hops_of(finished.turn.work)
        if not (context.watched and context.returning) or context.delegation:
            return None
        unread = (one for one in map(hops_of, agent.inbox.at(Stage.QUEUED)) if one.returning)
        owed = (one for one in self.delegations.open() if one.sender == agent.name)
        return Addition(awaited=not any(one.watched for more in (unread, owed) for one in more))

    def _finished(self, finished: TurnFinished) -> None:
        agent, ended, context = finished.agent, finished.ended, hops_of(finished.turn.work)
        asked = self.delegations.get(context.delegation)
        if asked is None or asked.answered or finished.retried:
            return
        if any(hops_of(work).returning for work in _work_on(asked, agent.inbox, Stage.QUEUED)):
            return  # it has yet to read the result of a part that it passed on
        said = (finished.raw_answer or ended.answer).strip()
        if ended.failure:
            detail = clip(self.redact(ended.failure.detail), SUBJECT_CHARS)
            self.stall(context, NoResult.FAILED, f"{ended.failure.cause}: {detail}\n{said}".strip())
        elif ended.outcome is Outcome.CANCELLED:
            self.stall(context, NoResult.CANCELLED, said)
        elif not self._awaits_others(asked, agent.inbox):
            note = _UNREPORTED if said else _SILENT
            note += _STILL_BUSY if agent.has_background_work else ""
            self.answer(asked, context, said, note)

    def _awaits_others(self, asked: Delegation, inbox: Inbox) -> bool:
        """Having passed part of the work on, an agent's "I have asked" is not yet the result."""
        has_asked = any(other.parent == asked.id for other in self.delegations.open())
        return has_asked or bool(_work_on(asked, inbox, Stage.HELD))

    def _give_up_on_the_removed(self, _: AgentsChanged) -> None:
        """The request leaves the queue too, or it would be offered if the agent ever came back."""
        for asked in self.delegations.open():
            if asked.target not in self.agents:
                inbox = Inbox(self.delegations.db, asked.target, self.redact)
                for work in _work_on(asked, inbox, *Stage):
                    inbox.remove(work)
                self.stall(HopContext(delegation=asked.id, watched=asked.watched), NoResult.REMOVED)


def _work_on(asked: Delegation, inbox: Inbox, *stages: Stage) -> list[Work]:
    works = (work for stage in stages for work in inbox.at(stage))
    return [work for work in works if hops_of(work).delegation == asked.id]
