"""An agent's permission requests and multiple-choice questions, as buttons."""

from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from adapters.events import ApprovalRequested, QuestionAsked, RequestWithdrawn
from adapters.redaction.redactor import MASK
from adapters.sandbox import UBUNTU_FIX
from adapters.session import Decision
from agend.fleet.agent import Agent
from agend.fleet.bus import FleetStarted, Observed, SessionClosed, TurnFinished
from agend.fleet.buttons import Action, Actions
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Call, Press
from agend.wording import clip
from memory.journal import EntryKind

KEY_PREFIX = "request:"
LABEL_CHARS = 60
SUBJECT_CHARS = 300


@dataclass(frozen=True, slots=True)
class Pending:
    agent: Agent
    request: ApprovalRequested | QuestionAsked


class Requests:
    """Kept in memory only: a request dies with the CLI that made it."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._pending: dict[str, Pending] = {}  # by message key
        self._advised: set[str] = set()  # agents whose person has heard about the sandbox

    def observed(self, seen: Observed) -> None:
        match seen.event:
            case ApprovalRequested() as request:
                self._ask_approval(seen.agent, request)
            case QuestionAsked() as request:
                self._ask_question(seen.agent, request)
            case RequestWithdrawn(request_id):
                self._withdraw(seen.agent, request_id)

    def finished(self, finished: TurnFinished) -> None:
        if not finished.agent.link.has_background_work:
            self._withdraw(finished.agent)

    def closed(self, closed: SessionClosed) -> None:
        self._withdraw(closed.agent)

    def started(self, _: FleetStarted) -> None:
        for key in self._fleet.chat.buttons.messages(KEY_PREFIX):
            self._fleet.chat.settle(key, self._fleet.text("turn.request_expired"))

    def press(self, press: Press) -> str:
        text, pending = self._fleet.text, self._pending.get(press.message)
        if pending is None:
            return text("turn.request_expired")
        if isinstance(pending.request, QuestionAsked):
            option = pending.request.options[press.data["option"]]
            self._fleet.journal.append(pending.agent.name, EntryKind.RELAYED, option)
            number = press.data["option"] + 1  # the agent wrote it, and knows what was masked
            self._answer(press.message, f"Option {number}: {option}" if MASK in option else option)
            return text("turn.answered", answer=clip(option, LABEL_CHARS))
        decision = Decision(press.data["decision"])
        self._answer(press.message, decision)
        return text(f"turn.did_{decision}")

    def listen(self, call: Call) -> bool:
        """A reply to a question answers it in the person's own words."""
        key, incoming = call.incoming.replies_to or "", call.incoming
        pending = self._pending.get(key)
        if pending is None or not isinstance(pending.request, QuestionAsked) or not call.args:
            return False
        kind = EntryKind.USER if incoming.listed else EntryKind.RELAYED
        self._fleet.journal.append(pending.agent.name, kind, call.args)
        self._answer(key, call.args)
        answer = clip(self._fleet.redact(call.args), LABEL_CHARS)
        self._fleet.chat.settle(key, self._fleet.text("turn.answered", answer=answer))
        return True

    def _ask_approval(self, agent: Agent, request: ApprovalRequested) -> None:
        text = self._fleet.text
        decisions = [d for d in Decision if request.can_remember or d is not Decision.ALLOW_ALWAYS]
        buttons = [Action(text(f"turn.{d}"), "answer_request", {"decision": d}) for d in decisions]
        lines = [
            text("turn.approval", tool=request.tool),
            clip(request.subject, SUBJECT_CHARS),
            text("turn.approval_network") if request.network else "",
            *(text("turn.approval_write", folder=folder) for folder in request.writes),
        ]
        heading = "\n".join(filter(None, lines))
        self._post(agent, request, heading, [buttons], request.detail, self._sandbox_advice(agent))

    def _ask_question(self, agent: Agent, request: QuestionAsked) -> None:
        buttons = [
            [Action(clip(option, LABEL_CHARS), "answer_request", {"option": index}, anyone=True)]
            for index, option in enumerate(request.options)
        ]
        cut_short = [f"• {option}" for option in request.options if len(option) > LABEL_CHARS]
        heading = "\n".join([f"❓ {request.question}", *cut_short])
        self._post(agent, request, heading, buttons, "", self._fleet.text("turn.or_reply"))

    def _post(
        self,
        agent: Agent,
        request: ApprovalRequested | QuestionAsked,
        heading: str,
        buttons: Actions,
        code: str,
        footer: str,
    ) -> None:
        key = KEY_PREFIX + uuid4().hex
        message = Message(
            agent.place, heading, Priority.APPROVAL, code=code, footer=footer, buzz=True, key=key
        )
        self._fleet.chat.post(
            message, buttons, buzz_on=agent.turn.work.channel if agent.turn else ""
        )

        def remember() -> None:
            self._pending[key] = Pending(agent, request)
            agent.waiting_for.add(key)

        self._fleet.db.after_commit(remember)

    def _sandbox_advice(self, agent: Agent) -> str:
        backend, text = agent.link.backend, self._fleet.text
        problem = backend.sandbox_problem(agent.settings.permissions) if backend else None
        if problem is None or agent.name in self._advised:
            return ""
        self._advised.add(agent.name)
        if problem.missing:
            return text("turn.no_sandbox", packages=" ".join(problem.missing))
        return text("failure.sandbox", command=UBUNTU_FIX)

    def _answer(self, key: str, reply: Decision | str) -> None:
        pending = self._pending[key]
        self._forget(key)
        if session := pending.agent.link.session:
            self._fleet.spawn(partial(session.answer, pending.request.request_id, reply))

    def _withdraw(self, agent: Agent, request_id: str | None = None) -> None:
        for key, pending in list(self._pending.items()):
            if pending.agent is agent and request_id in (None, pending.request.request_id):
                self._fleet.chat.settle(key, self._fleet.text("turn.request_expired"))
                self._forget(key)

    def _forget(self, key: str) -> None:
        def forget() -> None:
            if pending := self._pending.pop(key, None):
                pending.agent.waiting_for.discard(key)

        self._fleet.db.after_commit(forget)


def install(fleet: Fleet) -> None:
    requests = Requests(fleet)
    fleet.tables.actions["answer_request"] = requests.press
    fleet.tables.listeners.append(requests.listen)
    fleet.bus.subscribe(Observed, requests.observed)
    fleet.bus.subscribe(TurnFinished, requests.finished)
    fleet.bus.subscribe(SessionClosed, requests.closed)
    fleet.bus.subscribe(FleetStarted, requests.started)
