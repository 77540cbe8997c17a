from pathlib import Path

import pytest

from adapters.acp.tools import AcpToolCall
from adapters.session import ToolCall

PATCH = """*** Begin Patch\r
*** Add File: new.py\r
+*** Delete File: only text
*** Update File: src/../old.py
*** Move to: /elsewhere/moved.py
*** Delete File: gone.py
*** End Patch"""


def writing(name, *paths):
    return ToolCall(name, writes=tuple(Path("/work", path) for path in paths))


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("execute_bash", {"arguments": {"command": "ls"}}, ToolCall("execute_bash", "ls")),
        ("write", {"arguments": {"command": "create", "path": "a"}}, writing("write", "a")),
        ("read", {"arguments": {"filePath": "a"}}, ToolCall("read")),
        ("delete_file", {"arguments": {"targetFile": "a"}}, writing("delete_file", "a")),
        (
            "Move",
            {"kind": "move", "arguments": {"sourcePath": "a", "destinationPath": "b"}},
            writing("Move", "a", "b"),
        ),
        (
            "apply_patch",
            {"arguments": {"patchText": PATCH}},
            writing("apply_patch", "new.py", "old.py", "/elsewhere/moved.py", "gone.py"),
        ),
        ("query", {"server": "prod"}, ToolCall("mcp__prod__query")),
        ("Running: @prod/query", {}, ToolCall("mcp__prod__query")),
        ("prod_run_query", {}, ToolCall("mcp__prod__run_query")),
        ("prod_db_query", {}, ToolCall("mcp__prod_db__query")),
        ("production_query", {}, ToolCall("production_query")),
    ],
)
def test_the_gate_sees_every_agents_calls_in_the_same_words(name, fields, expected):
    call = AcpToolCall("t", name, **fields)
    assert call.for_gate(Path("/work"), ["prod", "prod.db", "apply"]) == expected
