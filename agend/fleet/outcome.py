"""How a turn ends, in one transaction and one order.

1. Is it retried?  2. What do features add to its message?  3. Store the message.
4. Tell the observers, who can change none of that.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from adapters.events import Cause, Failure, Outcome
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus, isolated
from agend.fleet.events import TurnFinished
from agend.fleet.failures import explain, own_words
from agend.fleet.retries import Continue, Retries, StartAnew
from agend.fleet.turn import RunningTurn
from agend.fleet.work import Origin
from agend.locales import Translator
from agend.messaging.buttons import Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from memory.db import Database
from memory.journal import shorten

DETAIL_CHARS = 600
# A start that fails in these ways may be the conversation's fault. Only the person gives it up.
UNEXPLAINED = (Cause.TIMED_OUT, Cause.CRASHED, Cause.OTHER)


@dataclass(frozen=True, slots=True)
class Addition:
    """One feature's part in the message that ends a turn."""

    heading: str = ""  # what the turn was about; above every preface
    preface: str = ""
    appendix: str = ""  # Markdown, below the message's own words
    footer: str = ""
    hint: str = ""  # about its buttons
    buttons: tuple[Button, ...] = ()
    key: str | None = None  # for a feature that will settle the message's buttons
    awaited: bool = False  # by a person who did not begin the turn, so the answer buzzes
    reported: bool = False  # the feature passes the answer on in a message of its own


def answer_message(agent: Agent, answer: str) -> Message:
    return Message(agent.address, answer, Priority.ANSWER, markdown=True, buzz=True)


class Outcomes:
    def __init__(
        self, db: Database, bus: Bus, chat: Chat, text: Translator, retries: Retries
    ) -> None:
        self._db = db
        self._bus = bus
        self._chat = chat
        self._text = text
        self._retries = retries
        self._retry_policies: dict[str, Callable[[TurnFinished], str | None]] = {}
        self._contributors: dict[str, Callable[[TurnFinished], Addition | None]] = {}

    def retry_if(self, name: str, policy: Callable[[TurnFinished], str | None]) -> None:
        """Asked about a failed turn. To have it run again, it returns what to tell the person."""
        self._retry_policies[name] = policy

    def add(self, name: str, contribute: Callable[[TurnFinished], Addition | None]) -> None:
        """It must change nothing. Additions are joined in the order of their names."""
        self._contributors[name] = contribute

    def conclude(self, finished: TurnFinished, running: RunningTurn) -> None:
        if finished.turn.origin is not Origin.UPKEEP and not running.withdrawn:
            if notice := self._retry_notice(finished, running):
                finished = replace(finished, retried=True)
                retry = finished.agent.submit(finished.again(), owed=True)
                finished.agent.inbox.put_in_front(retry)  # of the steers that were meant for it
            added = self._additions(finished)
            self._tell(finished, added, notice)
            finished = replace(finished, awaited=added.awaited)
        self._bus.publish(finished)

    def post_early_answer(self, agent: Agent, answer: str) -> None:
        """One that no turn's end carries."""
        if answer.strip():
            self._chat.post(answer_message(agent, answer))

    def _retry_notice(self, finished: TurnFinished, running: RunningTurn) -> str | None:
        if finished.completed or finished.cancelled:
            return None
        if running.restarted:
            return self._text("turn.tightened")
        policies = sorted(self._retry_policies.items()) if finished.ended.failure else ()
        return next(filter(None, (isolated(self._db, ask, finished) for _, ask in policies)), None)

    def _additions(self, finished: TurnFinished) -> Addition:
        asked = (isolated(self._db, ask, finished) for _, ask in sorted(self._contributors.items()))
        given = [addition for addition in asked if addition]
        lines = [*(one.heading for one in given), *(one.preface for one in given)]
        return Addition(
            preface="\n".join(filter(None, lines)),
            appendix="\n\n".join(one.appendix for one in given if one.appendix),
            footer="\n".join(one.footer for one in given if one.footer),
            hint="\n".join(one.hint for one in given if one.hint),
            key=next((one.key for one in given if one.key), None),
            buttons=tuple(button for one in given for button in one.buttons),
            awaited=any(one.awaited for one in given),
            reported=any(one.reported for one in given),
        )

    def _tell(self, finished: TurnFinished, added: Addition, retry_notice: str | None) -> None:
        agent, work, ended = finished.agent, finished.turn.work, finished.ended
        unheeded = added.reported or (work.silent and not (finished.steered or added.awaited))
        if unheeded and (finished.completed or finished.retried):
            return
        if not finished.completed:
            self.post_early_answer(agent, ended.answer)  # what it had found by then
        buttons, awaited = added.buttons, added.awaited or work.origin is Origin.PERSON
        if retry_notice:
            message, buttons = Message(agent.address, retry_notice), ()
        elif ended.failure:
            message = self._failure_message(agent, ended.failure)
            buttons += self._ways_on(finished, ended.failure)
        elif ended.outcome is Outcome.CANCELLED:
            message = Message(agent.address, self._text("turn.cancelled"), Priority.REPLY)
        elif ended.answer.strip():
            buzz = awaited or work.origin is Origin.BACKEND
            message = replace(answer_message(agent, ended.answer), buzz=buzz)
        elif awaited:
            message = answer_message(agent, self._text("turn.no_answer"))
        else:
            return
        message = replace(
            message,
            preface=added.preface,
            footer=added.footer,
            appendix=added.appendix,
            hint=added.hint,
            key=added.key,
            buzz_on=work.channel,
        )
        self._chat.post(message, [[button] for button in buttons])

    def _failure_message(self, agent: Agent, failure: Failure) -> Message:
        reason, remedy = explain(agent, failure, self._text)
        words, details = f"⚠️ {reason}\n{remedy}", shorten(own_words(failure), DETAIL_CHARS)
        return Message(agent.address, words, Priority.ANSWER, details=details, buzz=True)

    def _ways_on(self, finished: TurnFinished, failure: Failure) -> tuple[Button, ...]:
        agent, cause = finished.agent, failure.cause
        if cause is Cause.REJECTED_INPUT or (cause is Cause.USAGE_LIMIT and failure.resets_at):
            return ()  # the same request would fail in the same way
        work = self._retries.put_aside(finished.again())
        retry = Button(self._text("turn.retry"), Continue(agent=agent.name, work=work))
        if cause in UNEXPLAINED and not finished.sent and agent.conversation.session_id:
            return retry, Button(self._text("failure.new"), StartAnew(agent=agent.name, work=work))
        return (retry,)
