"""Writes what an agent was told and did into the journal, and tells the observers."""

from dataclasses import dataclass, replace
from functools import partial

from adapters import events
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed
from agend.fleet.turn import Turn
from agend.fleet.work import Work
from memory.journal import EntryKind, Journal


@dataclass(eq=False, repr=False)
class Recorder:
    journal: Journal
    bus: Bus

    def record_prompt(self, agent: Agent, work: Work, *, counted: bool = True) -> None:
        append = partial(self.journal.append, agent.name, counted=counted)
        if relayed := work.text.replace(work.words, "", 1).strip():
            append(EntryKind.RELAYED, storable(relayed))
        if work.words:
            append(EntryKind.USER, storable(work.words), person=work.person if work.speaker else "")

    def record(self, agent: Agent, turn: Turn | None, event: events.Event) -> None:
        """Store a redacted event and publish it, unless it has been seen before."""
        if self.store(agent, turn, event):
            self.bus.publish(Observed(agent, turn, event))

    def store(self, agent: Agent, turn: Turn | None, event: events.Event) -> bool:
        """False for a tool call or result that the journal already has."""
        append = partial(self.journal.append, agent.name, counted=not turn or turn.counted)
        match event:
            case events.ToolStarted():
                return append(
                    EntryKind.TOOL_CALL,
                    f"{event.name}: {event.detail or ' '.join(event.paths) or event.subject}",
                    call_id=_unique(agent, event.call_id),
                    category=event.category,
                    subject=event.subject,
                )
            case events.ToolFinished():
                call_id = _unique(agent, event.call_id)
                return append(EntryKind.TOOL_RESULT, event.output, call_id=call_id, ok=event.ok)
            case events.AssistantText(text) | events.QuestionAsked(question=text):
                append(EntryKind.ASSISTANT, text)
            case events.SubagentFinished(description, result):
                append(EntryKind.SUBAGENT, result, subject=description)
            case events.PlanUpdated(steps):
                boxes = (f"- [{' x'[step.done]}] {step.text}" for step in steps)
                append(EntryKind.PLAN, "\n".join(boxes))
            case events.ContextUsed(fraction):
                agent.conversation = replace(agent.conversation, context_used=fraction)
            case events.Compacted():
                lost = replace(agent.conversation, briefing_lost=True, context_used=None)
                agent.conversation = lost
        return True


def storable(text: str) -> str:
    """JavaScript can cut a string inside an emoji, and SQLite refuses the half that is left."""
    return text.encode(errors="replace").decode()


def _unique(agent: Agent, call_id: str) -> str:
    """Some CLIs number their calls afresh in each conversation."""
    return f"{agent.conversation.session_id}/{call_id}"
