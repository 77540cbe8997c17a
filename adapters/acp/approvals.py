"""Answers `session/request_permission`: by policy where it can, else by asking the person."""

import difflib
import json
import uuid
from collections.abc import Callable
from dataclasses import replace

from adapters.acp import policy
from adapters.acp.shapes import objects_at, text_at
from adapters.acp.tools import AcpToolCall
from adapters.events import ApprovalRequested, Category, Event, QuestionAsked
from adapters.pending import PendingRequests
from adapters.session import Access, Decision, Json, Permissions, SessionSpec

CANCELLED: Json = {"outcome": {"outcome": "cancelled"}}
# What a person allowed from now on: a conversation, a tool, and its command or files.
Grants = set[tuple[str, str, str]]


class AcpApprovals(PendingRequests):
    """The agent is only ever told "once", as its own "always" covers far more than was shown."""

    def __init__(self, spec: SessionSpec, grants: Grants, emit: Callable[[Event], None]) -> None:
        super().__init__(emit)
        self.refuse_all = False
        self.written_answer = ""  # a reply that was none of the options, still to be passed on
        self._spec = spec
        self._grants = grants

    async def decide(self, session_id: str, call: AcpToolCall, request: Json) -> Json:
        options = objects_at(request, "options")
        if self.refuse_all:
            return refuse(request)
        if is_question(request):
            return await self._ask_question(call.title, options)
        if policy.allows(call, self._spec):
            return _choose(options, allow=True)
        grant = (session_id, call.name, self._scope(call))
        if grant in self._grants:
            return _choose(options, allow=True)
        subject = "" if call.command else ", ".join(call.paths) or call.title
        detail = _detail(call, request)
        (reply,) = await self._ask(
            ApprovalRequested(uuid.uuid4().hex, call.name, subject, detail, call.has_arguments)
        )
        if reply is None:
            return CANCELLED
        if reply == Decision.ALLOW_ALWAYS and call.has_arguments:
            self._grants.add(grant)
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

    async def ask(self, question: str, options: tuple[str, ...]) -> str | None:
        """An option or free text; nothing if the question was withdrawn or turned down."""
        (reply,) = await self._ask(QuestionAsked(uuid.uuid4().hex, question, options))
        return None if isinstance(reply, Decision) else reply

    async def _ask_question(self, question: str, options: list[Json]) -> Json:
        by_name = {text_at(option, "name"): option for option in options}
        reply = await self.ask(question, tuple(by_name)) or ""
        if reply in by_name:
            return _select(by_name[reply])
        self.written_answer = reply
        return CANCELLED

    def _scope(self, call: AcpToolCall) -> str:
        if call.category in (Category.READ, Category.EDIT) and call.paths:
            paths = (path.replace("\0", "") for path in call.paths)
            return repr(sorted({policy.real_path(path, self._spec.directory) for path in paths}))
        return call.command or json.dumps(call.arguments, sort_keys=True)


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


def _detail(call: AcpToolCall, request: Json) -> str:
    if shown := call.command or text_at(call.arguments, "diff"):
        return shown
    diffs = [_diff(part) for part in objects_at(request, "toolCall", "content") if "path" in part]
    if diffs or not call.arguments:
        return "\n".join(diffs)
    return json.dumps(call.arguments, ensure_ascii=False, indent=1)


def _diff(change: Json) -> str:
    path = text_at(change, "path")
    old, new = (text_at(change, side).splitlines() for side in ("oldText", "newText"))
    return "\n".join(difflib.unified_diff(old, new, path, path, lineterm=""))
