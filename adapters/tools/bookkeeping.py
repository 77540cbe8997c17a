"""Calls with which an agent keeps its own affairs in order. They tell a person nothing.

What they bring about is reported by itself: a plan, a question, a rule.
"""

import re

_TOOLS = {
    # Claude Code
    *("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "ToolSearch"),
    *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "TaskOutput", "BashOutput"),
    # Codex
    *("update_plan", "request_user_input", "tool_search"),
    *("wait", "wait_agent", "close_agent", "closeAgent"),
    # OpenCode and Kiro
    *("todowrite", "todoread", "question", "plan_enter", "plan_exit", "todo_list", "thinking"),
    # AgEnD's own, as each CLI spells it
    *("remember", "mcp__agend__remember", "agend_remember", "@agend/remember"),
}
_PLAN_FILE = re.compile(r"(?:^|/)(?:\.claude[\w-]*|\.opencode|share/opencode)/plans/[^/]+\.md$")


def is_bookkeeping(name: str, paths: tuple[str, ...]) -> bool:
    is_listed = name.removeprefix("Running: ") in _TOOLS  # Kiro may give only a title
    return is_listed or (bool(paths) and all(map(_PLAN_FILE.search, paths)))
