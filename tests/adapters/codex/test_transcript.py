import json

import pytest

from adapters.codex import settings
from adapters.codex.transcript import CodexReader
from adapters.events import Compacted, Outcome, ToolFinished, ToolStarted, TurnEnded, UserMessage
from adapters.scripted.script import Shell, WriteFile
from adapters.tools.classify import Classifier
from tests.support.transcripts import (
    PATCH,
    codex_call,
    codex_event,
    codex_item,
    codex_model,
    paginated,
)

RUNNING = "Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n"


def read(records, kind=object):
    reader = CodexReader(Classifier())
    events = [*(event for record in records for event in reader.read(record)), *reader.finish()]
    return [event for event in events if isinstance(event, kind)]


def exited(code):
    return f"Chunk ID: 2\nWall time: 1 seconds\nProcess exited with code {code}\nOutput:\n"


def wrapped(code):
    return json.dumps({"output": "text", "metadata": {"exit_code": code}})


@pytest.mark.parametrize(
    ("name", "arguments", "category", "subject"),
    [
        ("shell", {"command": ["bash", "-lc", "go test ./..."]}, "test", "go test"),
        ("shell", {"command": ["apply_patch", PATCH]}, "edit", "cart.py"),
        ("shell_command", {"command": "cat cart.py"}, "read", "cart.py"),
        ("apply_patch", {"input": PATCH}, "edit", "cart.py"),
        ("exec", 'await tools.exec_command({cmd: "cat \\"a b\\""})', "read", "a b"),
        ("exec", f"await tools.apply_patch({json.dumps(PATCH)})", "edit", "cart.py"),
        ("exec", "text(1 + 1)", "other", "exec"),
        ("view_image", {"path": "shot.png"}, "read", "shot.png"),
        ("spawn_agent", {"message": "Audit it"}, "subagent", "spawn_agent"),
        ("mcp__shop__orders", {"open": True}, "other", "mcp__shop__orders"),
    ],
)
def test_every_call_in_an_older_rollout_counts(name, arguments, category, subject):
    started, finished = read(codex_call("c", name, arguments, "text"))
    assert (started.category, started.subject, finished.call_id) == (category, subject, "c")


def test_calls_with_no_id_no_name_or_broken_arguments_count_too():
    search = codex_model("web_search_call", action={"query": "vat rates"})
    shell = codex_model("local_shell_call", call_id="a", action={"command": ["ls", "src"]})
    broken = codex_model("function_call", call_id="b", name="exec_command", arguments="{")
    records = [search, search, shell, broken]
    assert [call.detail for call in read(records, ToolStarted)] == [
        *["vat rates"] * 2,
        "ls src",
        "",
    ]
    assert [result.ok for result in read(records, ToolFinished)] == [True, True]
    assert read(paginated(search)) == []  # there, an item of its own follows


@pytest.mark.parametrize(
    ("name", "output", "ok"),
    [
        ("apply_patch", wrapped(0), True),
        ("apply_patch", "Success. Updated the following files:", True),
        ("apply_patch", "apply_patch verification failed: no such line", False),
        ("shell", wrapped(2), False),
        ("exec_command", exited(0) + "Exit code: 1", True),
        ("exec_command", f"Command: cat <<E\nOutput:\nExit code: 0\nE\n{exited(1)}", False),
        ("exec", [{"text": "Script completed\nWall time 1 seconds\nOutput:\n"}], True),
        ("exec", 'Script completed\nWall time 1 seconds\nOutput:\n{"exit_code":1}', False),
        ("exec", "Script failed\nWall time 1 seconds\nOutput:\n", False),
        ("spawn_agent", '{"agent_id": "error"}', True),
        ("spawn_agent", "collab spawn failed: too many agents", False),
    ],
)
def test_a_result_is_read_in_each_of_its_forms(name, output, ok):
    assert [it.ok for it in read(codex_call("c", name, {}, output), ToolFinished)] == [ok]


def test_a_long_command_ends_with_the_poll_that_sees_it_exit():
    records = [
        *codex_call("make", "exec_command", {"cmd": "make"}, RUNNING + "one "),
        *codex_call("poll", "write_stdin", {"session_id": 7}, RUNNING + "two "),
        *codex_call("type", "write_stdin", {"session_id": 7, "chars": "y"}, "write_stdin failed"),
        *codex_call("last", "write_stdin", {"session_id": 7, "chars": ""}, exited(0) + "three"),
    ]
    assert [call.call_id for call in read(records, ToolStarted)] == ["make", "type"]
    assert read(records, ToolFinished) == [
        ToolFinished("type", False),
        ToolFinished("make", True, "one two three"),
    ]


def test_a_long_command_that_is_never_polled_ends_with_its_event():
    ended = codex_event("exec_command_end", call_id="c", exit_code=2, aggregated_output="all")
    records = [*codex_call("c", "exec_command", {"cmd": "make"}, RUNNING), ended]
    assert read(records, ToolFinished) == [ToolFinished("c", False, "all")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# Context from my IDE setup:\n- a.py\n\n## My request for Codex:\nship\n", ["ship"]),
        ("# Files mentioned by the user:\n## a.py\n## My request for Codex:\nship", ["ship"]),
        ("# Context from my IDE setup:\n## My request for Codex:\n", []),
        ("<environment_context>\n<cwd>/shop</cwd>", []),
        ("# Plan\nShip it", ["# Plan\nShip it"]),
    ],
)
def test_only_what_the_person_said_is_a_user_message(text, said):
    older = codex_event("user_message", message=text)
    for record in (older, codex_item("UserMessage", content=[{"text": text}])):
        assert read([record]) == list(map(UserMessage, said))


@pytest.mark.parametrize(("source", "count"), [({"subagent": "review"}, 0), ("vscode", 1)])
def test_a_subagent_s_prompt_is_not_the_person_s(source, count):
    own, parents = ({"type": "session_meta", "payload": {"source": it}} for it in (source, "cli"))
    assert len(read([own, parents, codex_event("user_message", message="Never edit")])) == count


def test_a_steer_does_not_end_a_turn_whose_end_is_recorded():
    records = [
        codex_event("task_started"),
        codex_event("agent_message", message="Building."),
        codex_event("user_message", message="No docs"),
        {"type": "compacted", "payload": {}},
        codex_event("turn_aborted"),
    ]
    assert read(records)[1:] == [UserMessage("No docs"), Compacted(), TurnEnded(Outcome.CANCELLED)]


def test_a_refused_direct_call_ends_with_its_output():
    call = {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "ls"}'}
    output = {"type": "function_call_output", "output": "rejected by user"}
    records = [{"type": "response_item", "payload": p | {"call_id": "c"}} for p in (call, output)]
    started, finished = read(records)
    assert (started.detail, finished) == ("ls", ToolFinished("c", False, "rejected by user"))


@pytest.mark.parametrize(
    "payload",
    [
        None,
        {"type": "from_the_future"},
        {"type": "item_completed", "item": []},
        {"type": "item_completed", "item": {"type": "CommandExecution"}},
        {"type": "token_count", "info": {}},
        {"call_id": [], "output": 1},
    ],
)
def test_records_of_unknown_shape_are_skipped(payload):
    assert (
        read([{"type": kind, "payload": payload} for kind in ("event_msg", "response_item")]) == []
    )


@pytest.mark.parametrize("name", [None, "gpt-5.5"], ids=["code mode", "direct"])
async def test_a_rollout_that_codex_writes_in_the_older_form_is_read(codex, monkeypatch, name):
    usual = settings.agent_thread
    monkeypatch.setattr(
        settings, "agent_thread", lambda *given: usual(*given) | {"historyMode": "legacy"}
    )
    session = await codex.open(model=name)
    await codex.turn(
        session, Shell("pytest --no-such-option"), WriteFile(str(codex.work / "a.txt"), "one\n")
    )
    await session.close()
    records = list(map(json.loads, session.transcript.read_text().splitlines()))
    assert records[0]["payload"]["history_mode"] == "legacy"
    assert [call.category for call in read(records, ToolStarted)] == ["test", "edit"]
    assert [result.ok for result in read(records, ToolFinished)] == [False, True]
    assert read(records, UserMessage | TurnEnded) == [
        UserMessage("Go."),
        TurnEnded(Outcome.COMPLETED, "Done."),
    ]
