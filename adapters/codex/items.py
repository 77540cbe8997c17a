"""Turns Codex's thread items into events. The stream and the rollout reader share this."""

import json
import shlex
from datetime import UTC, datetime
from pathlib import PurePosixPath

from adapters.events import (
    Category,
    LimitReported,
    PlanUpdated,
    ToolFinished,
    ToolStarted,
)
from adapters.session import Json
from adapters.tools.classify import Classifier
from adapters.tools.todos import plan_step

SHELLS = {"bash", "zsh", "sh"}
RELAY_TOOL = "call_added_tool"  # see `instructions.py`
MINUTES_IN = {"d": 24 * 60, "h": 60, "min": 1}


def tool_started(item: Json, classifier: Classifier) -> ToolStarted | None:
    """None for an item that is not a tool call."""

    def call(
        name: str, kind: Category, detail: str = "", subject: str = "", paths: tuple[str, ...] = ()
    ) -> ToolStarted:
        return classifier.tool(item["id"], name, kind, paths=paths, subject=subject, detail=detail)

    match item["type"]:
        case "commandExecution":
            command, directory = shell_script(item["command"]), item.get("cwd") or ""
            return classifier.command(item["id"], "exec_command", command, directory)
        case "fileChange":
            return call("apply_patch", Category.EDIT, paths=changed_paths(item))
        case "imageView":
            return call("view_image", Category.READ, paths=(item["path"],))
        case "webSearch":
            query, action = item.get("query") or "", _mapping(item.get("action"))
            return classifier.tool(
                item["id"], "web_search", Category.WEB, detail=query, arguments=action
            )
        case "imageGeneration":
            return call("image_generation", Category.OTHER)
        case "dynamicToolCall":
            name, arguments = host_call(item)
            return call(name, Category.OTHER, compact(arguments))
        case "mcpToolCall":
            name = f"{item['server']}.{item['tool']}"
            return call(name, Category.OTHER, compact(item.get("arguments")))
        case "collabAgentToolCall":
            return call(item["tool"], Category.SUBAGENT, item.get("prompt") or "")
        case "subAgentActivity" if item["kind"] != "completed":
            name = "spawn_agent" if item["kind"] == "started" else "message_agent"
            return call(name, Category.SUBAGENT, subject=agent_name(item))
    return None


def tool_finished(item: Json) -> ToolFinished:
    ok = (
        item.get("status", "completed") == "completed"
        and not item.get("exitCode")
        and item.get("success") is not False
    )
    parts = item.get("contentItems") or _mapping(item.get("result")).get("content")
    output = item.get("aggregatedOutput") or _mapping(item.get("error")).get("message")
    return ToolFinished(item["id"], ok, output or text_of(parts))


def shell_script(command: str | list[str]) -> str:
    """The command as the model wrote it, without the shell that Codex wraps around it."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        return str(command)
    match words:
        case [shell, "-c" | "-lc", script] if PurePosixPath(shell).name in SHELLS:
            return script
    return command if isinstance(command, str) else shlex.join(command)


def host_call(call: Json) -> tuple[str, Json]:
    """The name and arguments of the host tool that a dynamic tool call is meant for."""
    arguments = _mapping(call.get("arguments"))
    if call["tool"] == RELAY_TOOL:
        return str(arguments.get("name")), _mapping(arguments.get("arguments"))
    return call["tool"], arguments


def changed_paths(item: Json) -> tuple[str, ...]:
    both = ((c["path"], _mapping(c.get("kind")).get("move_path")) for c in item["changes"])
    return tuple(path for pair in both for path in pair if path)


def diff_of(item: Json) -> str:
    return "\n".join(map(_file_diff, item["changes"]))


def agent_name(item: Json) -> str:
    return PurePosixPath(item.get("agentPath") or "").name


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if part.get("text"))


def plan_updated(steps: list[Json]) -> PlanUpdated:
    return PlanUpdated(tuple(plan_step(s["step"], s["status"]) for s in steps))


def limits_reported(snapshot: Json) -> list[LimitReported]:
    limits = []
    for rank in ("primary", "secondary"):
        if window := snapshot.get(rank):
            span = _span(window.get("windowDurationMins")) or rank
            name = f"{snapshot.get('limitName') or snapshot.get('limitId') or 'codex'} {span}"
            resets = window.get("resetsAt")
            resets_at = datetime.fromtimestamp(resets, UTC) if resets else None
            limits.append(LimitReported(name, window["usedPercent"] / 100, resets_at))
    return limits


def _span(minutes: int | None) -> str:
    if not minutes:
        return ""
    return next(f"{minutes // n}{unit}" for unit, n in MINUTES_IN.items() if minutes % n == 0)


def _file_diff(change: Json) -> str:
    # For a new or deleted file, Codex's "diff" is the bare content.
    sign = {"add": "+", "delete": "-"}.get(change["kind"]["type"], "")
    target = change["kind"].get("move_path") or change["path"]
    lines = [sign + line for line in change["diff"].splitlines()]
    return "\n".join([f"--- {change['path']}", f"+++ {target}", *lines])


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def compact(arguments: object) -> str:
    return json.dumps(arguments, ensure_ascii=False) if arguments else ""
