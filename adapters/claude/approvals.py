"""Puts the CLI's permission requests and the agent's questions to the person."""

import uuid
from collections.abc import Callable

from adapters.claude.access import may_write_unasked, rule
from adapters.claude.tools import SHELLS, describe, written_by
from adapters.events import ApprovalRequested, Event, QuestionAsked
from adapters.pending import PendingRequests
from adapters.preview import preview_of_edit
from adapters.session import Decision, Json, Permissions, SessionSpec

UNSANDBOXED = "dangerouslyDisableSandbox"
DENIED = {"behavior": "deny", "message": "The user denied this. Do not try it another way."}
NETWORK = "SandboxNetworkAccess"  # a sandboxed command waits to connect to a host
UNANSWERED = "(The user chose not to answer.)"


class ClaudeApprovals(PendingRequests):
    def __init__(self, spec: SessionSpec, emit: Callable[[Event], None]) -> None:
        super().__init__(emit)
        self.access = spec.access
        self._classifier = spec.classifier
        self._granted: list[Json] = []

    def granted_rules(self) -> list[str] | None:
        """What was allowed from now on, modes apart. None if no rule can name it: a folder."""
        if any(grant["type"] not in ("addRules", "setMode") for grant in self._granted):
            return None
        rules = (each for grant in self._granted for each in grant.get("rules", ()))
        return [rule(each["toolName"], each.get("ruleContent")) for each in rules]

    async def decide(self, request: Json) -> Json:
        name, arguments = request["tool_name"], request["input"]
        if name == "AskUserQuestion":
            return _allow({**arguments, "answers": await self._interview(arguments["questions"])})
        if self.access.level is Permissions.FULL:  # the CLI's own bypass refuses root
            return _allow(arguments)
        if may_write_unasked(self.access, name, arguments):
            return _allow(arguments)
        if name == NETWORK and self.access.network:
            return _allow(arguments)
        grants = _grants(request)
        (reply,) = await self._ask(self._describe(request, can_remember=bool(grants)))
        if reply == Decision.ALLOW_ALWAYS:
            self._granted += grants
            return {**_allow(arguments), "updatedPermissions": grants}
        if reply == Decision.ALLOW_ONCE:
            return _allow(arguments)
        if reply in (Decision.DENY, None):
            return DENIED
        return {**DENIED, "message": f"The user denied this, and said: {reply}"}

    def _describe(self, request: Json, can_remember: bool) -> ApprovalRequested:
        name, arguments = request["tool_name"], request["input"]
        if name == NETWORK:
            return ApprovalRequested(
                _new_id(), "Bash", "", arguments["host"], can_remember, network=True
            )
        call = describe(self._classifier, "", name, arguments)
        subject = next(iter(call.paths), "") or request.get("decision_reason") or ""
        detail = _preview(name, arguments) or call.detail
        return ApprovalRequested(
            _new_id(),
            name,
            subject.removeprefix(UNSANDBOXED),  # the CLI gives the argument's name as its reason
            detail,
            can_remember,
            leaves_sandbox=bool(arguments.get(UNSANDBOXED)),
        )

    async def _interview(self, questions: list[Json]) -> dict[str, str]:
        asked = [
            QuestionAsked(_new_id(), q["question"], tuple(o["label"] for o in q["options"]))
            for q in questions
        ]
        return {
            event.question: UNANSWERED if isinstance(reply, Decision | None) else reply
            for event, reply in zip(asked, await self._ask(*asked), strict=True)
        }


def _new_id() -> str:
    return uuid.uuid4().hex


def _allow(arguments: Json) -> Json:
    return {"behavior": "allow", "updatedInput": arguments}


def _grants(request: Json) -> list[Json]:
    """The CLI's suggestions for "from now on", kept out of the project's settings file."""
    suggestions = request.get("permission_suggestions") or []
    if request["tool_name"] in SHELLS:  # allowing one command must not allow every edit
        suggestions = [s for s in suggestions if s["type"] == "addRules"]
    return [{**suggestion, "destination": "session"} for suggestion in suggestions]


def _preview(name: str, arguments: Json) -> str:
    if name == "ExitPlanMode":
        return str(arguments.get("plan") or "")
    return preview_of_edit(arguments) if written_by(name, arguments) else ""
