"""Guards on approval cards: the card of one that asks, and a rule's name on the CLI's own."""

import json
from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from uuid import uuid4

from adapters.events import ApprovalRequested, Category
from adapters.preview import preview_of_edit
from adapters.recorded import recorded_call
from adapters.redaction.redactor import Redactor
from adapters.session import Decision, ToolCall
from agend.features.guards import refusals
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.cards.approvals import Advice, Approvals
from agend.fleet.cards.explaining import wants
from agend.fleet.events import TurnFinished
from agend.fleet.recorder import storable
from agend.locales import Translator
from agend.services.guards import views
from agend.services.guards.in_force import ActiveGuard, GuardsInForce
from agend.services.guards.testing import locate
from memory.db import Database
from memory.text import one_line

RECENT_CALLS = 20  # that a CLI may ask about: one reply of a model can hold several


@dataclass(slots=True)
class _Seen:
    call: ToolCall
    note: str = ""  # of the card on which the person allowed it
    spent: bool = False  # that answer has stood for one of the CLI's approvals


@dataclass(eq=False, repr=False)
class GuardCards:
    db: Database
    text: Translator
    redact: Redactor
    approvals: Approvals
    guards: GuardsInForce
    # By agent, the newest first.
    _seen: dict[str, deque[_Seen]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=RECENT_CALLS))
    )

    def install(self, bus: Bus) -> None:
        self.approvals.advise = self._advise
        bus.subscribe(TurnFinished, self._turn_finished)

    def saw(self, agent: Agent, call: ToolCall) -> None:
        self._seen[agent.name].appendleft(_Seen(call))

    async def ask(
        self, agent: Agent, call: ToolCall, by: ActiveGuard | None, *, is_change: bool
    ) -> str | None:
        """Why the call must not run, or None if the person allows it."""
        notes = [self._note(by) if by else "", self.text("enforcing.change") if is_change else ""]
        note = "\n".join(filter(None, notes))
        kind, shown = described(call, agent.configured.working_directory)
        question = f"{wants(agent.name, kind, call.name, self.text)}\n{note}"
        request = ApprovalRequested(uuid4().hex, call.name, detail=storable(shown), kind=kind)
        match await self.approvals.ask(agent, question, request):
            case Decision.ALLOW_ONCE:
                self._seen[agent.name].appendleft(_Seen(call, note))
                return None
            case None:
                return refusals.UNANSWERED
            case str(words):
                return refusals.denied_with(words)
        return refusals.denied(by)

    def _note(self, by: ActiveGuard) -> str:
        if by.rule:
            return self.text("enforcing.rule", rule=by.rule.text)
        note = self.text("enforcing.guard", effect=views.effect(by.guard, self.text))
        return f"{note}\n{one_line(by.reason)}".strip()

    def _advise(self, agent: Agent, request: ApprovalRequested) -> Advice:
        settings, recent = agent.configured, self._seen[agent.name]
        directory = settings.working_directory
        seen = next((one for one in recent if self._is_for(request, one.call, directory)), None)
        if seen and seen.note and not (seen.spent or _grants_more(request, seen.call, directory)):
            self.db.after_commit(partial(setattr, seen, "spent", True))
            return Advice(allow=True)
        if not seen and request.network:  # it names only the host that a running command wants
            seen = next((one for one in recent if one.call.command), None)
        if seen and seen.note:
            return Advice(seen.note)
        call = seen.call if seen else recorded_call(request.tool, None, request.detail, directory)
        return Advice("\n".join(map(self._note, self.guards.unenforced(settings, call)[:1])))

    def _is_for(self, request: ApprovalRequested, call: ToolCall, directory: Path) -> bool:
        if call.command:
            return request.detail.strip() == self.redact.in_approval(storable(call.command)).strip()
        if call.writes:
            named = {locate(path, directory) for path in request.subject.split(", ")}
            return named <= {locate(path, directory) for path in call.writes}
        return request.tool == call.name

    def _turn_finished(self, finished: TurnFinished) -> None:
        if not finished.agent.has_background_work:
            self.db.after_commit(partial(self._seen.pop, finished.agent.name, None))


def described(call: ToolCall, directory: Path) -> tuple[Category, str]:
    """What kind of call it is, and all that it would do."""
    if call.command:
        return Category.COMMAND, call.command
    if call.writes:
        files = (
            p.relative_to(directory) if p.is_relative_to(directory) else p for p in call.writes
        )
        return Category.EDIT, "\n".join([*map(str, files), preview_of_edit(call.arguments)]).strip()
    arguments = json.dumps(call.arguments, ensure_ascii=False, indent=1) if call.arguments else ""
    return Category.OTHER, arguments


def _grants_more(request: ApprovalRequested, call: ToolCall, directory: Path) -> bool:
    """Than a person who allowed the call would expect."""
    own = directory.resolve()
    elsewhere = any(not locate(path, own).is_relative_to(own) for path in call.writes)
    return request.leaves_sandbox or bool(request.writes) or elsewhere
