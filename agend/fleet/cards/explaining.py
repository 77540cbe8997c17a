"""An approval in the person's terms: who wants to do what, and why it has to ask."""

import os
from pathlib import Path

from adapters.events import ApprovalRequested, Category
from adapters.session import Permissions
from agend.fleet.agent import Agent
from agend.locales import Translator
from agend.wording import clip, tool_title

LINE_CHARS = 300

_ON_FILES = (Category.EDIT, Category.READ, Category.SEARCH)


def heading_of(agent: Agent, request: ApprovalRequested, text: Translator) -> str:
    who = text("cards.subagent", agent=agent.name) if request.by_subagent else agent.name
    subject, inside = _subject(agent, request)
    lines = [
        wants(who, request.kind, request.tool, text),
        clip(subject, LINE_CHARS),
        request.reason and f"💬 {clip(request.reason, LINE_CHARS)}",
        *(_reach(request, text) or [text(_why(agent, request, inside))]),
    ]
    return "\n".join(filter(None, lines))


def in_a_line(agent: Agent, request: ApprovalRequested, text: Translator) -> str:
    what = _subject(agent, request)[0] or request.detail
    if request.kind is Category.OTHER:
        what = f"{tool_title(request.tool)} {what}".strip() or text("cards.do_more")
    line = text("progress.line", category=text(f"progress.{request.kind}"), subjects=what)
    return f"🔐 {line}"


def wants(who: str, kind: Category, tool: str, text: Translator) -> str:
    what = text(f"cards.do_{kind}") if kind is not Category.OTHER else ""
    what = what or (text("cards.do_tool", tool=tool_title(tool)) if tool else text("cards.do_more"))
    return text("cards.wants", who=who, what=what)


def within(file: str, directory: Path) -> str:
    """Its path from the directory. Empty if it is elsewhere, or a link leads there."""
    if file.startswith("~") or "\0" in file:
        return ""
    path, root = (Path(os.path.realpath(one)) for one in (directory / file, directory))
    return str(path.relative_to(root)) if path.is_relative_to(root) else ""


def _subject(agent: Agent, request: ApprovalRequested) -> tuple[str, list[str]]:
    """What it is about, and what `within` gives for each of its files."""
    directory = agent.directory_in_use
    files = request.subject.split(", ") if request.subject and request.kind in _ON_FILES else []
    inside = [within(file, directory) for file in files]
    named = ", ".join(short or file for short, file in zip(inside, files, strict=True))
    return named or request.subject, inside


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
