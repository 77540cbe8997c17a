"""The message that ends a turn: its answer, or what went wrong and what to do about it."""

from adapters.events import Cause, Failure, Outcome, TurnEnded
from adapters.registry import BACKENDS
from agend.features.recovery import continue_action, start_anew_action
from agend.fleet.agent import Agent
from agend.fleet.bus import Observed, TurnFinished
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Origin
from agend.fleet.turn import Turn
from memory.journal import shorten

DETAIL_CHARS = 600
# A start that fails in these ways may be the conversation's fault. Only the person gives it up.
UNEXPLAINED = (Cause.TIMED_OUT, Cause.CRASHED, Cause.OTHER)


def explain(agent: Agent, failure: Failure) -> tuple[str, str]:
    """A failure in plain words, and its remedy."""
    text, backend = agent.fleet.text, BACKENDS[agent.settings.backend].title
    reason = text(f"failure.{failure.cause}", backend=backend)
    if failure.resets_at:
        when = failure.resets_at.astimezone().strftime("%Y-%m-%d %H:%M %Z")
        reason += " " + text("failure.resets_at", when=when)
    if failure.needed:
        reason += " " + text("failure.needed", version=failure.needed)
    if failure.fix:
        return reason, text("failure.run", command=failure.fix)
    return reason, text(f"failure.{failure.cause}_remedy")


def finished(finished: TurnFinished) -> None:
    agent, turn, ended = finished.agent, finished.turn, finished.ended
    text = agent.fleet.text
    if turn.quiet:
        return
    if ended.outcome is not Outcome.COMPLETED and ended.answer.strip():
        post_answer(agent, None, ended.answer)  # what it had found by then
    if ended.failure:
        _report_failure(agent, turn, ended.failure)
    elif ended.answer.strip() and ended.outcome is Outcome.COMPLETED:
        post_answer(agent, turn, ended.answer)
    elif ended.outcome is Outcome.CANCELLED:
        notice = Message(agent.place, text("turn.cancelled"), Priority.REPLY, preface=turn.preface)
        agent.fleet.chat.post(notice)
    elif turn.origin is Origin.PERSON or turn.awaited:
        post_answer(agent, turn, text("turn.no_answer"))


def observed(seen: Observed) -> None:
    if isinstance(seen.event, TurnEnded) and seen.event.answer.strip():
        post_answer(seen.agent, None, seen.event.answer)


def post_answer(agent: Agent, turn: Turn | None, answer: str) -> None:
    message = Message(
        agent.place,
        answer,
        Priority.ANSWER,
        markdown=True,
        preface=turn.preface if turn else "",
        buzz=turn is None or turn.awaited or turn.origin in (Origin.PERSON, Origin.BACKEND),
    )
    offers = [[offer] for offer in turn.offers] if turn else []
    agent.fleet.chat.post(message, offers, buzz_on=turn.work.channel if turn else "")


def _report_failure(agent: Agent, turn: Turn, failure: Failure) -> None:
    reason, remedy = explain(agent, failure)
    message = Message(
        agent.place,
        f"⚠️ {reason}\n{remedy}",
        Priority.ANSWER,
        details=shorten(failure.detail, DETAIL_CHARS),
        preface=turn.preface,
        buzz=True,
    )
    offers = turn.offers
    if not offers and failure.cause is not Cause.REJECTED_INPUT:
        offers = [continue_action(agent, turn, agent.fleet.text("turn.retry"))]
        if failure.cause in UNEXPLAINED and not turn.sent and agent.conversation.session_id:
            offers.append(start_anew_action(agent, turn))
    agent.fleet.chat.post(message, [[offer] for offer in offers], buzz_on=turn.work.channel)


def install(fleet: Fleet) -> None:
    fleet.bus.subscribe(TurnFinished, finished)
    fleet.bus.subscribe(Observed, observed)
