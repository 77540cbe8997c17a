"""An approval in the person's terms: who wants to do what, and why it has to ask."""

import os
import re
from pathlib import Path

from adapters.events import ApprovalRequested, Category
from adapters.session import Permissions
from agend.fleet.agent import Agent
from agend.locales import Translator
from agend.wording import clip

LINE_CHARS = 300

_ON_FILES = (Category.EDIT, Category.READ, Category.SEARCH)
_MCP_TOOL = re.compile(r"mcp__(.+?)__(.+)|(?:Running: )?@([^/\s]+)/(.+)")
_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")


def explain(agent: Agent, request: ApprovalRequested, text: Translator) -> str:
    who = text("cards.subagent", agent=agent.name) if request.by_subagent else agent.name
    directory = agent.cli.spec.directory if agent.cli else agent.configured.working_directory
    files = request.subject.split(", ") if request.subject and request.kind in _ON_FILES else []
    inside = [within(file, directory) for file in files]
    subject = ", ".join(short or file for short, file in zip(inside, files, strict=True))
    lines = [
        wants(who, request.kind, request.tool, text),
        clip(subject or request.subject, LINE_CHARS),
        request.reason and f"💬 {clip(request.reason, LINE_CHARS)}",
        *(_reach(request, text) or [text(_why(agent, request, inside))]),
    ]
    return "\n".join(filter(None, lines))


def wants(who: str, kind: Category, tool: str, text: Translator) -> str:
    what = text(f"cards.do_{kind}") if kind is not Category.OTHER else ""
    what = what or (text("cards.do_tool", tool=tool_title(tool)) if tool else text("cards.do_more"))
    return text("cards.wants", who=who, what=what)


def tool_title(name: str) -> str:
    """`mcp__github__create_issue` is "create issue (github)"."""
    named = _MCP_TOOL.fullmatch(name)
    server, tool = filter(None, named.groups()) if named else ("", name)
    words = _WORD_BREAK.sub(" ", tool).strip().lower()
    return f"{words} ({server})" if server else words


def within(file: str, directory: Path) -> str:
    """Its path from the directory. Empty if it is elsewhere, or a link leads there."""
    if file.startswith("~") or "\0" in file:
        return ""
    path, root = (Path(os.path.realpath(one)) for one in (directory / file, directory))
    return str(path.relative_to(root)) if path.is_relative_to(root) else ""


def _reach(request: ApprovalRequested, text: Translator) -> list[str]:
    """What allowing it would open, which is reason enough to ask."""
    lines = [text("turn.approval_unsandboxed")] if request.leaves_sandbox else []
    lines += [text("turn.approval_network")] if request.network else []
    return lines + [text("turn.approval_write", folder=folder) for folder in request.writes]


def _why(agent: Agent, request: ApprovalRequested, inside: list[str]) -> str:
    if not all(inside):
        return "cards.why_outside"
    if request.kind is Category.WEB:
        return "turn.approval_network"
    if request.kind is Category.READ and inside:
        return "cards.why_protected"
    if (agent.cli.access.level if agent.cli else agent.settings.permissions) is Permissions.ASK:
        return "cards.why_ask"
    if request.kind is Category.COMMAND and not request.has_sandbox:
        return "cards.why_no_sandbox"
    return "cards.why_protected" if inside else "cards.why_other"
