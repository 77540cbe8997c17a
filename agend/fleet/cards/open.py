"""The cards that still wait for an answer. Kept in memory only: a request dies with its CLI."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import uuid4

from adapters.events import ApprovalRequested, QuestionAsked, RequestWithdrawn
from adapters.redaction.redactor import Redactor
from adapters.session import Reply
from agend.background import Background
from agend.fleet.agent import Agent, RunningCli
from agend.fleet.bus import Bus
from agend.fleet.events import FleetStarted, Observed, SessionClosed, TurnFinished
from agend.locales import Translator
from agend.messaging.buttons import Rows
from agend.messaging.chat import Chat
from agend.messaging.messages import Amendment, Message, Priority
from agend.wording import clip
from memory.db import Database

LINE_CHARS = 200
CARD_KEY = "request:"
NOTICE_KEY = "behind:"  # with a card's key, that of the notice of what waits behind it


@dataclass(eq=False, slots=True)
class Card:
    agent: Agent
    request: ApprovalRequested | QuestionAsked
    # Takes the answer in place of the CLI, when the request is AgEnD's own.
    reply: asyncio.Future[Reply | None] | None = None
    key: str = field(default_factory=lambda: CARD_KEY + uuid4().hex)
    asked_at: float = field(default_factory=time.time)
    ticked: frozenset[int] = frozenset()  # a multiple choice so far
    behind: frozenset[int] = frozenset()  # ids of the messages that were sent while it waited

    @property
    def is_question(self) -> bool:
        return isinstance(self.request, QuestionAsked)


@dataclass(eq=False, repr=False)
class OpenCards:
    db: Database
    chat: Chat
    text: Translator
    redact: Redactor
    background: Background
    # Awaited before the work goes on, with the Unix time since which the card has waited.
    after_waiting: Callable[[Agent, float], Awaitable[None]] | None = None
    _by_key: dict[str, Card] = field(default_factory=dict)

    def install(self, bus: Bus) -> None:
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(SessionClosed, lambda closed: self._withdraw(closed.agent))
        bus.subscribe(FleetStarted, self._retire_all)

    @property
    def expired(self) -> str:
        return self.text("turn.request_expired")

    def get(self, key: str | None) -> Card | None:
        return self._by_key.get(key or "")

    def of(self, agent: Agent) -> list[Card]:
        """The oldest first."""
        return [card for card in self._by_key.values() if card.agent is agent]

    def post(self, card: Card, message: Message, buttons: Rows, line: str) -> None:
        """`line` stands for the card in /status and on the board."""
        asked_on = card.agent.turn.work.channel if card.agent.turn else ""
        message = replace(message, priority=Priority.APPROVAL, buzz=True, buzz_on=asked_on)
        self.chat.post(replace(message, key=card.key), buttons)

        def remember() -> None:
            self._by_key[card.key] = card
            card.agent.waiting_for[card.key] = clip(self.redact(line), LINE_CHARS)

        self.db.after_commit(remember)

    def settle(self, card: Card, footer: str) -> None:
        """What a tap does by itself. A question with no options has no buttons to retire."""
        self.chat.buttons.withdraw(card.key)
        self.chat.amend(Amendment(card.agent.address, card.key, footer))

    def answer(self, card: Card, reply: Reply | None) -> None:
        """None leaves the CLI unanswered."""
        agent, future = card.agent, card.reply
        self.chat.settle(NOTICE_KEY + card.key, "")
        self.db.after_commit(partial(self._by_key.pop, card.key, None))
        self.db.after_commit(partial(agent.waiting_for.pop, card.key, None))
        if reply is not None:
            self.background.spawn(partial(self._pass_on, card, agent.cli, reply))
        elif future:
            self.db.after_commit(lambda: None if future.done() else future.set_result(None))

    async def _pass_on(self, card: Card, cli: RunningCli | None, reply: Reply) -> None:
        try:
            if self.after_waiting:
                await self.after_waiting(card.agent, card.asked_at)
        finally:
            if card.reply and not card.reply.done():
                card.reply.set_result(reply)
        if cli and not card.reply:
            await cli.session.answer(card.request.request_id, reply)

    def _observed(self, seen: Observed) -> None:
        if isinstance(seen.event, RequestWithdrawn):
            self._withdraw(seen.agent, seen.event.request_id)

    def _finished(self, finished: TurnFinished) -> None:
        if not finished.agent.has_background_work:
            self._withdraw(finished.agent)

    def _withdraw(self, agent: Agent, request_id: str | None = None) -> None:
        for card in self.of(agent):
            if request_id in (None, card.request.request_id):
                self.settle(card, self.expired)
                self.answer(card, None)

    def _retire_all(self, _: FleetStarted) -> None:
        self.chat.settle_all(CARD_KEY, self.expired)
        self.chat.settle_all(NOTICE_KEY, "")
