import asyncio
import json
import os
import subprocess
from dataclasses import replace

import pytest

from adapters.codex import errors, server
from adapters.codex.backend import CodexBackend
from adapters.events import (
    ApprovalRequested,
    Cause,
    Outcome,
    Spent,
    ToolFinished,
    ToolStarted,
    TurnEnded,
)
from adapters.scripted.responses import KEY_VARIABLE
from adapters.scripted.script import Refusal, Shell, Structured, WriteFile
from adapters.session import Access, BackendError, Decision, Launch, Permissions, Prompt, Query
from adapters.transport import processes
from tests.support.machine import break_sandbox, mcp_server

DONE = TurnEnded(Outcome.COMPLETED, "Done.")
CANCELLED = TurnEnded(Outcome.CANCELLED)


async def start_sleeping(codex, session, seconds):
    await codex.turn(session, Shell(f"setsid sleep {seconds} & sleep {seconds}"), until=ToolStarted)
    await codex.eventually(lambda: len(codex.processes("sleep", str(seconds))) == 2)


async def cause_of(attempt):
    with pytest.raises(BackendError) as caught:
        await attempt
    return caught.value.failure.cause


@pytest.mark.parametrize("level", [Permissions.FULL, Permissions.WORKSPACE])
async def test_interrupt_and_close_end_the_commands_of_that_thread_only(codex, level):
    one, other = await asyncio.gather(*(codex.open(access=Access(level)) for _ in range(2)))
    await start_sleeping(codex, one, 601)
    await start_sleeping(codex, other, 602)

    await one.interrupt()
    await codex.eventually(lambda: not codex.processes("sleep", "601"))
    events = await codex.until(one)
    assert events[-1] == CANCELLED
    assert [event.ok for event in events if isinstance(event, ToolFinished)] == [False]
    assert len(codex.processes("sleep", "602")) == 2
    assert len(codex.processes("app-server")) == 1

    await other.close()
    await codex.eventually(lambda: not codex.processes("sleep", "602"))
    assert [event async for event in other.events()][-1] == CANCELLED
    assert (await codex.turn(one))[-1] == DONE
    await one.close()
    assert not codex.processes("app-server")


async def test_only_a_thread_of_the_other_kind_starts_a_second_server(codex):
    await codex.open(streams_text=True)
    await codex.open(streams_text=True)
    (streaming,) = codex.processes("app-server")
    during_query = []
    codex.model.script = lambda request: during_query.extend(codex.processes("app-server")) or "OK"
    await codex.backend.ask(Query("Judge it.", "The text."))
    assert during_query == [streaming]

    plain = await codex.open()
    assert len(codex.processes("app-server")) == 2
    await plain.close()
    assert codex.processes("app-server") == [streaming]


async def test_a_dead_server_fails_its_turns_and_is_replaced(codex, model):
    busy, idle = await codex.open(), await codex.open()
    await start_sleeping(codex, busy, 603)
    codex.processes("app-server")[0].kill()

    assert [event async for event in busy.events()][-1].failure.cause is Cause.CRASHED
    await codex.eventually(lambda: not codex.processes("sleep", "603"))
    await idle.send(Prompt("Anyone there?"))
    assert [event.failure.cause async for event in idle.events()] == [Cause.CRASHED]
    assert not await idle.steer("s", "Hello?")

    resumed = await codex.open(resume=busy.id)
    await asyncio.gather(busy.close(), idle.close())
    assert (await codex.turn(resumed))[-1] == DONE
    assert "sleep 603" in model.requests[-1].text


async def test_a_frozen_server_cannot_block_a_cancel(codex, monkeypatch):
    session, bystander = await codex.open(), await codex.open()
    await start_sleeping(codex, session, 604)
    codex.processes("app-server")[0].suspend()

    with monkeypatch.context() as patch:
        patch.setattr(server, "PING_SECONDS", 0.5)
        await session.interrupt()
        await codex.eventually(lambda: not codex.processes("sleep", "604"))
        assert [event async for event in session.events()][-1] == CANCELLED
    resumed = await codex.open(resume=session.id)
    assert [event async for event in bystander.events()] == []
    assert (await codex.turn(resumed))[-1] == DONE


async def test_close_lets_another_program_take_the_thread(codex):
    await codex.open()  # so that the server goes on running
    session = await codex.open()
    await codex.turn(session)
    elsewhere = CodexBackend(Launch(codex.env))
    spec = replace(codex.spec, resume=session.id)
    try:
        assert await cause_of(elsewhere.open(spec)) is Cause.OTHER
        await elsewhere.open(codex.spec)
        await session.close()
        assert (await codex.turn(await elsewhere.open(spec)))[-1] == DONE
    finally:
        await elsewhere.close()


async def test_only_a_lost_conversation_is_a_failed_resume(codex):
    session = await codex.open()
    await codex.turn(session)
    await session.close()

    wrong_provider = codex.open(resume=session.id, options={"provider": "absent"})
    assert await cause_of(wrong_provider) is Cause.OTHER
    assert await cause_of(codex.open(resume=session.id, directory=codex.work / "x")) is Cause.OTHER
    good = codex.config.read_text()
    codex.config.write_text(good + '[mcp_servers.down]\ncommand = "false"\nrequired = true\n')
    assert await cause_of(codex.open(resume=session.id)) is Cause.OTHER
    codex.config.write_text(good)
    for stale in ("nonsense", "01a2ab95-2a7f-73e2-8fd3-aa56e8025c55"):
        assert await cause_of(codex.open(resume=stale)) is Cause.RESUME_FAILED
    session.transcript.write_bytes(b"\xff\x00 not a rollout\n")
    assert await cause_of(codex.open(resume=session.id)) is Cause.RESUME_FAILED
    await codex.eventually(lambda: not codex.processes("app-server"))


async def test_a_program_that_never_answers_is_given_up_and_ended(codex):
    backend = CodexBackend(Launch(codex.env, ("sh", "-c", "sleep 605")))
    assert await cause_of(backend.open(replace(codex.spec, start_timeout=0.3))) is Cause.TIMED_OUT
    await codex.eventually(lambda: not codex.processes())


async def test_a_codex_that_is_too_old_is_named_whether_or_not_it_starts(codex, monkeypatch):
    ancient = ("sh", "-c", '[ "$1" = --version ] && echo codex-cli 0.20.0', "codex")
    probe = await CodexBackend(Launch(codex.env, ancient)).probe()
    assert (probe.failure.cause, probe.failure.needed) == (Cause.TOO_OLD, errors.OLDEST_VERSION)
    monkeypatch.setattr(errors, "OLDEST_VERSION", "99.0.0")
    assert await cause_of(codex.open()) is Cause.TOO_OLD
    assert not codex.processes("app-server")


@pytest.mark.parametrize("whose", ["home", "work"])
async def test_an_mcp_server_s_children_survive_a_cancel_and_end_with_their_thread(codex, whose):
    await codex.open(directory=codex.home.parent)  # so that the server goes on running
    config = getattr(codex, whose) / ".codex" / "config.toml"
    config.parent.mkdir(exist_ok=True)
    with config.open("a") as file:
        file.write(mcp_server(codex.home, "(setsid sleep $LONG &)", LONG="606"))
    session = await codex.open()
    await start_sleeping(codex, session, 607)
    (child,) = await codex.eventually(lambda: codex.processes("sleep", "606"))
    await session.interrupt()
    assert processes.is_alive(child)
    (mine,) = (await session._server.call("mcpServerStatus/list", threadId=session.id))["data"]
    assert not mine.get("toolsError")
    await session.close()
    await codex.eventually(lambda: not processes.is_alive(child))


async def test_without_a_sandbox_only_ordinary_edits_in_the_workspace_are_free(codex):
    break_sandbox(codex.env)
    secret = codex.work / ".env"
    session = await codex.open(access=Access(secret=(secret,)))
    assert (await codex.turn(session, WriteFile(str(codex.work / "a.py"), "x")))[-1] == DONE
    assert (codex.work / "a.py").exists()
    (codex.work / "link").symlink_to(codex.home)
    guarded = (".env", ".git/hooks/pre-commit", ".codex/config.toml", "link/x")
    for step in (*(WriteFile(str(codex.work / name), "x") for name in guarded), Shell("cat .env")):
        asked = (await codex.turn(session, step, until=ApprovalRequested))[-1]
        await session.answer(asked.request_id, Decision.DENY)
        await codex.until(session)
    assert not any((codex.work / name).exists() for name in guarded)


async def test_a_query_has_no_tools_and_leaves_nothing(codex, model):
    schema = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    query = Query("Judge.", "The window.", schema, effort="low")
    made = codex.work / "made"
    codex.play(Shell(f"touch {made}"), WriteFile(str(made), "x"), Structured({"verdict": "無"}))
    reply = await codex.backend.ask(query)

    assert (json.loads(reply.text), reply.spent) == ({"verdict": "無"}, Spent(300, 60))
    assert model.requests[0].body["text"]["format"]["schema"] == schema
    assert "Judge." in model.requests[0].text
    assert not made.exists()
    assert not list(codex.home.rglob("rollout-*"))
    assert not codex.processes("app-server")

    keeper = await codex.open()
    codex.play(Refusal(401))
    assert await cause_of(codex.backend.ask(query)) is Cause.NOT_LOGGED_IN

    model.script, asked = codex.hold, len(model.requests)
    async with asyncio.TaskGroup() as group:
        asking = group.create_task(codex.backend.ask(query))
        await codex.eventually(lambda: len(model.requests) > asked)
        asking.cancel()
    assert (await keeper._server.call("thread/loaded/list"))["data"] == [keeper.id]


async def test_the_probe_tells_what_is_missing(codex, model):
    async def probe(command=(), **changes):
        return await CodexBackend(Launch(codex.env | changes, command)).probe()

    bundled = await probe(PATH=os.defpath)
    assert bundled.failure is None
    assert bundled.version[0].isdigit()
    assert (await probe(("no-such-codex",))).failure.cause is Cause.NOT_INSTALLED
    assert KEY_VARIABLE in (await probe(**{KEY_VARIABLE: ""})).failure.detail
    with codex.config.open("a") as config:
        config.write("requires_openai_auth = true\n")
    assert (await probe()).failure.fix == "codex login"
    codex.config.write_text("not = [toml")
    assert "config.toml" in (await probe()).failure.detail
    assert not model.requests


async def test_the_attach_command_opens_the_same_conversation_within_the_same_limits(codex, model):
    secret = codex.home / "secret"
    secret.write_text("hunter2")
    access = Access(secret=(secret,))
    session = await codex.open(access=access)
    await codex.turn(session, prompt="Remember the walrus.")
    await session.close()

    program, _resume, _no_daemon, *options, thread = codex.backend.attach_command(
        replace(codex.spec, resume=session.id, access=access)
    )
    codex.play(Shell(f"cat {secret}"))
    # `exec` takes the same options, and needs no terminal.
    command = [program, "exec", "--skip-git-repo-check", *options, "resume", thread, "Again."]
    subprocess.run(command, env=codex.env, stdin=subprocess.DEVNULL, check=True)
    assert "walrus" in model.requests[-1].text
    assert "Permission denied" in model.requests[-1].tool_results[0]
