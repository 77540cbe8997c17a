"""The tools with which agents write to each other."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from adapters.redaction.redactor import Redactor
from adapters.session import Json
from agend.errors import UserError
from agend.features.cooperation.agent_message import SUBJECT_CHARS, AgentMessage, MessageKind
from agend.features.cooperation.delegations import Delegation, DelegationStore
from agend.features.cooperation.holding import HeldMessages
from agend.features.cooperation.members import Members
from agend.features.cooperation.results import DelegationResults
from agend.fleet.agent import Agent
from agend.fleet.tools import Arguments, Line, Text, Texts, Tool, Toolbox, ToolSet
from agend.sentences import plain
from agend.services.hops import HOPS, HopContext
from agend.wording import clip

_SEND = "Message another agent."
_REPORT = "Return the finished result of another agent's task or question, once."
_DELEGATE = "Hand work to another agent. Its result starts a new turn of yours."
_ASK = "Ask another agent. Its answer starts a new turn of yours."
_BROADCAST = (
    "Message the targets, a team and agents with any of the tags. With none given, everyone."
)
_QUEUED = "Queued."
_REPLY_FOLLOWS = "Queued. The answer will start a new turn of yours: do not wait or poll for it."
_HELD = "Held, because {}. The person is asked about it. Do not send it again; end your turn."


class MessageArgs(Arguments):
    message: Text
    request_kind: Literal["query", "task", "report", "update"] = "update"
    requires_reply: bool | None = Field(
        default=None, description="Default: true for a query or task."
    )
    correlation_id: Line = ""
    task_summary: str = Field(default="", description="One line, shown to the person.")


class SendArgs(MessageArgs):
    instance_name: Line


class BroadcastArgs(MessageArgs):
    targets: Texts = Field(default_factory=list)
    team: Line = ""
    tags: Texts = Field(default_factory=list)


class DelegateArgs(Arguments):
    target_instance: Line
    task: Text
    success_criteria: str = ""
    context: str = Field("", description="What it must know. It cannot see your conversation.")
    correlation_id: Line = ""


class QuestionArgs(Arguments):
    target_instance: Line
    question: Text
    context: str = ""
    correlation_id: Line = ""


class ReportArgs(Arguments):
    summary: Text
    target_instance: Line = Field("", description="Default: whoever asked.")
    correlation_id: Line = ""
    artifacts: Texts = Field(default_factory=list, description="Paths, commits or links.")


@dataclass(eq=False, repr=False)
class MessageTools:
    redact: Redactor
    members: Members
    delegations: DelegationStore
    results: DelegationResults
    held: HeldMessages

    def install(self, toolbox: Toolbox) -> None:
        toolbox.add(
            Tool("send_to_instance", _SEND, ToolSet.MINIMAL, SendArgs, self._send),
            Tool("report_result", _REPORT, ToolSet.MINIMAL, ReportArgs, self._report),
            Tool("delegate_task", _DELEGATE, ToolSet.STANDARD, DelegateArgs, self._delegate),
            Tool("request_information", _ASK, ToolSet.STANDARD, QuestionArgs, self._ask),
            Tool("broadcast", _BROADCAST, ToolSet.STANDARD, BroadcastArgs, self._broadcast),
        )

    def _send(self, agent: Agent, args: SendArgs) -> Json:
        if args.request_kind == "report" and not args.requires_reply:
            asked = self._delegation_for(agent, args.instance_name, args.correlation_id)
            if asked and not asked.answered:
                return self._answer(agent, asked, args.message)
        return self._write(agent, [self.members.other(agent, args.instance_name)], args)

    def _broadcast(self, agent: Agent, args: BroadcastArgs) -> Json:
        targets = self.members.others(agent, args.targets, args.team, args.tags)
        if not (args.targets or args.team or args.tags):
            reached = self.members.agents.reached_by(agent)
            targets = [target for target in targets if target.name in reached]
        if not targets:
            raise UserError("No other agent matches. list_instances shows who there is.")
        return self._write(agent, targets, args)

    def _delegate(self, agent: Agent, args: DelegateArgs) -> Json:
        body = _sections(args.task, {"Done when": args.success_criteria, "Context": args.context})
        task = MessageArgs(message=body, request_kind="task", correlation_id=args.correlation_id)
        target = self.members.other(agent, args.target_instance)
        return self._write(agent, [target], task, about=args.task)

    def _ask(self, agent: Agent, args: QuestionArgs) -> Json:
        body = _sections(args.question, {"Context": args.context})
        query = MessageArgs(message=body, request_kind="query", correlation_id=args.correlation_id)
        target = self.members.other(agent, args.target_instance)
        return self._write(agent, [target], query, about=args.question)

    def _report(self, agent: Agent, args: ReportArgs) -> Json:
        body = _sections(args.summary, {"Artifacts": "\n".join(args.artifacts)})
        if asked := self._delegation_for(agent, args.target_instance, args.correlation_id):
            if asked.answered:
                raise UserError(
                    f"{asked.sender} has its result. To add more, use send_to_instance."
                )
            return self._answer(agent, asked, body)
        if not args.target_instance:
            raise UserError("No agent waits for a result from this turn. Give target_instance.")
        report = MessageArgs(
            message=body, request_kind="report", correlation_id=args.correlation_id
        )
        return self._write(agent, [self.members.other(agent, args.target_instance)], report)

    def _delegation_for(self, agent: Agent, sender: str, correlation_id: str) -> Delegation | None:
        """The one that is named, else the one in hand: models mistype and invent ids."""
        in_hand = self.delegations.get(agent.store.get(HOPS).delegation)
        named = self.delegations.named(agent.name, correlation_id)
        named.sort(key=lambda one: (one != in_hand, one.answered))
        return next((one for one in (*named, in_hand) if one and sender in ("", one.sender)), None)

    def _answer(self, agent: Agent, asked: Delegation, result: str) -> Json:
        self.results.answer(asked, agent.store.get(HOPS), result)
        return {"to": [asked.sender], "correlation_id": asked.correlation_id, "status": _QUEUED}

    def _write(
        self, agent: Agent, targets: Sequence[Agent], args: MessageArgs, about: str = ""
    ) -> Json:
        kind, redact, own = MessageKind(args.request_kind), self.redact, agent.store.get(HOPS)
        is_request = kind in (MessageKind.TASK, MessageKind.QUERY)
        asks = is_request if args.requires_reply is None else args.requires_reply
        body = redact.certain(args.message)
        subject = clip(plain(redact(args.task_summary or about or args.message)), SUBJECT_CHARS)
        reference = redact(args.correlation_id) or (secrets.token_hex(4) if asks else "")

        def copy_for(target: str) -> AgentMessage:
            asked = Delegation(agent.name, target, reference, subject, own.delegation, own.watched)
            delegation = self.delegations.add(asked) if asks else None
            onward = HopContext(own.chain, own.hops + 1, delegation, own.watched, person=own.person)
            return AgentMessage(agent.name, target, kind, body, subject, onward, reference, asks)

        held = self.held.deliver_or_hold(agent, [copy_for(target.name) for target in targets])
        receipt = {
            "to": [target.name for target in targets],
            "correlation_id": reference,
            "status": _HELD.format(held) if held else (_REPLY_FOLLOWS if asks else _QUEUED),
            "not_taking_turns": {target.name: target.state for target in targets if target.holds},
        }
        return {key: value for key, value in receipt.items() if value}


def _sections(first: str, others: dict[str, str]) -> str:
    return "\n\n".join([first, *(f"{title}:\n{text}" for title, text in others.items() if text)])
