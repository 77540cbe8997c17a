"""An agent's permission requests and multiple-choice questions, as buttons."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import uuid4

from adapters.events import ApprovalRequested, ApprovalSkipped, QuestionAsked, RequestWithdrawn
from adapters.redaction.redactor import MASK, Redactor
from adapters.sandbox import UBUNTU_FIX
from adapters.session import Decision
from agend.background import Background
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus, isolated
from agend.fleet.commands import Call, Commands, Press
from agend.fleet.events import FleetStarted, Observed, SessionClosed, TurnFinished
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Rows
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.wording import clip
from memory.db import Database
from memory.journal import EntryKind, Journal

KEY_PREFIX = "request:"
LABEL_CHARS = 60
SUBJECT_CHARS = 300

Request = ApprovalRequested | QuestionAsked


class Decide(Action, kind="decide_request"):
    decision: Decision


class Choose(Action, kind="choose_option", anyone=True):
    option: int


@dataclass(frozen=True, slots=True)
class Advice:
    """What a feature knows about the call that a CLI asks to run."""

    note: str = ""  # for the card, which then does not offer "from now on"
    allow: bool = False  # the person has just allowed this very call


@dataclass(eq=False, repr=False)
class Approvals:
    """Kept in memory only: a request dies with the CLI that made it."""

    db: Database
    chat: Chat
    text: Translator
    redact: Redactor
    journal: Journal
    background: Background
    advise: Callable[[Agent, ApprovalRequested], Advice] = lambda *_: Advice()
    _pending: dict[str, tuple[Agent, Request]] = field(default_factory=dict)  # by message key
    # Of the requests that are AgEnD's own, by id.
    _replies: dict[str, asyncio.Future[Decision | str | None]] = field(default_factory=dict)
    _advised: set[str] = field(default_factory=set)  # agents whose person knows of the sandbox

    def install(self, commands: Commands, bus: Bus) -> None:
        commands.on_press(Decide, self._decide)
        commands.on_press(Choose, self._choose)
        bus.subscribe(Observed, self._observed)
        bus.subscribe(TurnFinished, self._finished)
        bus.subscribe(SessionClosed, lambda closed: self._withdraw(closed.agent))
        bus.subscribe(FleetStarted, lambda _: self.chat.settle_all(KEY_PREFIX, self._expired))

    async def ask(self, agent: Agent, question: str, code: str) -> Decision | str | None:
        """AgEnD's own request, good for one call. None if it expires with its turn or CLI."""
        request = ApprovalRequested(uuid4().hex, "", can_remember=False)
        reply: asyncio.Future[Decision | str | None] = asyncio.Future()
        self._replies[request.request_id] = reply
        message = Message(agent.address, question, code=code)
        try:
            await self.db.persist(lambda: self._post(agent, request, message, self._row(request)))
            return await reply
        except asyncio.CancelledError:
            withdraw = partial(self._withdraw, agent, request.request_id)
            self.background.spawn(partial(self.db.persist, withdraw))
            raise
        finally:
            del self._replies[request.request_id]

    def claim(self, call: Call) -> bool:
        """Whether a plain message is a reply to a question, and so answers it."""
        key = call.incoming.replies_to or ""
        agent, request = self._pending.get(key, (None, None))
        if not (agent and isinstance(request, QuestionAsked) and call.args):
            return False
        kind = EntryKind.USER if call.incoming.listed else EntryKind.RELAYED
        self.journal.append(agent.name, kind, call.args)
        self._answer(key, call.args)
        answer = clip(self.redact(call.args), LABEL_CHARS)
        self.chat.settle(key, self.text("turn.answered", answer=answer))
        return True

    @property
    def _expired(self) -> str:
        return self.text("turn.request_expired")

    def _observed(self, seen: Observed) -> None:
        match seen.event:
            case ApprovalRequested() as request:
                self._ask_approval(seen.agent, request)
            case ApprovalSkipped(command):
                notice = self.text("turn.approval_skipped")
                self.chat.post(Message(seen.agent.address, notice, code=command))
            case QuestionAsked() as request:
                self._ask_question(seen.agent, request)
            case RequestWithdrawn(request_id):
                self._withdraw(seen.agent, request_id)

    def _finished(self, finished: TurnFinished) -> None:
        if not finished.agent.has_background_work:
            self._withdraw(finished.agent)

    def _decide(self, press: Press, action: Decide) -> str:
        if press.message not in self._pending:
            return self._expired
        self._answer(press.message, action.decision)
        return self.text(f"turn.did_{action.decision}")

    def _choose(self, press: Press, action: Choose) -> str:
        agent, request = self._pending.get(press.message, (None, None))
        if not (agent and isinstance(request, QuestionAsked)):
            return self._expired
        option = request.options[action.option]
        self.journal.append(agent.name, EntryKind.RELAYED, option)
        number = action.option + 1  # the agent wrote it, and knows what was masked
        self._answer(press.message, f"Option {number}: {option}" if MASK in option else option)
        return self.text("turn.answered", answer=clip(option, LABEL_CHARS))

    def _ask_approval(self, agent: Agent, request: ApprovalRequested) -> None:
        text, advice = (
            self.text,
            isolated(self.db, partial(self.advise, agent), request) or Advice(),
        )
        if advice.allow:
            self._reply(agent, request, Decision.ALLOW_ONCE)
            return
        request = replace(request, can_remember=request.can_remember and not advice.note)
        lines = [
            text("turn.approval", tool=request.tool),
            advice.note,
            clip(request.subject, SUBJECT_CHARS),
            text("turn.approval_unsandboxed") if request.leaves_sandbox else "",
            text("turn.approval_network") if request.network else "",
            *(text("turn.approval_write", folder=folder) for folder in request.writes),
        ]
        heading, footer = "\n".join(filter(None, lines)), self._sandbox_advice(agent)
        message = Message(agent.address, heading, code=request.detail, footer=footer)
        self._post(agent, request, message, self._row(request))

    def _row(self, request: ApprovalRequested) -> Rows:
        decisions = [d for d in Decision if request.can_remember or d is not Decision.ALLOW_ALWAYS]
        return [[Button(self.text(f"turn.{d}"), Decide(decision=d)) for d in decisions]]

    def _ask_question(self, agent: Agent, request: QuestionAsked) -> None:
        rows = [
            [Button(clip(option, LABEL_CHARS), Choose(option=index))]
            for index, option in enumerate(request.options)
        ]
        cut_short = [f"• {option}" for option in request.options if len(option) > LABEL_CHARS]
        heading = "\n".join([f"❓ {request.question}", *cut_short])
        message = Message(agent.address, heading, footer=self.text("turn.or_reply"))
        self._post(agent, request, message, rows)

    def _post(self, agent: Agent, request: Request, message: Message, buttons: Rows) -> None:
        key, asked_on = KEY_PREFIX + uuid4().hex, agent.turn.work.channel if agent.turn else ""
        message = replace(message, priority=Priority.APPROVAL, buzz=True, buzz_on=asked_on, key=key)
        self.chat.post(message, buttons)

        def remember() -> None:
            self._pending[key] = agent, request
            agent.waiting_for.add(key)

        self.db.after_commit(remember)

    def _sandbox_advice(self, agent: Agent) -> str:
        problem = agent.cli and agent.cli.backend.sandbox_problem(agent.cli.access.level)
        if not problem or agent.name in self._advised:
            return ""
        self._advised.add(agent.name)
        if problem.missing:
            return self.text("turn.no_sandbox", packages=" ".join(problem.missing))
        return self.text("failure.sandbox", command=UBUNTU_FIX)

    def _answer(self, key: str, reply: Decision | str) -> None:
        agent, request = self._pending[key]
        self._forget(agent, key)
        self._reply(agent, request, reply)

    def _reply(self, agent: Agent, request: Request, reply: Decision | str | None) -> None:
        if future := self._replies.get(request.request_id):
            self.db.after_commit(lambda: None if future.done() else future.set_result(reply))
        elif agent.cli and reply is not None:
            self.background.spawn(partial(agent.cli.session.answer, request.request_id, reply))

    def _withdraw(self, agent: Agent, request_id: str | None = None) -> None:
        for key in list(agent.waiting_for):
            request = self._pending[key][1]
            if request_id in (None, request.request_id):
                self.chat.settle(key, self._expired)
                self._forget(agent, key)
                self._reply(agent, request, None)

    def _forget(self, agent: Agent, key: str) -> None:
        def forget() -> None:
            self._pending.pop(key, None)
            agent.waiting_for.discard(key)

        self.db.after_commit(forget)
