"""Rarely used fleet tools cost a request only their names."""

import json

import pytest

from adapters.scripted.script import HostCall, NativeCall
from benchmarks.speed.size import first_request_bytes

BUDGET_BYTES = 5000
ABOUT = "Send an instance a message later"
SEARCH = NativeCall("ToolSearch", {"query": "select:mcp__agend__create_schedule"})
DESCRIBE = NativeCall(
    "call_added_tool", {"name": "describe_tool", "arguments": {"name": "create_schedule"}}
)


@pytest.mark.parametrize(
    ("agent", "env", "look_up"),
    [
        ({"backend": "claude-code"}, {}, [SEARCH]),
        ({"backend": "claude-code"}, {"ENABLE_TOOL_SEARCH": "false"}, []),
        ({"backend": "codex"}, {}, [DESCRIBE]),
        ({"backend": "codex", "model": "gpt-5.5"}, {}, [DESCRIBE]),
        ({"backend": "opencode"}, {}, []),
    ],
    ids=["claude", "claude-without-search", "codex-code-mode", "codex-direct", "opencode"],
)
def test_a_rare_tool_is_named_described_and_used_unasked(fleet, agent, env, look_up):
    fleet.env |= env
    fleet.start(web=agent)
    create = HostCall("create_schedule", {"at": "+90m", "message": "Water the plants"})
    fleet.on("remind me", *look_up, create, "Scheduled.")
    fleet.say("web", "remind me")
    fleet.expect("web", "Scheduled.")

    first, *_ = bodies = [json.dumps(request.body) for request in fleet.requests()]
    assert "create_schedule" in first
    assert (ABOUT in first) == (not look_up)
    assert ABOUT in bodies[len(look_up)]
    assert "Water the plants" in fleet.agend("schedule", "list", "--json").stdout


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_a_request_grows_by_no_more_than_the_budget(fleet, backend):
    ours, bare = first_request_bytes(fleet, backend)
    assert 0 < ours - bare <= BUDGET_BYTES
