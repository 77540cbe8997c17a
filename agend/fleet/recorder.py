"""Writes what an agent was told and did into the journal, and tells the features."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from adapters import events
from agend.fleet.bus import Observed
from memory.journal import EntryKind

if TYPE_CHECKING:
    from agend.fleet.agent import Agent
    from agend.fleet.inbox import Work
    from agend.fleet.turn import Turn


def record_prompt(agent: Agent, work: Work, *, counted: bool = True) -> None:
    append = partial(agent.fleet.journal.append, agent.name, counted=counted)
    if relayed := work.text.replace(work.words, "", 1).strip():
        append(EntryKind.RELAYED, relayed)
    if work.words:
        append(EntryKind.USER, work.words)


def record(agent: Agent, turn: Turn | None, event: events.Event) -> None:
    """Journal a redacted event and publish it, unless it has been seen before."""
    if journal(agent, turn, event):
        agent.fleet.bus.publish(Observed(agent, turn, event))


def journal(agent: Agent, turn: Turn | None, event: events.Event) -> bool:
    """False for a tool call or result that the journal already has."""
    append = partial(agent.fleet.journal.append, agent.name, counted=not turn or turn.counted)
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
            append(
                EntryKind.PLAN, "\n".join(f"- [{' x'[step.done]}] {step.text}" for step in steps)
            )
        case events.ContextUsed(fraction):
            agent.conversations.update(context_used=fraction)
        case events.Compacted():
            agent.conversations.update(briefing_lost=True, context_used=None)
    return True


def _unique(agent: Agent, call_id: str) -> str:
    """Some CLIs number their calls afresh in each conversation."""
    return f"{agent.conversation.session_id}/{call_id}"
