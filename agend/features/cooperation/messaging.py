"""The tools with which agents write to each other."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from adapters.session import Json
from agend.errors import UserError
from agend.features.cooperation import delegation, hops
from agend.features.cooperation.courier import subject_of
from agend.features.cooperation.errands import Errand, Errands, State
from agend.features.cooperation.letters import Kind, Letter
from agend.features.cooperation.roster import colleague, select
from agend.fleet.tools import Arguments, Line, Text, Texts, Tool, ToolSet, offer
from agend.services.hops import trail_of
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet

_QUEUED = "Queued."
_REPLY_FOLLOWS = "Queued. The answer will start a new turn of yours: do not wait or poll for it."
_HELD = "Held, because {}. The person is asked about it. Do not send it again; end your turn."


class Note(Arguments):
    message: Text
    request_kind: Literal["query", "task", "report", "update"] = "update"
    requires_reply: bool | None = Field(
        default=None, description="Default: true for a query or task."
    )
    correlation_id: Line = ""
    task_summary: str = Field(default="", description="One line, shown to the person.")


class Send(Note):
    instance_name: Line


class Broadcast(Note):
    targets: Texts = Field(default_factory=list)
    team: Line = ""
    tags: Texts = Field(default_factory=list)


class Delegate(Arguments):
    target_instance: Line
    task: Text
    success_criteria: str = ""
    context: str = Field("", description="What it must know. It cannot see your conversation.")
    correlation_id: Line = ""


class Question(Arguments):
    target_instance: Line
    question: Text
    context: str = ""
    correlation_id: Line = ""


class Report(Arguments):
    summary: Text
    target_instance: Line = Field("", description="Default: whoever asked.")
    correlation_id: Line = ""
    artifacts: Texts = Field(default_factory=list, description="Paths, commits or links.")


def send_to_instance(agent: Agent, args: Send) -> Json:
    if args.request_kind == "report" and not args.requires_reply:
        errand = _errand_for(agent, args.instance_name, args.correlation_id)
        if errand and errand.state is not State.ANSWERED:
            return _answer(agent, errand, args.message)
    return _send(agent, [colleague(agent, args.instance_name)], args)


def broadcast(agent: Agent, args: Broadcast) -> Json:
    targets = select(agent, args.targets, args.team, args.tags)
    if not targets:
        raise UserError("No other agent matches. list_instances shows who there is.")
    return _send(agent, targets, args)


def delegate_task(agent: Agent, args: Delegate) -> Json:
    body = _sections(args.task, {"Done when": args.success_criteria, "Context": args.context})
    note = Note(message=body, request_kind="task", correlation_id=args.correlation_id)
    return _send(agent, [colleague(agent, args.target_instance)], note, about=args.task)


def request_information(agent: Agent, args: Question) -> Json:
    body = _sections(args.question, {"Context": args.context})
    note = Note(message=body, request_kind="query", correlation_id=args.correlation_id)
    return _send(agent, [colleague(agent, args.target_instance)], note, about=args.question)


def report_result(agent: Agent, args: Report) -> Json:
    body = _sections(args.summary, {"Artifacts": "\n".join(args.artifacts)})
    if errand := _errand_for(agent, args.target_instance, args.correlation_id):
        if errand.state is State.ANSWERED:
            raise UserError(f"{errand.sender} has its result. To add more, use send_to_instance.")
        return _answer(agent, errand, body)
    if not args.target_instance:
        raise UserError("No agent waits for a result from this turn. Give target_instance.")
    note = Note(message=body, request_kind="report", correlation_id=args.correlation_id)
    return _send(agent, [colleague(agent, args.target_instance)], note)


def _errand_for(agent: Agent, sender: str, correlation_id: str) -> Errand | None:
    """The one that is named, else the one in hand: models mistype and invent ids."""
    errands = Errands(agent.fleet.db)
    in_hand = errands.get(trail_of(agent).errand)
    named = errands.named(agent.name, correlation_id)
    named.sort(key=lambda errand: (errand != in_hand, errand.state is State.ANSWERED))
    return next((one for one in (*named, in_hand) if one and sender in ("", one.sender)), None)


def _answer(agent: Agent, errand: Errand, result: str) -> Json:
    delegation.answer(agent.fleet, errand, trail_of(agent), result)
    return {"to": [errand.sender], "correlation_id": errand.correlation_id, "status": _QUEUED}


def _send(agent: Agent, targets: Sequence[Agent], note: Note, about: str = "") -> Json:
    fleet, kind = agent.fleet, Kind(note.request_kind)
    asks = kind in (Kind.TASK, Kind.QUERY) if note.requires_reply is None else note.requires_reply
    letter = Letter(
        sender=agent.name,
        target="",
        kind=kind,
        body=fleet.redact.certain(note.message),
        subject=subject_of(fleet, note.task_summary or about or note.message),
        correlation_id=fleet.redact(note.correlation_id) or (secrets.token_hex(4) if asks else ""),
        wants_reply=asks,
        trail=hops.onward(agent),
    )
    held = hops.pass_on(agent, [_addressed(agent, letter, target) for target in targets])
    receipt = {
        "to": [target.name for target in targets],
        "correlation_id": letter.correlation_id,
        "status": _HELD.format(held) if held else (_REPLY_FOLLOWS if asks else _QUEUED),
        "not_taking_turns": {target.name: target.state for target in targets if target.holds},
    }
    return {key: value for key, value in receipt.items() if value}


def _addressed(sender: Agent, letter: Letter, target: Agent) -> Letter:
    errand_id = None
    if letter.wants_reply:
        trail, about = trail_of(sender), (letter.correlation_id, letter.subject)
        errand = Errand(sender.name, target.name, *about, trail.errand, trail.watched)
        errand_id = Errands(sender.fleet.db).add(errand)
    return replace(letter, target=target.name, trail=replace(letter.trail, errand=errand_id))


def _sections(first: str, others: dict[str, str]) -> str:
    return "\n\n".join([first, *(f"{title}:\n{text}" for title, text in others.items() if text)])


TOOLS = (
    Tool("send_to_instance", "Message another agent.", ToolSet.MINIMAL, Send, send_to_instance),
    Tool(
        "delegate_task",
        "Hand work to another agent. Its result starts a new turn of yours.",
        ToolSet.STANDARD,
        Delegate,
        delegate_task,
    ),
    Tool(
        "report_result",
        "Return the finished result of another agent's task or question, once.",
        ToolSet.MINIMAL,
        Report,
        report_result,
    ),
    Tool(
        "request_information",
        "Ask another agent. Its answer starts a new turn of yours.",
        ToolSet.STANDARD,
        Question,
        request_information,
    ),
    Tool(
        "broadcast",
        "Message the targets, a team and agents with any of the tags. With none given, everyone.",
        ToolSet.STANDARD,
        Broadcast,
        broadcast,
    ),
)


def install(fleet: Fleet) -> None:
    offer(fleet, TOOLS)
