"""Puts the CLI's permission requests and the agent's questions to the person."""

import uuid
from collections.abc import Callable

from adapters.claude.access import may_write_unasked
from adapters.claude.grants import ClaudeGrants
from adapters.claude.tools import describe, kind_of, written_by
from adapters.events import ApprovalRequested, Category, Event, ReplyDelivered
from adapters.pending import PendingRequests, denied_with, listed, question_from
from adapters.preview import preview_of_edit
from adapters.session import Decision, Json, Permissions
from adapters.tools.classify import Classifier

DENIED = {"behavior": "deny", "message": "The user denied this. Do not try it another way."}
NETWORK = "SandboxNetworkAccess"  # a sandboxed command waits to connect to a host
UNANSWERED = "(The user chose not to answer.)"


class ClaudeApprovals(PendingRequests):
    def __init__(
        self, classifier: Classifier, grants: ClaudeGrants, emit: Callable[[Event], None]
    ) -> None:
        super().__init__(emit)
        self._classifier = classifier
        self._grants = grants

    async def decide(self, request: Json) -> Json:
        name, arguments, access = request["tool_name"], request["input"], self._grants.access
        if name == "AskUserQuestion":
            return _allow({**arguments, "answers": await self._interview(arguments["questions"])})
        if access.level is Permissions.FULL:  # the CLI's own bypass refuses root
            return _allow(arguments)
        if may_write_unasked(access, name, arguments) or (name == NETWORK and access.network):
            return _allow(arguments)
        offered = self._grants.offered_in(request)
        asked = self._describe(request, can_remember=bool(offered))
        (reply,) = await self._ask(asked)
        if isinstance(reply, str):
            self._emit(ReplyDelivered(asked.request_id))
            return {**DENIED, "message": denied_with(reply)}
        if reply not in (Decision.ALLOW_ONCE, Decision.ALLOW_ALWAYS):
            return DENIED
        if name == NETWORK:
            self._grants.add_host(arguments["host"])
        elif reply is Decision.ALLOW_ALWAYS:
            await self._grants.add(offered)
        return _allow(arguments)

    def _describe(self, request: Json, can_remember: bool) -> ApprovalRequested:
        name, arguments, request_id = request["tool_name"], request["input"], uuid.uuid4().hex
        if name == NETWORK:
            host = arguments["host"]
            return ApprovalRequested(
                request_id, "Bash", "", host, can_remember, network=True, kind=Category.WEB
            )
        call, kind = describe(self._classifier, "", name, arguments), kind_of(name)
        own_reason = arguments.get("description") if kind is Category.COMMAND else ""
        # The CLI's other reasons name its own workings.
        is_hooks = request.get("decision_reason_type") == "hook"
        file = "" if kind is Category.COMMAND else next(iter(call.paths), "")
        return ApprovalRequested(
            request_id,
            name,
            call.subject if kind is Category.SKILL else file,
            _preview(name, arguments) or call.detail,
            can_remember,
            leaves_sandbox=bool(arguments.get("dangerouslyDisableSandbox")),
            kind=kind,
            reason=str((is_hooks and request.get("decision_reason")) or own_reason or ""),
            by_subagent=bool(request.get("agent_id")),
            has_sandbox=self._grants.access.sandboxed,
        )

    async def _interview(self, questions: list[Json]) -> dict[str, str]:
        asked = [question_from(one, multiple=bool(one.get("multiSelect"))) for one in questions]
        replies = await self._ask(*asked)
        if None not in replies:
            for question in asked:
                self._emit(ReplyDelivered(question.request_id))
        return {
            question.question: ", ".join(listed(reply)) or UNANSWERED
            for question, reply in zip(asked, replies, strict=True)
        }


def _allow(arguments: Json) -> Json:
    return {"behavior": "allow", "updatedInput": arguments}


def _preview(name: str, arguments: Json) -> str:
    return preview_of_edit(arguments) if written_by(name, arguments) else ""
