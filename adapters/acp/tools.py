"""Tool calls and their results, as Kiro and OpenCode spell them on the wire and on disk."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from adapters.acp.shapes import at, number_at, object_at, objects_at, text_at
from adapters.events import Category, PlanStep, PlanUpdated, ToolStarted
from adapters.gate import absolute
from adapters.session import Json, ToolCall
from adapters.tools.classify import Classifier
from adapters.tools.todos import plan_step

_KINDS = {
    "execute": Category.COMMAND,
    "read": Category.READ,
    "search": Category.SEARCH,
    "fetch": Category.WEB,
    **dict.fromkeys(("edit", "delete", "move"), Category.EDIT),
}
_NAMES = {
    **dict.fromkeys(("shell", "bash", "execute_bash", "execute_cmd"), Category.COMMAND),
    **dict.fromkeys(("read", "fs_read", "read_file", "read_files"), Category.READ),
    **dict.fromkeys(("write", "edit", "apply_patch", "fs_write", "fs_append"), Category.EDIT),
    **dict.fromkeys(("str_replace", "delete_file", "multiedit", "patch"), Category.EDIT),
    **dict.fromkeys(("glob", "grep", "grep_search", "file_search"), Category.SEARCH),
    "list_directory": Category.SEARCH,
    **dict.fromkeys(("web_fetch", "web_search", "webfetch", "websearch"), Category.WEB),
    **dict.fromkeys(("task", "subagent", "use_subagent", "invoke_sub_agent"), Category.SUBAGENT),
    **dict.fromkeys(("skill", "disclose_context"), Category.SKILL),
}
UNNAMED_SEARCH = "search"  # of a program whose arguments may say where in any way
NEVER_ASK = ("todo_list", "todowrite", "thinking")
# A sub-agent's calls are judged one by one.
_READ_ONLY = (Category.READ, Category.SEARCH, Category.WEB, Category.SKILL, Category.SUBAGENT)
_PATH_KEYS = (
    *("path", "filePath", "filepath", "file_path"),
    *("targetFile", "sourcePath", "destinationPath"),
)
_PATH_LIST_KEYS = ("paths", "image_paths")
_DIRECTORY_KEYS = ("cwd", "workdir", "working_dir")
_DETAIL_KEYS = ("pattern", "query", "url", "description")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$", re.M)
_KIRO_MCP_TOOL = re.compile(r"(?:Running: )?@([^/\s]+)/(\S+)")


@dataclass(frozen=True, slots=True)
class AcpToolCall:
    id: str
    name: str = ""
    kind: str = ""  # ACP's word for it
    title: str = ""
    server: str = ""  # the MCP server that offers it, where the agent says
    arguments: Json = field(default_factory=dict)
    locations: tuple[str, ...] = ()

    def updated(self, update: Json) -> Self:
        """Each message about a call carries only some of its fields."""
        title = text_at(update, "title")
        locations = (text_at(place, "path") for place in objects_at(update, "locations"))
        kiro, filled_in = (object_at(update, "_meta", key) for key in ("kiro", "agend"))
        return replace(
            self,
            # OpenCode's first title is the tool's name.
            name=text_at(kiro, "toolName") or text_at(filled_in, "name") or self.name or title,
            kind=self.kind or text_at(update, "kind"),
            title=title or self.title,
            server=text_at(kiro, "mcpServerName") or text_at(filled_in, "server") or self.server,
            arguments=self.arguments | object_at(update, "rawInput"),
            locations=tuple(dict.fromkeys((*self.locations, *locations))),
        )

    @property
    def category(self) -> Category:
        if self.server:
            return Category.OTHER
        return _KINDS.get(self.kind) or _NAMES.get(self.name, Category.OTHER)

    @property
    def has_arguments(self) -> bool:
        """OpenCode announces a call while the model is still writing its arguments."""
        return bool(self.arguments.keys() - {"cwd"})

    @property
    def command(self) -> str:
        return text_at(self.arguments, "command") if self.category is Category.COMMAND else ""

    @property
    def paths(self) -> tuple[str, ...]:
        found = [*_paths_in(self.arguments), *self.locations]
        found += map(str.strip, _PATCHED_FILE.findall(text_at(self.arguments, "patchText")))
        return tuple(dict.fromkeys(filter(None, found)))

    def for_gate(self, directory: Path, servers: Iterable[str]) -> ToolCall:
        """`servers` are the MCP servers whose tools may be named as OpenCode does."""
        if named := _KIRO_MCP_TOOL.fullmatch(self.name):
            return ToolCall(f"mcp__{named[1]}__{named[2]}", arguments=self.arguments)
        if self.server:
            return ToolCall(f"mcp__{self.server}__{self.name}", arguments=self.arguments)
        spelled = (re.sub(r"[^A-Za-z0-9_-]", "_", server) for server in servers)
        owner = max((s for s in spelled if self.name.startswith(f"{s}_")), key=len, default="")
        if owner and self.name != "apply_patch":
            return ToolCall(
                f"mcp__{owner}_{self.name.removeprefix(owner)}", arguments=self.arguments
            )
        written = self.paths if self.category is Category.EDIT else ()
        read_only = self.category in _READ_ONLY or self.name in (*NEVER_ASK, "question", "lsp")
        writes = absolute(written, directory)
        return ToolCall(self.name, self.command, writes, self.arguments, read_only)

    def started(self, classifier: Classifier) -> ToolStarted:
        return replace(self._classified(classifier), description=self._description)

    @property
    def _description(self) -> str:
        """Kiro adds a purpose to any call. In an MCP tool, the other keys are that tool's data."""
        own = ("description", "explanation") if self.category is not Category.OTHER else ()
        said = (text_at(self.arguments, key) for key in ("__tool_use_purpose", *own))
        return next(filter(None, said), "")

    def _classified(self, classifier: Classifier) -> ToolStarted:
        if self.command:
            directory = "".join(text_at(self.arguments, key) for key in _DIRECTORY_KEYS)
            return classifier.command(self.id, self.name, self.command, directory)
        category, arguments = self.category, self.arguments
        detail = next(filter(None, (text_at(arguments, key) for key in _DETAIL_KEYS)), "")
        if category is Category.OTHER and arguments:
            detail = json.dumps(arguments, ensure_ascii=False)
        subject = ""
        if _NAMES.get(self.name) is Category.SKILL:
            category, subject = Category.SKILL, text_at(arguments, "name")
        elif category is Category.SUBAGENT:
            subject = text_at(arguments, "description")
        return classifier.tool(
            self.id,
            self.name,
            category,
            paths=self.paths,
            subject=subject,
            detail=detail,
            arguments=arguments,
        )


def _paths_in(arguments: Json) -> Iterator[str]:
    for part in (arguments, *objects_at(arguments, "operations")):
        yield from (text_at(part, key) for key in _PATH_KEYS)
        for key in _PATH_LIST_KEYS:
            if isinstance(listed := part.get(key), list):
                yield from (path for path in listed if isinstance(path, str))


def output_of(result: Any) -> str:
    """The text of one item of a Kiro result."""
    if isinstance(result, str):
        return result
    if at(result, "exit_status") is not None:
        return text_at(result, "stdout") + text_at(result, "stderr")
    return "" if result is None else json.dumps(result, ensure_ascii=False)


def exited_badly(result: Any) -> bool:
    """Both agents call a command successful whatever its exit status."""
    if status := text_at(result, "exit_status"):
        return status.split(":")[-1].strip() != "0"
    if isinstance(result, str):
        return bool(re.search(r"\nExit Code: -?[1-9]\d*\s*\Z", result[-40:]))
    return bool(number_at(result, "metadata", "exit") or number_at(result, "exitCode"))


def plan_in(result: Any) -> PlanUpdated | None:
    """The to-do list in a tool's result; neither agent sends it as an ACP plan."""
    steps = [
        PlanStep(text_at(task, "task_description"), task.get("completed") is True)
        for task in objects_at(result, "tasks")
        if "task_description" in task
    ] or plan_steps(objects_at(result, "metadata", "todos"))
    return PlanUpdated(tuple(steps)) if steps else None


def plan_steps(entries: list[Json]) -> list[PlanStep]:
    kept = (entry for entry in entries if entry.get("status") != "cancelled")
    return [plan_step(text_at(entry, "content"), entry.get("status")) for entry in kept]
