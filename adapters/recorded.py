"""Rebuilds a past call from its name and detail, which is all that a record of it keeps."""

import posixpath
from pathlib import Path

from adapters.events import Category
from adapters.session import ToolCall

# A category does not tell: `cat notes` is a read, as is a file tool's.
_SHELL_TOOLS = {
    *("Bash", "PowerShell", "Monitor"),
    *("exec", "exec_command", "shell", "shell_command", "local_shell", "container.exec"),
    *("bash", "execute_bash", "execute_cmd"),
}
_PATCH_TOOLS = {"apply_patch"}  # the others write one file, whose name may hold spaces
_READING_TOOLS = {"Read", "read", "fs_read", "read_file", "read_files", "view_image"}


def recorded_call(name: str, category: Category | None, detail: str, directory: Path) -> ToolCall:
    if name in _SHELL_TOOLS:
        return ToolCall(name, command=detail)
    if category is Category.EDIT or (category is Category.WIKI and name not in _READING_TOOLS):
        paths = detail.split() if name in _PATCH_TOOLS else [detail]
        return ToolCall(name, writes=tuple(Path(posixpath.normpath(directory / p)) for p in paths))
    server, dot, tool = name.partition(".")  # how Codex reports an MCP tool
    return ToolCall(f"mcp__{server}__{tool}" if dot else name)
