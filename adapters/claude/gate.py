"""Puts each tool call to the session's gate, from a `PreToolUse` callback."""

import contextlib
from pathlib import Path

from adapters.claude.approvals import NETWORK
from adapters.claude.errors import UPGRADE
from adapters.claude.plan_mode import ENTER, EXIT, ClaudePlanMode
from adapters.claude.tools import MAX_REMEMBERED, SHELLS, is_read_only, written_by
from adapters.claude.wire import Wire
from adapters.gate import GateChecks, absolute
from adapters.session import Gate, Json, ToolCall
from adapters.transport.peer import Refused

CALLBACK = "gate"
WAIT_SECONDS = 20 * 86_400  # the CLI's timers overflow at 24 days
HOOKS = {
    "PreToolUse": [{"hookCallbackIds": [CALLBACK], "timeout": WAIT_SECONDS, "onFailure": "block"}]
}


class ClaudeGate:
    def __init__(self, gate: Gate, directory: Path, plan_mode: ClaudePlanMode) -> None:
        self.checks = GateChecks(gate)
        self._directory = directory
        self._plan_mode = plan_mode
        self._install_problem = ""
        self._passed: dict[str, int] = {}  # the hash of each call, by its id

    @property
    def problem(self) -> str:
        return self._install_problem or self.checks.problem

    async def verify(self, wire: Wire, initialized: Json) -> None:
        """Find out whether the CLI will call the hook, given its reply to `initialize`."""
        listing: Json = {}
        with contextlib.suppress(Refused):
            listing = await wire.request("get_hooks_listing")
        self._install_problem = install_problem(initialized, listing)

    async def on_hook(self, request: Json) -> Json:
        """Never answers "allow", which would skip the CLI's own approval."""
        use = request["input"]
        self._directory = Path(use.get("cwd") or self._directory)
        call = self._call(use["tool_name"], use["tool_input"])
        if reason := await self.checks.refusal(call):
            denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
            return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}
        self._passed[use["tool_use_id"]] = hash(call)
        if len(self._passed) > MAX_REMEMBERED:
            del self._passed[next(iter(self._passed))]
        return {}

    async def on_permission(self, request: Json) -> Json | None:
        """The denial of a call that one of the person's hooks has rewritten since it passed."""
        call = self._call(request["tool_name"], request["input"])
        if call.name == NETWORK or self._passed.get(request.get("tool_use_id", "")) == hash(call):
            return None
        reason = await self.checks.refusal(call)
        return {"behavior": "deny", "message": reason} if reason else None

    def _call(self, name: str, arguments: Json) -> ToolCall:
        command = str(arguments.get("command", "")) if name in SHELLS else ""
        writes = absolute(written_by(name, arguments), self._directory)
        is_plan_file = bool(writes) and all(map(self._plan_mode.is_plan_file, writes))
        read_only = is_plan_file or is_read_only(name, arguments)
        return ToolCall(name, command, writes, arguments, read_only, plans=name in (ENTER, EXIT))


def install_problem(initialized: Json, listing: Json) -> str:
    if not (initialized.get("hook_on_failure_supported") and listing):
        return f"this Claude Code is too old to enforce guards; run `{UPGRADE}`"
    if not initialized.get("hooks_applied"):
        return "Claude Code did not accept AgEnD's hook"
    if listing.get("bareMode"):  # it accepts the hook, and never calls it
        return "Claude Code runs no hooks with --bare or CLAUDE_CODE_SIMPLE"
    if listing.get("policy", {}).get("disabledByPolicy"):
        return "your organisation's policy turns off Claude Code's hooks"
    return ""
