"""A program of which nothing is known but what ACP says, played by the scripted agent."""

import asyncio
import json
from subprocess import PIPE

import pytest

from adapters.events import (
    ApprovalRequested,
    Category,
    Cause,
    Outcome,
    ToolStarted,
    TurnEnded,
)
from adapters.history import Exchange
from adapters.registry import BACKENDS, enforces_guards, load_backend
from adapters.session import (
    BackendError,
    Decision,
    HostTool,
    Launch,
    Prompt,
    Query,
    SessionSpec,
    ToolReply,
)
from tests.support.acp import END, SESSION, ScriptedKiro, notice, only, say, turn, until, update

OPTIONS = [{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]
KEY = "a-value-of-the-key-9f8e7d6c"


class Program(ScriptedKiro):
    def backend(self, script=None, command=("mine", "--stdio"), can=None):
        greeting = {"agentInfo": {"version": "3.1"}, "agentCapabilities": can or {}}
        opened = {"session/new": [[{"result": {"sessionId": SESSION}}]]}
        super().backend({"initialize": [[{"result": greeting}]]} | opened | (script or {}))
        self.install("mine", f'{self.run} "$@"')
        env = self.env | {"MINE_API_KEY": KEY}
        return load_backend("mine", Launch(env, command, self.folder / "state"))

    async def open(self, script=None, can=None, **spec):
        session = await self.backend(script, can=can).open(SessionSpec(self.folder, **spec))
        self.sessions.append(session)
        return session


@pytest.fixture
async def program(tmp_path):
    scripted = Program(tmp_path)
    yield scripted
    await scripted.close()


def asking(**call):
    request = notice("session/request_permission", toolCall={"toolCallId": "c", **call})
    request["params"]["options"] = OPTIONS
    done = update("tool_call_update", toolCallId="c", status="completed")
    return {"session/prompt": [[request | {"id": 1}, done, END]]}


async def listing(_):
    return ToolReply('["web"]')


TOOLS = (HostTool("list_instances", "Lists.", {"type": "object"}, listing),)


def test_any_name_has_an_entry_that_promises_no_guards():
    assert (BACKENDS["mine"].title, enforces_guards("mine")) == ("mine", False)
    assert "mine" not in BACKENDS


async def test_the_command_runs_as_written_and_is_told_its_instructions(program):
    session = await program.open(instructions="Be brief.")
    assert (await turn(session))[-1] == TurnEnded(Outcome.COMPLETED, "Done")
    assert program.log[0]["argv"] == ["--stdio"]
    assert "Be brief." in program.prompts()[0]


@pytest.mark.parametrize(
    "call",
    [
        {"title": "git push"},
        {"title": "Publish", "rawInput": {"command": "git push"}},
        {"title": "Publish", "rawInput": {"command": ["git", "push"]}},
    ],
)
async def test_a_command_is_found_shown_and_put_to_the_gate(program, call):
    gated = []

    async def gate(call):
        gated.append(call.command)

    session = await program.open(asking(kind="execute", **call), gate=gate)
    events = await turn(session, reply=Decision.ALLOW_ONCE)
    assert [one.detail for one in only(events, ApprovalRequested)] == gated == ["git push"]
    assert [one.name for one in only(events, ToolStarted)] == ["shell"]
    assert program.outcomes() == [{"outcome": "selected", "optionId": "yes"}]


@pytest.mark.parametrize(
    ("call", "asks"),
    [
        ({"kind": "edit", "content": [{"type": "diff", "path": "a.py", "newText": "1"}]}, False),
        ({"kind": "edit", "content": [{"type": "diff", "path": "/a.py", "newText": "1"}]}, True),
        ({"kind": "edit", "title": "a.py"}, True),
        ({"kind": "read", "locations": [{"path": "a.py"}]}, False),
        ({"kind": "search", "rawInput": {"where": "/etc"}}, True),
        ({"kind": "other", "title": "mcp__agend__list_instances"}, False),
        ({"kind": "other", "title": "list_instances (agend MCP Server)"}, False),
        ({"kind": "other", "title": "drop (prod MCP Server)"}, True),
        ({"kind": "execute", "title": "mcp__agend__list_instances"}, True),
    ],
)
async def test_only_what_is_known_to_be_inside_goes_unasked(program, call, asks):
    session = await program.open(asking(**call), tools=TOOLS)
    assert bool(only(await turn(session, reply=Decision.DENY), ApprovalRequested)) is asks
    assert program.outcomes()[0]["optionId"] == ("no" if asks else "yes")


async def test_a_pending_commands_title_is_not_taken_for_the_command(program):
    steps = [
        update("tool_call", toolCallId="c", kind="execute", title="Terminal", status="pending"),
        update("tool_call_update", toolCallId="c", rawInput={"command": "pytest"}),
        update("tool_call_update", toolCallId="c", title="Tests", status="completed"),
    ]
    events = await turn(await program.open({"session/prompt": [[*steps, END]]}))
    assert [(one.detail, one.category) for one in only(events, ToolStarted)] == [
        ("pytest", Category.TEST)
    ]


async def test_a_cancel_withdraws_the_question_and_ends_the_turn(program):
    script = asking(kind="execute", title="make") | {"session/cancel": [[]]}
    session = await program.open(script)
    await session.send(Prompt("Go"))
    await until(session, ApprovalRequested)
    await session.interrupt()
    assert (await until(session, TurnEnded))[-1].outcome is Outcome.CANCELLED
    assert program.outcomes() == [{"outcome": "cancelled"}]


@pytest.mark.parametrize(
    ("can", "method"),
    [
        ({"loadSession": True}, "session/load"),
        ({"sessionCapabilities": {"resume": {}}}, "session/resume"),
    ],
)
async def test_it_resumes_in_the_way_that_it_offers(program, can, method):
    session = await program.open({method: [[say("Old"), {"result": {}}]]}, can, resume=SESSION)
    assert (await turn(session))[-1].answer == "Done"
    assert program.received(method)[0]["sessionId"] == SESSION


async def test_what_it_cannot_do_is_said(program):
    with pytest.raises(BackendError) as refused:
        await program.open(resume=SESSION)
    assert refused.value.failure.cause is Cause.RESUME_FAILED
    with pytest.raises(BackendError, match="offers no choice of model"):
        await program.open(model="opus")


async def test_an_image_that_it_cannot_take_is_named(program):
    await turn(await program.open(), Prompt("Look", images=(program.folder / "cat.png",)))
    (block,) = program.received("session/prompt")[0]["prompt"]
    assert "cat.png" in block["text"]


async def test_fleet_tools_go_over_http_where_that_is_offered(program):
    await program.open(can={"mcpCapabilities": {"http": True}}, tools=TOOLS)
    assert [one["type"] for one in program.received("session/new")[0]["mcpServers"]] == ["http"]


async def test_fleet_tools_go_over_standard_streams_otherwise(program):
    await program.open(tools=TOOLS)
    (server,) = program.received("session/new")[0]["mcpServers"]
    env = {one["name"]: one["value"] for one in server["env"]}
    child = await asyncio.create_subprocess_exec(
        server["command"], *server["args"], env=env, stdin=PIPE, stdout=PIPE
    )
    call = {"id": 7, "method": "tools/call", "params": {"name": "list_instances"}}
    sent = [{"method": "notifications/initialized"}, call]
    printed, _ = await child.communicate("".join(f"{json.dumps(one)}\n" for one in sent).encode())
    assert json.loads(printed)["result"]["content"][0]["text"] == '{"result": ["web"]}'


async def test_the_history_has_what_agend_began_without_secrets_or_queries(program):
    replay = [
        update("user_message_chunk", content={"text": "<agend-context>x</agend-context>Why?"}),
        *(say("Be"), say("cause."), {"result": {}}),
    ]
    backend = program.backend({"session/load": [replay]}, can={"loadSession": True})
    await backend.ask(Query("Review", "this"))
    assert not (program.folder / "state").exists()
    program.sessions.append(await backend.open(SessionSpec(program.folder)))
    await turn(program.sessions[0], f"Use {KEY}")
    await turn(program.sessions[0], "And then")

    (past,) = await backend.history.recent(program.folder, 5)
    assert (past.id, past.title[:4], past.by_agend) == (SESSION, "Use ", True)
    assert KEY not in past.title
    assert await backend.history.recent(program.folder / "state", 5) == []
    assert await backend.history.last_exchange(program.folder, SESSION) == Exchange(
        "Why?", "Because."
    )


async def test_the_history_has_what_the_program_lists_in_that_directory(program):
    sessions = [
        {"sessionId": "a", "cwd": str(program.folder), "title": "Old"},
        {"sessionId": "b", "cwd": str(program.folder), "updatedAt": "2026-01-01T00:00:00Z"},
        {"sessionId": "c", "cwd": "/"},
    ]
    script = {"session/list": [[{"result": {"sessions": sessions}}]]}
    history = program.backend(script, can={"sessionCapabilities": {"list": {}}}).history
    assert [past.id for past in await history.recent(program.folder, 5)] == ["b", "a"]


async def test_a_probe_tells_ready_from_logged_out_from_missing(program):
    ready = await program.backend().probe()
    assert (ready.version, ready.failure) == ("3.1", None)
    locked = {"session/new": [[{"error": {"code": -32000, "message": "Sign in"}}]]}
    assert (await program.backend(locked).probe()).failure.cause is Cause.NOT_LOGGED_IN
    assert (await program.backend(command=("gone",)).probe()).failure.cause is Cause.NOT_INSTALLED
