"""Words that answer a card. They reach the model in that turn or as the next one, and only once.

They are stored as work before the CLI hears of them, and leave the inbox when it has them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from adapters.events import ReplyDelivered, RequestWithdrawn
from adapters.redaction.redactor import Redactor
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.cards.open import CARD_KEY, NOTICE_KEY, Card, OpenCards
from agend.fleet.cards.questions import ANSWER_CHARS, chosen
from agend.fleet.commands import Call, Commands, Context, Press
from agend.fleet.events import Observed, SessionClosed, TurnFinished
from agend.fleet.held import HeldWork
from agend.fleet.inbox import Stage
from agend.fleet.prompts import work_from
from agend.fleet.recorder import Recorder
from agend.fleet.work import Work, plain_messages
from agend.locales import Translator
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.messaging.people import Role
from agend.wording import clip
from memory.db import Database


class SendWaiting(Action, kind="answer_with_waiting"):
    """Answers a card with the messages that wait behind it."""


@dataclass(eq=False, repr=False)
class CardReplies:
    db: Database
    chat: Chat
    text: Translator
    redact: Redactor
    recorder: Recorder
    held: HeldWork
    cards: OpenCards
    _under_way: dict[Card, list[Work]] = field(default_factory=dict)

    def install(self, commands: Commands, bus: Bus) -> None:
        commands.on_press(SendWaiting, self._send_waiting)
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(SessionClosed, lambda closed: self._take_back(closed.agent))

    def claim(self, call: Call, words: str) -> bool:
        """Whether the message answers a card: as a reply to it, or as the next after a question."""
        incoming, card = call.incoming, self._answered_by(call)
        if card is None or not (card.is_question or call.person.role >= Role.ADMIN):
            return False
        work = work_from(incoming, words, with_quote=incoming.replies_to != card.key)
        if not work.text.strip():
            return False
        work = card.agent.submit(work, first=True, stage=Stage.ANSWERING, owed=True)
        self._answer(call, card, [work])
        return True

    @contextmanager
    def telling_of_delay(self, call: Call) -> Iterator[None]:
        """Says so if the block leaves a message of the person's waiting behind a card."""
        agent = call.agent_here
        cards = self.cards.of(agent) if agent and agent.turn else []
        before = _waiting(cards[0].agent) if cards else set()
        yield
        if cards and (new := _waiting(cards[0].agent) - before):
            self._tell_of_delay(call, cards[0], (cards[0].behind & before) | new)

    def _answered_by(self, call: Call) -> Card | None:
        key, agent = call.incoming.replies_to or "", call.agent_here
        if key.startswith((CARD_KEY, NOTICE_KEY)):  # if that has expired, no other is meant
            return self.cards.get(key.removeprefix(NOTICE_KEY))
        is_plain = call.args == call.incoming.text
        cards = self.cards.of(agent) if agent and is_plain else []
        return next((card for card in cards if card.is_question), None)

    def _answer(self, by: Context, card: Card, works: list[Work]) -> None:
        words = "\n\n".join(work.text for work in works)
        ticked = chosen(card, card.ticked)
        self.cards.answer(card, (*ticked, words) if ticked else words)
        self.db.after_commit(partial(self._under_way.update, {card: works}))
        answer = clip(self.redact(", ".join([*ticked, words])), ANSWER_CHARS)
        footer = self.text("turn.answered" if card.is_question else "cards.denied", answer=answer)
        self.cards.settle(card, by.signed(footer))

    def _tell_of_delay(self, call: Call, card: Card, behind: frozenset[int]) -> None:
        """One notice for each card, redrawn as more messages come."""
        self.db.after_commit(partial(setattr, card, "behind", behind))
        kind = "question" if card.is_question else "approval"
        may_decide = card.is_question or call.person.role >= Role.ADMIN
        wording = f"cards.behind_{kind if may_decide else 'admin'}"
        notice = self.text(wording, agent=card.agent.name, count=len(behind))
        send = Button(self.text(f"cards.send_to_{kind}"), SendWaiting())
        rows = [[send]] if _as_words(card.agent, behind) else []
        call.reply(notice, rows, key=NOTICE_KEY + card.key)

    def _send_waiting(self, press: Press, _: SendWaiting) -> str:
        card = self.cards.get(press.message.removeprefix(NOTICE_KEY))
        if not (card and (works := _as_words(card.agent, card.behind))):
            return self.cards.expired
        card.agent.inbox.move(works, Stage.ANSWERING)
        self._answer(press, card, works)
        return self.text("fleet.sent")

    def _observed(self, seen: Observed) -> None:
        match seen.event:
            case ReplyDelivered(request_id):
                for work in self._end(seen.agent, request_id):
                    seen.agent.inbox.remove(work)
                    self.recorder.record_prompt(seen.agent, work)
                    if running := seen.agent.running:
                        running.steered = True  # so even a silent run gives its answer
            case RequestWithdrawn(request_id):
                running = seen.agent.running
                self._take_back(seen.agent, request_id, hold=bool(running and running.cancelled))

    def _finished(self, finished: TurnFinished) -> None:
        if not finished.agent.has_background_work:
            self._take_back(finished.agent, hold=finished.stopped)

    def _take_back(
        self, agent: Agent, request_id: str | None = None, *, hold: bool = False
    ) -> None:
        """The model has not seen them, and now never will in that turn."""
        works = self._end(agent, request_id)
        if hold:
            self.held.hold(agent, works)
        elif works:
            agent.requeue(works)
            address = agent.address.on(works[0].channel)
            self.chat.post(Message(address, self.text("cards.too_late"), Priority.REPLY))

    def _end(self, agent: Agent, request_id: str | None) -> list[Work]:
        works: list[Work] = []
        for card in [card for card in self._under_way if card.agent is agent]:
            if request_id in (None, card.request.request_id):
                works += self._under_way[card]
                self.db.after_commit(partial(self._under_way.pop, card, None))
        return works


def _waiting(agent: Agent) -> set[int]:
    return {work.id for work in agent.inbox.unread_from_people()}


def _as_words(agent: Agent, ids: frozenset[int]) -> list[Work]:
    return [work for work in plain_messages(agent.inbox.at(Stage.QUEUED)) if work.id in ids]
