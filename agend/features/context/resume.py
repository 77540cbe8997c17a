"""Gives the summary to a conversation that lacks it: a new one, or one just compacted."""

from datetime import datetime
from enum import StrEnum

from agend.features.context.summaries import file_of, material_for
from agend.fleet.agent import Agent
from agend.fleet.bus import ConversationStarted, TurnFinished, TurnInterrupted
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Brief, Told
from memory.journal import shorten
from reflection.gatekeeper.history import HistoryTurn, write_history
from reflection.summariser import MESSAGES, as_turns, extract

LAST_MESSAGES = 6
MAX_MESSAGE_CHARS = 3_000

_SETTLED = "context.settled"  # the journal's end before the present turn's prompt

_SUMMARY = """\
<work_summary>
AgEnD keeps this summary of your work so far. It is background, not a new request. Its decisions
still stand; where two conflict, the later one wins.

{}
</work_summary>"""
_LAST_TURNS = "<last_messages>\n{}</last_messages>"


class Reason(StrEnum):
    """Why this feature began a conversation. The core has reasons of its own."""

    NEW = "new"
    HANDOVER = "handover"
    GATEKEEPER = "gatekeeper"


# The work was in full flow, so the last messages go along too.
_CUT_SHORT = (Reason.HANDOVER, Reason.GATEKEEPER, "resume_failed", "moved")


def install(fleet: Fleet) -> None:
    fleet.tables.briefers["summary"] = _brief
    fleet.bus.subscribe(ConversationStarted, _announce)
    fleet.bus.subscribe(TurnFinished, _settle)
    fleet.bus.subscribe(TurnInterrupted, _settle)


def resume_block(agent: Agent) -> tuple[str, str]:
    """The line that opens a new conversation in chat, and the summary under it."""
    summary = _summary(agent) if agent.settings.context.enabled else ""
    return agent.fleet.text("context.resume" if summary else "context.fresh"), summary


def last_messages(agent: Agent, count: int) -> str:
    after, through = file_of(agent).start - 1, agent.store.get(_SETTLED, 0)
    entries = agent.fleet.journal.read(agent.name, after, through, kinds=MESSAGES, newest=count)
    turns = [
        HistoryTurn(turn.role, shorten(turn.text, MAX_MESSAGE_CHARS)) for turn in as_turns(entries)
    ]
    return _LAST_TURNS.format(write_history(turns)) if turns else ""


def _summary(agent: Agent) -> str:
    """The file, and what has been said since: a failed resume gives no time to ask a model."""
    file = file_of(agent)
    material = material_for(agent, agent.store.get(_SETTLED, 0))
    # After a refusal, what was said since may be the very thing that the provider refused.
    if material.has_news and agent.conversation.reason != "rejected_input":
        return file.headings.render(extract(material), datetime.now()).strip()
    return file.text()


def _brief(agent: Agent, told: Told) -> Brief | None:
    settings, reason = agent.settings.context, agent.conversation.reason
    is_new = told.state is None
    if reason == Reason.GATEKEEPER and settings.mode == "gatekeeper":
        return None
    if not (is_new or told.lost):
        return None
    cut_short = reason in _CUT_SHORT
    wanted = settings.enabled and (is_new or cut_short or file_of(agent).text())
    summary = _summary(agent) if wanted else ""
    parts = [
        _SUMMARY.format(summary) if summary else "",
        last_messages(agent, LAST_MESSAGES) if cut_short else "",
    ]
    return Brief("\n\n".join(filter(None, parts)), "told")


def _announce(started: ConversationStarted) -> None:
    """`/new` has made its own announcement, and gatekeeper mode would make one every turn."""
    silent = started.reason in (Reason.NEW, Reason.GATEKEEPER)
    if started.agent.settings.context.enabled and not silent:
        started.turn.preface = "\n".join(resume_block(started.agent)).strip()


def _settle(ended: TurnFinished | TurnInterrupted) -> None:
    ended.agent.store.set(_SETTLED, ended.agent.fleet.journal.last_id(ended.agent.name))
