"""Asks the person to allow a call, for a CLI or for AgEnD itself."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from adapters.events import (
    ApprovalRequested,
    ApprovalSkipped,
    Category,
    ReplyDelivered,
    RequestWithdrawn,
)
from adapters.preview import without_header
from adapters.sandbox import UBUNTU_FIX
from adapters.session import Decision, Reply
from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus, isolated
from agend.fleet.cards.explaining import heading_of, in_a_line
from agend.fleet.cards.open import Card, OpenCards
from agend.fleet.commands import Commands, Press
from agend.fleet.events import Observed
from agend.locales import Translator
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from memory.db import Database


class Decide(Action, kind="decide_request"):
    decision: Decision


@dataclass(frozen=True, slots=True)
class Advice:
    """What a feature knows about the call that a CLI asks to run."""

    note: str = ""  # for the card, which then does not offer "from now on"
    allow: bool = False  # the person has just allowed this very call


@dataclass(eq=False, repr=False)
class Approvals:
    db: Database
    bus: Bus
    chat: Chat
    text: Translator
    background: Background
    cards: OpenCards
    advise: Callable[[Agent, ApprovalRequested], Advice] = lambda *_: Advice()
    _advised: set[str] = field(default_factory=set)  # agents whose person knows of the sandbox

    def install(self, commands: Commands) -> None:
        commands.on_press(Decide, self._decide)
        self.bus.subscribe(Observed, self._observed)

    async def ask(self, agent: Agent, question: str, request: ApprovalRequested) -> Reply | None:
        """AgEnD's own request, good for one call. None if it expires with its turn or CLI.

        Words deny it, and the caller must give them to the model.
        """
        answered: asyncio.Future[Reply | None] = asyncio.Future()
        card = Card(agent, request, answered)
        message = Message(agent.address, question, code=request.detail)

        def report(fate: type[ReplyDelivered | RequestWithdrawn]) -> None:
            self.bus.publish(Observed(agent, agent.turn, fate(request.request_id)))

        try:
            await self.db.persist(partial(self._post, card, message, can_remember=False))
            if isinstance(reply := await answered, str):
                await self.db.persist(partial(report, ReplyDelivered))
            return reply
        except asyncio.CancelledError:
            self.background.spawn(partial(self.db.persist, partial(report, RequestWithdrawn)))
            raise

    def _observed(self, seen: Observed) -> None:
        match seen.event:
            case ApprovalRequested() as request:
                self._put_to_person(seen.agent, request)
            case ApprovalSkipped(command):
                notice = self.text("turn.approval_skipped")
                self.chat.post(Message(seen.agent.address, notice, code=command))

    def _put_to_person(self, agent: Agent, request: ApprovalRequested) -> None:
        card = Card(agent, request)
        advice = isolated(self.db, partial(self.advise, agent), request) or Advice()
        if advice.allow:
            self.cards.answer(card, Decision.ALLOW_ONCE)
            return
        heading = "\n".join(filter(None, [heading_of(agent, request, self.text), advice.note]))
        detail = without_header(request.detail) if request.kind is Category.EDIT else request.detail
        footer = self._sandbox_advice(agent)
        message = Message(agent.address, heading, code=detail, footer=footer)
        self._post(card, message, can_remember=request.can_remember and not advice.note)

    def _post(self, card: Card, message: Message, *, can_remember: bool) -> None:
        assert isinstance(card.request, ApprovalRequested)
        line = in_a_line(card.agent, card.request, self.text)
        once, always, deny = (
            Button(self.text(f"turn.{decision.value}"), Decide(decision=decision))
            for decision in Decision
        )
        # A phone would cut the labels of three in a row.
        rows = [[once, always], [deny]] if can_remember else [[once, deny]]
        self.cards.post(card, replace(message, hint=self.text("cards.or_deny")), rows, line)

    def _decide(self, press: Press, action: Decide) -> str:
        if (card := self.cards.get(press.message)) is None:
            return self.cards.expired
        self.cards.answer(card, action.decision)
        return self.text(f"turn.did_{action.decision.value}")

    def _sandbox_advice(self, agent: Agent) -> str:
        problem = agent.cli and agent.cli.backend.sandbox_problem(agent.cli.access.level)
        if not problem or agent.name in self._advised:
            return ""
        self._advised.add(agent.name)
        if problem.missing:
            return self.text("turn.no_sandbox", packages=" ".join(problem.missing))
        return self.text("failure.sandbox", command=UBUNTU_FIX)
