"""Tool calls and results as the model saw them, which is all that older rollouts have."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from adapters.codex import items
from adapters.events import Category, ToolStarted
from adapters.session import Json
from adapters.tools.classify import Classifier

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
# The kind of each tool, and which of its arguments give the path and the detail.
_TOOLS = {
    "view_image": (Category.READ, "path", ""),
    "read_file": (Category.READ, "file_path", ""),
    "list_dir": (Category.SEARCH, "dir_path", ""),
    "grep_files": (Category.SEARCH, "path", "pattern"),
    "spawn_agent": (Category.SUBAGENT, "", "message"),
    "send_input": (Category.SUBAGENT, "", "message"),
    "wait_agent": (Category.SUBAGENT, "", ""),
    "close_agent": (Category.SUBAGENT, "", ""),
}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_COMMAND_IN_SCRIPT = re.compile(r"""\b(?:cmd|command)["']?: *(["'`])((?:\\.|(?!\1)[^\\])*+)\1""")
_HEADER_END = re.compile(r"^Wall time.*\n(?:.*\n){0,3}?Output:\n?", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process|Script) running with (?:session|cell) ID (\S+)", re.MULTILINE)
_FAILED_IN_SCRIPT = re.compile(r'"exit_code": ?-?[1-9]')
_BLOCKED = ("Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook")
# A rollout keeps no flag for a tool's error, only the sentence that Codex gave the model.
_ERROR = re.compile(
    r"(?:[\w/-]+ ){0,3}(?:failed|error|aborted|rejected|unsupported|unable)\b", re.I
)


@dataclass(frozen=True, slots=True)
class CallOutput:
    text: str
    ok: bool
    process: str = ""  # while it still runs: the id by which the model asks for more


def name_of(call: Json) -> str:
    return str(call.get("name") or call["type"].removesuffix("_call"))


def arguments_of(call: Json) -> Json:
    arguments: Any = call.get("arguments") or call.get("action") or {}
    with suppress(TypeError, ValueError):  # a model's broken JSON is still a call
        arguments = json.loads(arguments)
    return arguments if isinstance(arguments, dict) else {}


def polled_process(call: Json) -> str:
    """The running command or script that this call asks for more output."""
    arguments = arguments_of(call)
    key = {"write_stdin": "session_id", "wait": "cell_id"}.get(name_of(call))
    return str(arguments.get(key, "")) if key else ""


def describe(classifier: Classifier, call_id: str, call: Json) -> ToolStarted:
    name, arguments = name_of(call), arguments_of(call)
    text = str(call.get("input") or arguments.get("input") or "")
    if name in _SHELL_TOOLS:
        command = items.shell_script(arguments.get("cmd") or arguments.get("command") or "")
        return classifier.command(call_id, name, command, str(arguments.get("workdir") or ""))
    if name == "exec":  # code mode's JavaScript, named for what it plainly runs
        if commands := [_unescape(found[2]) for found in _COMMAND_IN_SCRIPT.finditer(text)]:
            return classifier.command(call_id, name, "\n".join(commands))
        if paths := tuple(_PATCHED_FILE.findall(_unescape(text))):
            return classifier.tool(call_id, name, Category.EDIT, paths=paths)
    if name == "apply_patch":
        paths = tuple(_PATCHED_FILE.findall(text))
        return classifier.tool(call_id, name, Category.EDIT, paths=paths)
    if name == "web_search":
        query = str(arguments.get("query") or arguments.get("url") or "")
        return classifier.tool(call_id, name, Category.WEB, detail=query, arguments=arguments)
    if name not in _TOOLS:
        detail = text or items.compact(arguments)
        return classifier.tool(call_id, name, Category.OTHER, detail=detail)
    kind, *keys = _TOOLS[name]
    path, detail = (str(arguments.get(key) or "") for key in keys)
    paths = (path,) if path else ()
    return classifier.tool(call_id, name, kind, paths=paths, detail=detail, arguments=arguments)


def has_header(output: str | list[Json]) -> bool:
    return _HEADER_END.search(items.text_of(output)) is not None


def read_output(name: str, output: str | list[Json]) -> CallOutput:
    text = items.text_of(output)
    if text.startswith(_BLOCKED):
        return CallOutput(text, False)
    with suppress(ValueError):
        match json.loads(text):
            case {"output": str(body), "metadata": {"exit_code": int(code)}}:
                return CallOutput(body, code == 0)
    end = _HEADER_END.search(text)
    header, body = (text[: end.end()], text[end.end() :]) if end else ("", text)
    if running := _RUNNING.search(header):
        return CallOutput(body, True, running[1])
    if codes := _EXIT_CODE.findall(header):
        return CallOutput(body, codes[-1] == "0")
    if header.startswith("Script "):
        completed = header.startswith("Script completed")
        return CallOutput(body, completed and not _FAILED_IN_SCRIPT.search(body))
    if name in (*_SHELL_TOOLS, "apply_patch"):  # with no exit code, it was refused or aborted
        return CallOutput(text, text.startswith("Success."))
    return CallOutput(body, not _ERROR.match(body))


def _unescape(literal: str) -> str:
    return re.sub(r"\\(.)", lambda it: {"n": "\n", "t": "\t"}.get(it[1], it[1]), literal)
