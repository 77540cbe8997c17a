"""Answers `session/request_permission`: by policy where it can, else by asking the person."""

import difflib
import json
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace

from adapters.acp import policy
from adapters.acp.shapes import objects_at, text_at
from adapters.acp.tools import AcpToolCall
from adapters.events import ApprovalRequested, Category, Event, QuestionAsked, ReplyDelivered
from adapters.grants import Grant
from adapters.pending import PendingRequests, denied_with, listed
from adapters.session import Access, Decision, Json, Permissions, SessionSpec

CANCELLED: Json = {"outcome": {"outcome": "cancelled"}}
_REASON_KEYS = ("description", "__tool_use_purpose", "summary")

# Gets a request's id, its call and the person's words. False if it cannot give them to the model.
PassOn = Callable[[str, AcpToolCall, str], Awaitable[bool]]


class AcpApprovals(PendingRequests):
    """The agent is only ever told "once", as its own "always" covers far more than was shown."""

    def __init__(self, spec: SessionSpec, pass_on: PassOn, emit: Callable[[Event], None]) -> None:
        super().__init__(emit)
        self.refuse_all = False
        # ACP takes only a listed option. These words are still to be passed on, by request id.
        self.written: dict[str, str] = {}
        self._spec = spec
        self._pass_on = pass_on

    async def decide(
        self, session_id: str, call: AcpToolCall, request: Json, *, by_subagent: bool
    ) -> Json:
        options = objects_at(request, "options")
        if self.refuse_all:
            return refuse(request)
        if is_question(request):
            return await self._ask_question(call.title, options)
        if policy.allows(call, self._spec):
            return _choose(options, allow=True)
        grant = self._grant(session_id, call)
        if self._spec.grants.has(grant.key):
            return _choose(options, allow=True)
        asked = replace(_describe(call, request), by_subagent=by_subagent)
        (reply,) = await self._ask(asked)
        if reply is None:
            return CANCELLED
        if reply is Decision.ALLOW_ALWAYS and call.has_arguments:
            self._spec.grants.add(grant)
        if isinstance(reply, str) and not await self._pass_on(asked.request_id, call, reply):
            self.written[asked.request_id] = denied_with(reply)
        return _choose(options, allow=reply in (Decision.ALLOW_ONCE, Decision.ALLOW_ALWAYS))

    def restrict(self, access: Access) -> bool:
        """An agent that was started under FULL may have been told never to ask."""
        if self._spec.access.level is Permissions.FULL:
            return access.level is Permissions.FULL
        self._spec = replace(self._spec, access=access)
        return True

    def needs_arguments(self, call: AcpToolCall, request: Json, *, gated: bool) -> bool:
        """Whether the decision could change once the call's arguments are known."""
        if call.has_arguments or not call.kind or is_question(request):
            return False
        if gated and call.category in (Category.COMMAND, Category.EDIT):
            return True
        return not policy.allows(call, self._spec)

    async def ask(self, *questions: QuestionAsked) -> list[list[str]]:
        """The options or words for each; nothing for one that was withdrawn or turned down."""
        return [listed(reply) for reply in await self._ask(*questions)] if questions else []

    async def _ask_question(self, question: str, options: list[Json]) -> Json:
        by_name = {text_at(option, "name"): option for option in options}
        asked = QuestionAsked(uuid.uuid4().hex, question, tuple(by_name))
        reply = ", ".join(*await self.ask(asked))
        if reply in by_name:
            self._emit(ReplyDelivered(asked.request_id))
            return _select(by_name[reply])
        if reply:
            self.written[asked.request_id] = reply
        return CANCELLED

    def _grant(self, session_id: str, call: AcpToolCall) -> Grant:
        """For that very command, those files, or that tool with those arguments."""
        if call.category in (Category.READ, Category.EDIT) and call.paths:
            paths = (path.replace("\0", "") for path in call.paths)
            scope = repr(sorted({policy.real_path(path, self._spec.directory) for path in paths}))
            covers = ", ".join(call.paths)
        else:
            scope = call.command or json.dumps(call.arguments, sort_keys=True, ensure_ascii=False)
            named = f"{call.name} {scope}" if call.category is Category.OTHER else scope
            covers = _target(call) or named
        return Grant((session_id, call.name, scope), call.category, covers, session_id)


def refuse(request: Json) -> Json:
    return _choose(objects_at(request, "options"), allow=False)


def is_question(request: Json) -> bool:
    """Kiro's v3 engine asks a multiple-choice question as a permission with no way to refuse."""
    options = objects_at(request, "options")
    return len(options) > 1 and all(option.get("kind") == "allow_once" for option in options)


def _choose(options: list[Json], *, allow: bool) -> Json:
    # Ids differ between agents, and Kiro takes "cancelled" as the end of the whole turn.
    kind = "allow_once" if allow else "reject_once"
    return next((_select(option) for option in options if option.get("kind") == kind), CANCELLED)


def _select(option: Json) -> Json:
    return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}


def _describe(call: AcpToolCall, request: Json) -> ApprovalRequested:
    title = "" if call.has_arguments else call.title  # Kiro may give nothing else
    reasons = (text_at(call.arguments, key) for key in _REASON_KEYS)
    return ApprovalRequested(
        uuid.uuid4().hex,
        call.name,
        "" if call.command else ", ".join(call.paths) or title,
        _detail(call, request),
        call.has_arguments,
        kind=call.category,
        reason="" if call.category is Category.OTHER else next(filter(None, reasons), ""),
        has_sandbox=False,
    )


def _target(call: AcpToolCall) -> str:
    if call.category is Category.WEB:
        return text_at(call.arguments, "url") or text_at(call.arguments, "query")
    return call.command


def _detail(call: AcpToolCall, request: Json) -> str:
    if shown := _target(call) or text_at(call.arguments, "diff"):
        return shown
    if call.category is Category.READ and call.paths:
        return ""
    diffs = [_diff(part) for part in objects_at(request, "toolCall", "content") if "path" in part]
    if diffs or not call.arguments:
        return "\n".join(diffs)
    return json.dumps(call.arguments, ensure_ascii=False, indent=1)


def _diff(change: Json) -> str:
    path = text_at(change, "path")
    old, new = (text_at(change, side).splitlines() for side in ("oldText", "newText"))
    return "\n".join(difflib.unified_diff(old, new, path, path, lineterm=""))
