"""Takes the conversation back with the files, or else tells the model what became of them.

An undo goes on in a copy that ends before the turn. So the original is whole, and a redo only has
to return to it.
"""

from dataclasses import dataclass, replace

import structlog

from adapters.session import BackendError
from agend.fleet.agent import Agent
from agend.fleet.briefing import Brief, Briefing, BriefingState
from agend.fleet.bus import Bus
from agend.fleet.conversation import Conversation, Reason
from agend.fleet.events import TurnFinished
from agend.fleet.histories import Histories
from agend.fleet.sessions import SessionManager
from agend.fleet.work import Origin
from agend.services.changes.records import Change, Rewind
from agend.stored import Key

log = structlog.get_logger()

_NOTES = Key[dict[int, str]]("undo.notes", {})  # by change, until a model has heard them


@dataclass(eq=False, repr=False)
class Rewinding:
    histories: Histories
    sessions: SessionManager

    def install(self, bus: Bus, briefing: Briefing) -> None:
        briefing.add("undo", _brief)
        bus.subscribe(TurnFinished, _forget_heard_notes)

    async def is_possible(self, agent: Agent, rewind: Rewind | None, *, redo: bool) -> bool:
        """Only while nothing has been said since, as that would be lost too."""
        if rewind is None or agent.has_background_work or (redo and not rewind.forked):
            return False
        present, expected = agent.conversation, rewind.before if redo else rewind.after
        if (present.prompted_at, present.backend) != (expected.prompted_at, expected.backend):
            return False
        if redo:
            return (present.session_id, present.reason) == (expected.session_id, expected.reason)
        if rewind.before.session_id is None or rewind.forked:
            return True
        is_same = rewind.before.session_id == rewind.after.session_id  # or the CLI began anew
        return is_same and (await self.histories.of(agent.settings, present.backend)).can_fork

    async def prepare(self, agent: Agent, rewind: Rewind | None, *, redo: bool) -> Rewind | None:
        """With the conversation to move to, if there is one. Until `move`, nothing has changed."""
        if rewind is None or not await self.is_possible(agent, rewind, redo=redo):
            return None
        await self.sessions.leave(agent)
        if redo:
            return replace(rewind, before=agent.conversation)
        before, after = rewind.before, agent.conversation
        if before.session_id is None:
            before = Conversation(reason=Reason.REWOUND)
        elif not rewind.forked:
            try:
                source = replace(before, session_id=after.session_id)
                before = await self.histories.fork(agent, source, rewind.at)
            except BackendError as error:
                log.warning("cannot rewind", agent=agent.name, detail=error.failure.detail)
                return None
        return Rewind(rewind.at, before, after, forked=True)

    def move(self, agent: Agent, rewind: Rewind, *, redo: bool) -> None:
        agent.conversation = replace(agent.conversation, superseded=True)
        agent.conversation = rewind.after if redo else rewind.before

    def tell(self, agent: Agent, change: Change, note: str, *, redo: bool) -> None:
        notes = dict(agent.store.get(_NOTES))
        takes_back_unheard = notes.pop(change.id, None) and change.undone == redo
        agent.store.set(_NOTES, notes if takes_back_unheard else notes | {change.id: note})


def _brief(agent: Agent, _: BriefingState) -> Brief | None:
    notes = agent.store.get(_NOTES)
    return Brief("\n".join(notes.values()), "told") if notes else None


def _forget_heard_notes(finished: TurnFinished) -> None:
    is_briefed = finished.turn.origin not in (Origin.BACKEND, Origin.OUTSIDE, Origin.UPKEEP)
    if is_briefed and finished.completed and finished.agent.store.get(_NOTES):
        finished.agent.store.delete(_NOTES)
