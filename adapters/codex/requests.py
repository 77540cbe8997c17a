"""What Codex asks of its client: approvals, questions and calls to host tools."""

import contextlib
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.codex import escalation, instructions, items
from adapters.codex.permissions import is_free_read, may_write_unasked
from adapters.codex.server import AppServer
from adapters.events import (
    ApprovalRequested,
    ApprovalSkipped,
    Event,
    QuestionAsked,
    RequestWithdrawn,
)
from adapters.session import Decision, Json, SessionSpec, ToolReply
from adapters.tasks import Tasks
from adapters.transport.peer import RequestId, RpcError

DECISIONS: dict[str, str] = {
    Decision.ALLOW_ONCE: "accept",
    Decision.ALLOW_ALWAYS: "acceptForSession",
    Decision.DENY: "decline",
}


@dataclass(frozen=True, slots=True)
class ServerRequest:
    rpc_id: RequestId
    thread_id: str
    result: Callable[[Decision | str], Json | None]  # None while the request has more questions


class ServerRequests:
    def __init__(self, server: AppServer, spec: SessionSpec, emit: Callable[[Event], None]) -> None:
        self.access = spec.access
        self.has_grants = False  # something was allowed from now on, which Codex cannot forget
        self._server = server
        self._spec = spec
        self._emit = emit
        self._pending: dict[str, ServerRequest] = {}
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

    def answer(self, request_id: str, reply: Decision | str) -> None:
        self.has_grants |= reply == Decision.ALLOW_ALWAYS
        pending = self._pending.pop(request_id, None)
        if pending and (result := pending.result(reply)) is not None:
            self._server.respond(pending.rpc_id, result)

    def withdraw(self, which: Callable[[ServerRequest], bool]) -> None:
        for request_id, pending in list(self._pending.items()):
            if which(pending):
                del self._pending[request_id]
                self._emit(RequestWithdrawn(request_id))

    async def close(self) -> None:
        await self._tasks.close()

    def _hold(
        self, rpc_id: RequestId, params: Json, result: Callable[[Decision | str], Json | None]
    ) -> str:
        request_id = uuid.uuid4().hex[:12]  # Codex's own ids start again with each server
        self._pending[request_id] = ServerRequest(rpc_id, params["threadId"], result)
        return request_id

    def _approve_command(self, rpc_id: RequestId, params: Json) -> None:
        command = items.shell_script(params.get("command") or "")
        reason = params.get("reason") or ""
        directory = Path(params.get("cwd") or self._spec.directory)
        wanted = params.get("additionalPermissions") or {}
        if not (reason or wanted) and is_free_read(self.access, command, directory):
            self._server.respond(rpc_id, _decision(Decision.ALLOW_ONCE))
            return
        is_input = params.get("kind") == "writeStdin"  # for a command that is already running
        if not is_input and (advice := escalation.correction(self.access, command, wanted)):
            if advice == escalation.NO_NETWORK:
                self._skipped[params["threadId"]] = command
            self._tasks.spawn(self._send_back(rpc_id, params["threadId"], advice))
            return
        if wanted:
            self._skipped.pop(params["threadId"], None)
        self._emit(
            ApprovalRequested(
                self._hold(rpc_id, params, _decision),
                "exec_command",
                reason,
                command,
                network=escalation.wants_network(wanted),
                writes=escalation.wanted_writes(wanted),
                # All that tells `require_escalated` from a command that only looks dangerous.
                leaves_sandbox=self.access.sandboxed and bool(reason) and not (wanted or is_input),
            )
        )

    async def _send_back(self, rpc_id: RequestId, thread_id: str, advice: str) -> None:
        """A refusal cannot carry a reason, so that goes into the history first."""
        message = instructions.developer_message(advice)
        with contextlib.suppress(RpcError):
            await self._server.call("thread/inject_items", threadId=thread_id, items=[message])
        self._server.respond(rpc_id, _decision(Decision.DENY))

    def _approve_patch(self, rpc_id: RequestId, params: Json) -> None:
        patch = self._patches.get(params["itemId"], {"changes": []})
        paths = items.changed_paths(patch)
        if may_write_unasked(self.access, paths, self._spec.directory):
            self._server.respond(rpc_id, _decision(Decision.ALLOW_ONCE))
            return
        request_id = self._hold(rpc_id, params, _decision)
        subject = ", ".join(paths) or params.get("reason") or ""
        self._emit(ApprovalRequested(request_id, "apply_patch", subject, items.diff_of(patch)))

    def _approve_permissions(self, rpc_id: RequestId, params: Json) -> None:
        wanted = {kind: value for kind, value in params["permissions"].items() if value}

        def grant(reply: Decision | str) -> Json:
            scope = "session" if reply == Decision.ALLOW_ALWAYS else "turn"
            return {"permissions": wanted if _allows(reply) else {}, "scope": scope}

        request_id, reason = self._hold(rpc_id, params, grant), params.get("reason") or ""
        self._emit(ApprovalRequested(request_id, "request_permissions", reason, str(wanted)))

    def _approve_mcp(self, rpc_id: RequestId, params: Json) -> None:
        def action(reply: Decision | str) -> Json:
            return {"action": "accept", "content": {}} if _allows(reply) else {"action": "decline"}

        if "message" not in params or (params.get("requestedSchema") or {}).get("required"):
            self._server.respond(rpc_id, action(Decision.DENY))  # buttons cannot fill in a form
            return
        given = (params.get("_meta") or {}).get("tool_params")
        detail = params.get("url") or str(given or "")
        request_id, server = self._hold(rpc_id, params, action), params["serverName"]
        self._emit(
            ApprovalRequested(request_id, server, params["message"], detail, can_remember=False)
        )

    def _ask(self, rpc_id: RequestId, params: Json) -> None:
        questions = {question["id"]: question for question in params["questions"]}
        answers: Json = {}

        def record(key: str, reply: Decision | str) -> Json | None:
            answers[key] = {"answers": [] if isinstance(reply, Decision) else [reply]}
            return {"answers": answers} if len(answers) == len(questions) else None

        for key, question in questions.items():
            options = tuple(option["label"] for option in question.get("options") or ())
            request_id = self._hold(rpc_id, params, partial(record, key))
            self._emit(QuestionAsked(request_id, question["question"], options))

    async def _call_host_tool(self, rpc_id: RequestId, params: Json) -> None:
        name, arguments = items.host_call(params)
        reply = ToolReply(f"{name} did not finish.", ok=False)
        try:
            reply = await instructions.call(self._spec.tools, name, arguments)
        finally:
            content = [{"type": "inputText", "text": reply.text}]
            self._server.respond(rpc_id, {"contentItems": content, "success": reply.ok})


def _allows(reply: Decision | str) -> bool:
    return reply in (Decision.ALLOW_ONCE, Decision.ALLOW_ALWAYS)


def _decision(reply: Decision | str) -> Json:
    return {"decision": DECISIONS.get(reply, "decline")}
