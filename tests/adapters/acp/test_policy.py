import pytest

from adapters.acp.policy import allows
from adapters.acp.tools import AcpToolCall
from adapters.session import Access, HostTool, Permissions, SessionSpec


def read(*paths):
    return AcpToolCall("t", "read", arguments={"operations": [{"path": path} for path in paths]})


def edit(path):
    return AcpToolCall("t", "write", arguments={"path": path})


def search(name, **arguments):
    return AcpToolCall("t", name, arguments=arguments)


def patch(text):
    return AcpToolCall("t", "apply_patch", arguments={"patchText": text})


@pytest.mark.parametrize(
    ("call", "free_from"),
    [
        (read("a.py", "../skills/x/SKILL.md"), "ask"),
        (read("a.py", "../other"), "full"),
        (read("src/keys"), "full"),
        (read("out/other"), "full"),
        (read("out/work/src/keys"), "full"),
        (read("deep/../../other"), "full"),
        (read("~/.ssh/config"), "full"),
        (read("a\0b"), "full"),
        (read(), "full"),
        (edit("new/a.py"), "workspace"),
        (edit("../skills/drafts/SKILL.md"), "ask"),
        (edit("../skills/x/SKILL.md"), "full"),
        (edit("../work-2/a.py"), "full"),
        (edit("out/a.py"), "full"),
        (edit("dangling"), "full"),
        (edit("fleet.yaml"), "full"),
        (edit("src"), "full"),
        (edit(".git/hooks/pre-commit"), "full"),
        (edit("opencode.json"), "full"),
        (patch("*** Update File: a.py\n"), "workspace"),
        (patch("*** Update File: a.py\n*** Move to: ../a.py\n"), "full"),
        (search("grep", pattern="x", path="docs"), "ask"),
        (search("grep", pattern="x"), "full"),  # it would pass through src/keys
        (search("glob", pattern="../../*", path="docs"), "full"),
        (AcpToolCall("t", "shell", arguments={"command": "ls"}), "full"),
        (AcpToolCall("t", "web_fetch", arguments={"url": "a page"}), "full"),
        (AcpToolCall("t", "Running: @agend/reply"), "ask"),
        (AcpToolCall("t", "reply", server="agend"), "ask"),
        (AcpToolCall("t", "Running: @agend/reply", kind="execute"), "full"),
        (AcpToolCall("t", "read", server="other", arguments={"path": "a.py"}), "full"),
    ],
)
def test_a_call_goes_unasked_from_one_level_up(tmp_path, call, free_from):
    work = tmp_path / "work"
    (work / "a/b/c").mkdir(parents=True)
    (work / "out").symlink_to(tmp_path)
    (work / "deep").symlink_to(work / "a/b/c")
    (work / "dangling").symlink_to(tmp_path / "absent")
    paths = {
        "secret": (work / "src/keys",),
        "read_only": (tmp_path / "skills", work / "fleet.yaml"),
        "writable": (tmp_path / "skills/drafts",),
    }
    tools = (HostTool("reply", "", {}, None),)
    levels = list(Permissions)
    specs = [SessionSpec(work, access=Access(level, **paths), tools=tools) for level in levels]
    free = [spec.access.level for spec in specs if allows(call, spec)]
    assert free == levels[levels.index(free_from) :]
