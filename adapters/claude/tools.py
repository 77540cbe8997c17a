"""Tool calls and their results as events. The stream and the transcript share these blocks."""

import json
from collections.abc import Iterator
from dataclasses import replace

from adapters.claude import skills
from adapters.claude.prompts import blocks_of, texts_of
from adapters.events import Category, Event, PlanStep, PlanUpdated, ToolFinished, ToolStarted
from adapters.session import Json
from adapters.tools.classify import Classifier
from adapters.tools.todos import plan_step

SHELLS = ("Bash", "PowerShell", "Monitor")
MAX_REMEMBERED = 1000  # calls, and steps of a plan

# The kind of each tool, and which of its arguments give the path, the subject and the detail.
_TOOLS = {
    "Read": (Category.READ, "file_path", "", ""),
    "Edit": (Category.EDIT, "file_path", "", ""),
    "MultiEdit": (Category.EDIT, "file_path", "", ""),
    "Write": (Category.EDIT, "file_path", "", ""),
    "NotebookEdit": (Category.EDIT, "notebook_path", "", ""),
    "Grep": (Category.SEARCH, "path", "", "pattern"),
    "Glob": (Category.SEARCH, "path", "", "pattern"),
    "WebFetch": (Category.WEB, "", "", "url"),
    "WebSearch": (Category.WEB, "", "", "query"),
    "Agent": (Category.SUBAGENT, "", "description", "prompt"),
    "Task": (Category.SUBAGENT, "", "description", "prompt"),
    "Skill": (Category.SKILL, "", "skill", "args"),
}
_OTHER_READERS = {
    *("AskUserQuestion", "LSP", "ListMcpResourcesTool", "ReadMcpResourceTool", "ToolSearch"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskUpdate", "TodoWrite"),
}


def describe(classifier: Classifier, call_id: str, name: str, arguments: Json) -> ToolStarted:
    if name in SHELLS:
        call = classifier.command(call_id, name, str(arguments.get("command", "")))
        call = replace(call, description=str(arguments.get("description") or ""))
        # Its result says only that it has started, which must not pass for a passed test.
        is_detached = name == "Monitor" or arguments.get("run_in_background")
        if is_detached and call.category is Category.TEST:
            return replace(call, category=Category.COMMAND)
        return call
    if name not in _TOOLS:
        detail = json.dumps(arguments, ensure_ascii=False) if arguments else ""
        short_name = name.rpartition("__")[2]
        return classifier.tool(call_id, name, Category.OTHER, subject=short_name, detail=detail)
    kind, *keys = _TOOLS[name]
    path, subject, detail = (str(arguments.get(key) or "") for key in keys)
    if kind is Category.SKILL:
        subject = subject.removeprefix("/").removeprefix(skills.PREFIX)
    paths = (path,) if path else ()
    return classifier.tool(
        call_id, name, kind, paths=paths, subject=subject, detail=detail, arguments=arguments
    )


def kind_of(name: str) -> Category:
    """By the tool alone, whatever it is given."""
    return Category.COMMAND if name in SHELLS else _TOOLS.get(name, (Category.OTHER,))[0]


def is_read_only(name: str, arguments: Json) -> bool:
    """A sub-agent's calls are judged one by one, but isolating it makes a worktree."""
    if name in _TOOLS:
        return _TOOLS[name][0] is not Category.EDIT and not arguments.get("isolation")
    return name in _OTHER_READERS


def written_by(name: str, arguments: Json) -> list[str]:
    kind, key, *_ = _TOOLS.get(name, (Category.OTHER, ""))
    return [str(arguments[key])] if kind is Category.EDIT and arguments.get(key) else []


class ToolCalls:
    """Gives each call once, and follows the agent's to-do list through the calls that succeed."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._seen: dict[str, tuple[str, Json]] = {}  # the arguments only if they edit the plan
        self._plan: dict[str, PlanStep] = {}

    def start(self, call_id: str, name: str, arguments: object) -> Iterator[Event]:
        if call_id in self._seen:
            return
        arguments = arguments if isinstance(arguments, dict) else {}
        edits_plan = name in ("TodoWrite", "TaskCreate", "TaskUpdate")
        self._seen[call_id] = (name, arguments if edits_plan else {})
        if len(self._seen) > MAX_REMEMBERED:
            del self._seen[next(iter(self._seen))]
        yield describe(self._classifier, call_id, name, arguments)

    def name_of(self, call_id: str) -> str:
        return self._seen[call_id][0] if call_id in self._seen else ""

    def starts(self, content: object) -> Iterator[Event]:
        for block in blocks_of(content):
            match block:
                case {"type": "tool_use", "id": str(call_id), "name": str(name)}:
                    yield from self.start(call_id, name, block.get("input"))

    def finishes(self, content: object, outcome: object) -> Iterator[Event]:
        """`outcome` is the structured result that the CLI puts beside the message."""
        for block in blocks_of(content):
            match block:
                case {"type": "tool_result", "tool_use_id": str(call_id)}:
                    ok = not block.get("is_error")
                    yield ToolFinished(call_id, ok, "\n".join(texts_of(block.get("content"))))
                    call = self._seen.get(call_id)
                    if ok and call and self._edit_plan(*call, outcome):
                        yield PlanUpdated(tuple(self._plan.values()))

    def _edit_plan(self, name: str, arguments: Json, outcome: object) -> bool:
        match name, arguments, outcome:
            case "TodoWrite", {"todos": list(todos)}, _:
                self._plan = {
                    f"todo {n}": plan_step(str(t.get("content", "")), t.get("status"))
                    for n, t in enumerate(blocks_of(todos))
                }
            case "TaskCreate", {"subject": str(text)}, {"task": {"id": str(key)}}:
                if len(self._plan) < MAX_REMEMBERED:
                    self._plan[key] = PlanStep(text, False)
            case "TaskUpdate", {"taskId": str(key), "status": "deleted"}, _:
                self._plan.pop(key, None)
            case "TaskUpdate", {"taskId": str(key)}, _ if key in self._plan:
                step, status = self._plan[key], arguments.get("status")
                text = str(arguments.get("subject") or step.text)
                self._plan[key] = plan_step(text, status) if status else replace(step, text=text)
            case _:
                return False
        return True
