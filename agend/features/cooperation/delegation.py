"""Sees that whoever asked hears back: with the result, or with why there is none."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

from adapters.events import Outcome
from agend.features.cooperation.courier import deliver, subject_of
from agend.features.cooperation.errands import Errand, Errands, State
from agend.features.cooperation.letters import Kind, Letter
from agend.services.hops import Trail
from agend.fleet.agent import Agent
from agend.fleet.bus import FleetStarted, Reconfigured, TurnFinished, TurnInterrupted, WorkDiscarded
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Inbox, Stage, Work


class Setback(StrEnum):
    FAILED = "failed"
    CANCELLED = "cancelled"
    CUT_OFF = "cut_off"
    DISCARDED = "discarded"
    REMOVED = "removed"


_MAY_RESUME = "Part of the work may be done. If the person resumes it, the result will follow."
_NOTES = {
    Setback.FAILED: f"Its turn failed. {_MAY_RESUME}",
    Setback.CANCELLED: "The person cancelled its turn. Do not ask again unless they say so.",
    Setback.CUT_OFF: f"A restart cut its turn off. {_MAY_RESUME}",
    Setback.DISCARDED: "The person discarded the request. Do not ask again unless they say so.",
    Setback.REMOVED: "It was removed from the fleet.",
}
_UNREPORTED = "It did not call report_result, so this is the last message of its turn."
_SILENT = "It finished without saying anything."
_STILL_BUSY = "It left work running in the background."


def install(fleet: Fleet) -> None:
    fleet.bus.subscribe(TurnFinished, _finished)
    fleet.bus.subscribe(TurnFinished, _mark_final_answer)
    fleet.bus.subscribe(TurnInterrupted, lambda cut: _lost(cut.agent, cut.turn.work, cut_off=True))
    fleet.bus.subscribe(WorkDiscarded, lambda gone: _lost(gone.agent, gone.work, cut_off=False))
    for happening in (FleetStarted, Reconfigured):
        fleet.bus.subscribe(happening, lambda _: _give_up_on_the_removed(fleet))


def answer(fleet: Fleet, errand: Errand, trail: Trail, result: str, note: str = "") -> None:
    """Never held back by the hop budget: each result has had a request that was not."""
    Errands(fleet.db).move(errand, State.ANSWERED)
    subject = subject_of(fleet, result) or errand.subject
    letter = Letter(errand.target, errand.sender, Kind.REPORT, result, subject)
    _send_back(fleet, errand, trail, replace(letter, note=note))


def stall(fleet: Fleet, trail: Trail, setback: Setback, detail: str = "") -> None:
    """Tell the sender of the trail's errand, unless it has heard something already."""
    errands = Errands(fleet.db)
    errand = errands.get(trail.errand)
    if errand and errand.state is State.OPEN:
        errands.move(errand, State.STALLED)
        subject = f"{fleet.text(f'cooperation.{setback}')} · {errand.subject}"
        letter = Letter(errand.target, errand.sender, Kind.SETBACK, detail, subject)
        _send_back(fleet, errand, trail, replace(letter, note=_NOTES[setback]))


def _send_back(fleet: Fleet, errand: Errand, trail: Trail, letter: Letter) -> None:
    """The sender's next turn goes on with whatever errand it was working on when it asked."""
    onward = replace(trail, hops=trail.hops + 1, errand=errand.parent, returning=True)
    body = fleet.redact.certain(letter.body)
    letter = replace(letter, body=body, correlation_id=errand.correlation_id, trail=onward)
    deliver(fleet, [letter], insist=True)


def _mark_final_answer(finished: TurnFinished) -> None:
    """The person who began the work is notified when their agent has read the last result."""
    agent, trail = finished.agent, Trail.of(finished.turn.work)
    if trail.watched and trail.returning and trail.errand is None:
        unread = map(Trail.of, agent.inbox.at(Stage.QUEUED))
        owed = (one for one in Errands(agent.fleet.db).open() if one.sender == agent.name)
        more = any(one.watched for one in owed) or any(t.watched and t.returning for t in unread)
        finished.turn.awaited = not more


def _finished(finished: TurnFinished) -> None:
    agent, ended, trail = finished.agent, finished.ended, Trail.of(finished.turn.work)
    fleet, said = agent.fleet, (finished.turn.raw_answer or ended.answer).strip()
    errand = Errands(fleet.db).get(trail.errand)
    if errand is None or errand.state is State.ANSWERED:
        return
    if any(_work_on(errand, agent.inbox, Stage.QUEUED)):
        return  # a retry on another model, or a result that it has yet to read
    if ended.failure:
        reason = f"{ended.failure.cause}: {subject_of(fleet, ended.failure.detail)}"
        stall(fleet, trail, Setback.FAILED, f"{reason}\n{said}".strip())
    elif ended.outcome is Outcome.CANCELLED:
        stall(fleet, trail, Setback.CANCELLED, said)
    elif not _awaits_others(agent, errand):
        notes = [_UNREPORTED if said else _SILENT]
        notes += [_STILL_BUSY] if agent.link.has_background_work else []
        answer(fleet, errand, trail, said, " ".join(notes))


def _awaits_others(agent: Agent, errand: Errand) -> bool:
    """Having passed part of the work on, an agent's "I have asked" is not yet the result."""
    has_asked = any(other.parent == errand.id for other in Errands(agent.fleet.db).open())
    return has_asked or any(_work_on(errand, agent.inbox, Stage.HELD))


def _lost(agent: Agent, work: Work, *, cut_off: bool) -> None:
    stall(agent.fleet, Trail.of(work), Setback.CUT_OFF if cut_off else Setback.DISCARDED)


def _give_up_on_the_removed(fleet: Fleet) -> None:
    """The request leaves the queue too, or it would run if the agent ever came back."""
    for errand in Errands(fleet.db).open():
        if errand.target not in fleet.agents:
            inbox = Inbox(fleet.db, errand.target, fleet.redact)
            for work in _work_on(errand, inbox, *Stage):
                inbox.remove(work)
            stall(fleet, Trail(errand=errand.id, watched=errand.watched), Setback.REMOVED)


def _work_on(errand: Errand, inbox: Inbox, *stages: Stage) -> Iterator[Work]:
    works = (work for stage in stages for work in inbox.at(stage))
    return (work for work in works if Trail.of(work).errand == errand.id)
