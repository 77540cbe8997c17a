import pytest

from adapters.acp.tools import AcpToolCall
from adapters.claude.tools import describe
from adapters.tools.classify import Classifier


def claude(name, **arguments):
    return describe(Classifier(), "1", name, arguments)


def acp(name, server="", **arguments):
    return AcpToolCall("1", name, server=server, arguments=arguments).started(Classifier())


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (claude("AskUserQuestion"), True),
        (claude("mcp__agend__remember"), True),
        (claude("mcp__notes__remember"), False),
        (claude("Write", file_path="/home/me/.claude/plans/mellow-dolphin.md"), True),
        (claude("Read", file_path="/home/me/.claude-work/plans/mellow-dolphin.md"), True),
        (claude("Write", file_path="/shop/docs/plans/pricing.md"), False),
        (claude("Write", file_path="/shop/.claude/settings.json"), False),
        (acp("agend_remember"), True),
        (acp("Running: @agend/remember"), True),
        (acp("todo_list", command="create"), True),
        (acp("write", filePath=".opencode/plans/1.md"), True),
        (acp("write", paths=[".opencode/plans/1.md", "price.py"]), False),
    ],
)
def test_to_do_lists_plan_files_and_remember_are_bookkeeping(call, expected):
    assert call.bookkeeping is expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (claude("Bash", command="npm ci", description="Install"), "Install"),
        (claude("Bash", command="npm ci", description=None), ""),
        (claude("mcp__jira__create", description="The ticket's whole text"), ""),
        (acp("bash", command="npm ci", description="Install"), "Install"),
        (acp("create", "jira", description="Its text", __tool_use_purpose="File it"), "File it"),
        (acp("jira_create", description="The ticket's whole text"), ""),
    ],
)
def test_a_call_keeps_its_description_but_not_a_tools_own_data(call, expected):
    assert call.description == expected
