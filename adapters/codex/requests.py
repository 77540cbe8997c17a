"""What Codex asks of its client: approvals, questions and calls to host tools."""

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from adapters.codex import escalation, instructions, items
from adapters.codex.permissions import is_free_read, may_write_unasked
from adapters.codex.thread import Thread
from adapters.events import (
    ApprovalRequested,
    ApprovalSkipped,
    Category,
    Event,
    ReplyDelivered,
    RequestWithdrawn,
)
from adapters.grants import Grant
from adapters.pending import denied_with, listed, question_from
from adapters.session import Access, Decision, Json, Reply, SessionSpec, ToolReply
from adapters.tasks import Tasks
from adapters.transport.peer import RequestId, RpcError

ACCEPT, DECLINE = {"decision": "accept"}, {"decision": "decline"}


@dataclass(frozen=True, slots=True)
class Approval:
    rpc_id: RequestId
    thread_id: str
    allowed: Json  # the response for each outcome
    denied: Json
    grants: Sequence[Grant] = ()  # what "from now on" adds. Codex is only ever told "once"


@dataclass(frozen=True, slots=True)
class Interview:
    """Questions whose answers Codex takes together."""

    rpc_id: RequestId
    thread_id: str
    keys: dict[str, str]  # Codex's for each question, by our request id
    answers: Json = field(default_factory=dict)


class ServerRequests:
    def __init__(self, thread: Thread, spec: SessionSpec, emit: Callable[[Event], None]) -> None:
        self.access = spec.access
        self._thread = thread
        self._server = thread.server
        self._spec = spec
        self._emit = emit
        self._pending: dict[str, Approval | Interview] = {}
        self._patches: dict[str, Json] = {}  # an approval request does not repeat the diff
        self._skipped: dict[str, str] = {}  # by thread: a command that waits to be asked for again
        self._tasks = Tasks()

    def watch(self, method: str, params: Json) -> None:
        match method, params:
            case "item/started", {"item": {"type": "fileChange"} as item}:
                self._patches[item["id"]] = item
            case "item/completed", {"item": item}:
                self._patches.pop(item["id"], None)
            case "serverRequest/resolved", {"requestId": rpc_id}:
                self.withdraw(lambda pending: pending.rpc_id == rpc_id)
            case "turn/completed", {"threadId": thread_id}:
                self.withdraw(lambda pending: pending.thread_id == thread_id)
                if command := self._skipped.pop(thread_id, ""):
                    self._emit(ApprovalSkipped(command))

    def handle(self, rpc_id: RequestId, method: str, params: Json) -> bool:
        match method:
            case "item/commandExecution/requestApproval":
                self._approve_command(rpc_id, params)
            case "item/fileChange/requestApproval":
                self._approve_patch(rpc_id, params)
            case "item/permissions/requestApproval":
                self._approve_permissions(rpc_id, params)
            case "mcpServer/elicitation/request":
                self._approve_mcp(rpc_id, params)
            case "item/tool/requestUserInput" if params["questions"]:
                self._ask(rpc_id, params)
            case "item/tool/call":
                self._tasks.spawn(self._call_host_tool(rpc_id, params))
            case _:
                return False
        return True

    def answer(self, request_id: str, reply: Reply) -> None:
        match pending := self._pending.get(request_id):
            case Interview():
                self._record(pending, request_id, reply)
            case Approval() if isinstance(reply, str):
                del self._pending[request_id]
                self._tasks.spawn(self._deny_with(pending, request_id, reply))
            case Approval():
                del self._pending[request_id]
                for grant in pending.grants if reply is Decision.ALLOW_ALWAYS else ():
                    self._spec.grants.add(grant)
                allows = reply in (Decision.ALLOW_ONCE, Decision.ALLOW_ALWAYS)
                self._server.respond(pending.rpc_id, pending.allowed if allows else pending.denied)

    def withdraw(self, which: Callable[[Approval | Interview], bool]) -> None:
        for request_id, pending in list(self._pending.items()):
            if which(pending):
                del self._pending[request_id]
                self._emit(RequestWithdrawn(request_id))

    def restrict(self, access: Access) -> None:
        self.access = access
        self._spec.grants.end_session()

    async def close(self) -> None:
        self._spec.grants.end_session()
        await self._tasks.close()

    def _request(self, approval: Approval, request: ApprovalRequested) -> None:
        grants = approval.grants
        if grants and all(self._spec.grants.has(grant.key) for grant in grants):
            self._server.respond(approval.rpc_id, approval.allowed)
            return
        self._pending[request.request_id] = approval
        by_subagent = approval.thread_id != self._thread.id
        self._emit(replace(request, can_remember=bool(grants), by_subagent=by_subagent))

    def _approve_command(self, rpc_id: RequestId, params: Json) -> None:
        command, thread_id = items.shell_script(params.get("command") or ""), params["threadId"]
        reason = params.get("reason") or ""
        directory = Path(params.get("cwd") or self._spec.directory)
        wanted = params.get("additionalPermissions") or {}
        if not (reason or wanted) and is_free_read(self.access, command, directory):
            self._server.respond(rpc_id, ACCEPT)
            return
        is_input = params.get("kind") == "writeStdin"  # for a command that is already running
        if not is_input and (advice := escalation.correction(self.access, command, wanted)):
            if advice == escalation.NO_NETWORK:
                self._skipped[thread_id] = command
            self._tasks.spawn(self._send_back(rpc_id, thread_id, advice))
            return
        if wanted:
            self._skipped.pop(thread_id, None)
        request = ApprovalRequested(
            uuid4().hex,  # Codex's own ids start again with each server
            "exec_command",
            detail=command,
            network=escalation.wants_network(wanted),
            writes=escalation.wanted_writes(wanted),
            # All that tells `require_escalated` from a command that only looks dangerous.
            leaves_sandbox=self.access.sandboxed and bool(reason) and not (wanted or is_input),
            kind=Category.COMMAND,
            reason=reason,
            has_sandbox=self.access.sandboxed,
        )
        reach = json.dumps([wanted, params.get("networkApprovalContext")], sort_keys=True)
        key = (params.get("command"), directory, reach, request.leaves_sandbox)
        grants = [Grant(key, Category.COMMAND, command)] if command and not is_input else []
        self._request(Approval(rpc_id, thread_id, ACCEPT, DECLINE, grants), request)

    async def _send_back(self, rpc_id: RequestId, thread_id: str, advice: str) -> None:
        await self._inject(thread_id, instructions.developer_message(advice))
        self._server.respond(rpc_id, DECLINE)

    async def _deny_with(self, approval: Approval, request_id: str, words: str) -> None:
        message = instructions.developer_message(denied_with(words)) | {"role": "user"}
        is_taken = await self._inject(approval.thread_id, message)
        self._emit(ReplyDelivered(request_id) if is_taken else RequestWithdrawn(request_id))
        self._server.respond(approval.rpc_id, approval.denied)

    async def _inject(self, thread_id: str, message: Json) -> bool:
        """A refusal cannot carry a reason, so that goes into the history first."""
        with contextlib.suppress(RpcError):
            await self._server.call("thread/inject_items", threadId=thread_id, items=[message])
            return True
        return False

    def _approve_patch(self, rpc_id: RequestId, params: Json) -> None:
        patch = self._patches.get(params["itemId"], {"changes": []})
        paths, directory = items.changed_paths(patch), self._spec.directory
        if may_write_unasked(self.access, paths, directory):
            self._server.respond(rpc_id, ACCEPT)
            return
        grants = [Grant(os.path.realpath(directory / path), Category.EDIT, path) for path in paths]
        request = ApprovalRequested(
            *(uuid4().hex, "apply_patch", ", ".join(paths), items.diff_of(patch)),
            kind=Category.EDIT,
            reason=params.get("reason") or "",
        )
        self._request(Approval(rpc_id, params["threadId"], ACCEPT, DECLINE, grants), request)

    def _approve_permissions(self, rpc_id: RequestId, params: Json) -> None:
        """For one turn only, as Codex could not be made to forget more."""
        wanted = {kind: value for kind, value in params["permissions"].items() if value}
        allowed, denied = ({"permissions": given, "scope": "turn"} for given in (wanted, {}))
        request = ApprovalRequested(
            uuid4().hex,
            "",
            detail=json.dumps(wanted, ensure_ascii=False),
            network=escalation.wants_network(wanted),
            writes=escalation.wanted_writes(wanted),
            reason=params.get("reason") or "",
        )
        self._request(Approval(rpc_id, params["threadId"], allowed, denied), request)

    def _approve_mcp(self, rpc_id: RequestId, params: Json) -> None:
        allowed, denied = {"action": "accept", "content": {}}, {"action": "decline"}
        if "message" not in params or (params.get("requestedSchema") or {}).get("required"):
            self._server.respond(rpc_id, denied)  # buttons cannot fill in a form
            return
        given = (params.get("_meta") or {}).get("tool_params")
        detail = params.get("url") or str(given or "")
        request = ApprovalRequested(uuid4().hex, params["serverName"], params["message"], detail)
        self._request(Approval(rpc_id, params["threadId"], allowed, denied), request)

    def _ask(self, rpc_id: RequestId, params: Json) -> None:
        interview = Interview(rpc_id, params["threadId"], {})
        for key, asked in {one["id"]: one for one in params["questions"]}.items():
            question = question_from(asked)
            interview.keys[question.request_id] = key
            self._pending[question.request_id] = interview
            self._emit(question)

    def _record(self, interview: Interview, request_id: str, reply: Reply) -> None:
        interview.answers.setdefault(interview.keys[request_id], {"answers": listed(reply)})
        if len(interview.answers) == len(interview.keys):
            for answered in interview.keys:
                del self._pending[answered]
                self._emit(ReplyDelivered(answered))
            self._server.respond(interview.rpc_id, {"answers": interview.answers})

    async def _call_host_tool(self, rpc_id: RequestId, params: Json) -> None:
        name, arguments = items.host_call(params)
        reply = ToolReply(f"{name} did not finish.", ok=False)
        try:
            reply = await instructions.call(self._spec.tools, name, arguments)
        finally:
            content = [{"type": "inputText", "text": reply.text}]
            self._server.respond(rpc_id, {"contentItems": content, "success": reply.ok})
