"""The real `opencode acp`. It is slow to start, so each process shows several behaviours."""

import base64
import contextlib
import json
import time
from dataclasses import replace

import pytest

from adapters.events import (
    ApprovalRequested,
    AssistantText,
    Category,
    Cause,
    Compacted,
    ContextUsed,
    Outcome,
    PlanStep,
    PlanUpdated,
    QuestionAsked,
    Spent,
    SubagentFinished,
    ToolFinished,
    ToolStarted,
    TurnEnded,
)
from adapters.registry import load_backend
from adapters.scripted.script import (
    Ask,
    HostCall,
    NativeCall,
    Refusal,
    Reply,
    Shell,
    Structured,
    WriteFile,
)
from adapters.session import (
    Access,
    BackendError,
    Decision,
    HostTool,
    Launch,
    Permissions,
    Prompt,
    Query,
    SessionSpec,
    ToolReply,
)
from tests.support.acp import eventually, is_gone, only, pid_in, turn, until
from tests.support.clis import needs_opencode

pytestmark = needs_opencode

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # noqa: E501
TASK = NativeCall("task", {"description": "Count", "prompt": "Count", "subagent_type": "general"})


@contextlib.asynccontextmanager
async def opened(backend, spec):
    session = await backend.open(replace(spec, start_timeout=90))
    try:
        yield session
    finally:
        await session.close()


def read(path):
    return NativeCall("read", {"filePath": str(path)})


async def test_a_conversation_works_compacts_and_resumes(env, work, model, play):
    async def shout(arguments):
        return ToolReply(arguments["word"].upper())

    tool = HostTool("shout", "Shout", {"type": "object", "properties": {}}, shout)
    spec = SessionSpec(
        work, instructions="Be terse", access=Access(Permissions.FULL), tools=(tool,)
    )
    backend = load_backend("opencode", Launch(env))
    async with opened(backend, spec) as session:
        context = "記憶 and more\n" * 3000
        todos = [{"content": "Count", "status": "completed", "priority": "low"}]
        play(
            Reply(("Looking", Shell("echo pears; exit 3"))),
            HostCall("shout", {"word": "plum"}),
            NativeCall("todowrite", {"todos": todos}),
        )
        events = await turn(session, Prompt("Count the fruit", context))
        first = model.requests[0].new_text
        assert first.index("Be terse") < first.index(context) < first.index("Count the fruit")
        assert only(events, AssistantText) == [AssistantText("Looking"), AssistantText("Done")]
        assert only(events, ToolStarted)[0].detail == "echo pears; exit 3"
        results = [(result.ok, result.output) for result in only(events, ToolFinished)]
        assert results[:2] == [(False, "pears\n"), (True, "PLUM")]
        assert PlanUpdated((PlanStep("Count", done=True),)) in events
        assert ContextUsed(0.001) in events and Spent(100, 20) in events
        assert events[-1] == TurnEnded(Outcome.COMPLETED, "Done")

        (work / "dot.png").write_bytes(base64.b64decode(PIXEL))
        await turn(session, Prompt("/etc/hosts is odd", images=(work / "dot.png",)))
        assert "/etc/hosts is odd" in model.requests[-1].new_text
        assert "Be terse" not in model.requests[-1].new_text
        assert "data:image/png" in json.dumps(model.requests[-1].body)

        play("The summary")
        await session.compact()
        events = await until(session, TurnEnded)
        assert only(events, Compacted | AssistantText) == [Compacted()]
        assert events[-1] == TurnEnded(Outcome.COMPLETED)

        play(Reply(("Nearly full",), input_tokens=99_000), "The second summary")
        events = await turn(session)
        assert "Be terse" in model.requests[-3].new_text
        assert only(events, Compacted) == [Compacted()]
        assert AssistantText("The second summary") not in events

    changed = replace(spec, resume=session.id, instructions="Be kind", model="scripted/other")
    async with opened(backend, replace(changed, effort="high")) as session:
        play(HostCall("shout", {"word": "fig"}), "Back")
        events = await turn(session)
        assert only(events, AssistantText) == [AssistantText("Back")]
        assert [result.output for result in only(events, ToolFinished)] == ["FIG"]
        request = model.requests[-1]
        assert "The second summary" in request.text and "Be kind" in request.text
        assert (request.model, request.body["reasoning_effort"]) == ("other", "high")

        play(Refusal(429, headers={"retry-after-ms": "3600000"}))  # OpenCode would wait in silence
        failure = (await turn(session))[-1].failure
        assert failure.cause is Cause.RATE_LIMIT
        assert failure.resets_at.timestamp() > time.time() + 3000


async def test_as_a_stand_in_it_asks_cancels_and_reports_failures(env, work, tmp_path, model, play):
    wrapper = tmp_path / "agent.sh"
    wrapper.write_text('#!/bin/sh\nopencode "$@"\n')
    wrapper.chmod(0o755)
    secret, skill, outside = work / "keys", tmp_path / "skills" / "SKILL.md", tmp_path / "out.txt"
    skill.parent.mkdir()
    skill.write_text("Peel first")
    secret.write_text("hunter2")
    (work / "link").symlink_to(tmp_path)
    env["OPENCODE_CONFIG_CONTENT"] = '{"permission": {"*": "allow", "bash": "allow"}}'
    backend = load_backend("kiro-cli", Launch(env, (str(wrapper),)))
    spec = SessionSpec(work, access=Access(secret=(secret,), read_only=(skill.parent,)))
    async with opened(backend, spec) as session:
        assert session.transcript == tmp_path / f"home/.kiro/sessions/cli/{session.id}.jsonl"

        play(WriteFile(str(work / "a.txt"), "pear"), read(skill))
        assert only(await turn(session), ToolStarted)[0].category is Category.EDIT
        assert (work / "a.txt").read_text() == "pear"
        assert "Peel first" in model.requests[-1].new_text

        play(WriteFile(str(work / "link/out.txt"), "plum"), read(secret), Shell("cat keys"))
        events = await turn(session, reply=Decision.DENY)
        write, peek, command = only(events, ApprovalRequested)
        assert "+plum" in write.detail and peek.subject == str(secret)
        assert command.detail == "cat keys"
        assert not outside.exists() and "hunter2" not in model.requests[-1].text
        assert events[-1] == TurnEnded(Outcome.COMPLETED, "Done")

        play(Shell("echo 1 >> n"), Shell("echo 1 >> n"), Shell("echo 2 >> n"))
        assert len(only(await turn(session, reply=Decision.ALLOW_ALWAYS), ApprovalRequested)) == 2
        assert (work / "n").read_text() == "1\n1\n2\n"

        play(Ask("Which?", ("Pear", "Plum")))
        (question,) = only(await turn(session, reply="A quince"), QuestionAsked)
        assert (question.question, question.options) == ("Which?", ("Pear", "Plum"))
        assert "A quince" in model.requests[-1].new_text

        play(TASK, read(work / "a.txt"), Shell("touch inner"), "Three")
        events = await turn(session, reply=Decision.ALLOW_ONCE)
        assert [asked.detail for asked in only(events, ApprovalRequested)] == ["touch inner"]
        assert (work / "inner").exists() and SubagentFinished("Count", "Three") in events
        assert only(events, AssistantText) == [AssistantText("Done")]

        assert await session.restrict(replace(spec.access, level=Permissions.ASK))
        play(WriteFile(str(work / "b.txt"), "fig"))
        (asked,) = only(await turn(session, reply=Decision.DENY), ApprovalRequested)
        assert "+fig" in asked.detail and not (work / "b.txt").exists()

        for refusal, cause in [
            (Refusal(401), Cause.NOT_LOGGED_IN),
            (Refusal(400), Cause.REJECTED_INPUT),
            (Refusal(503), Cause.UNREACHABLE),
            (Refusal(429, usage_resets_at=1_900_000_000), Cause.USAGE_LIMIT),
        ]:
            play(*[refusal] * 20)
            failure = (await turn(session))[-1].failure
            assert failure.cause is cause
            assert failure.fix == ("opencode auth login" if refusal.status == 401 else "")
        assert failure.resets_at.timestamp() == 1_900_000_000

        play(Shell("trap '' TERM; setsid sleep 300 & echo $! > pid; wait"))
        await session.send(Prompt("Wait"))
        asked = (await until(session, ApprovalRequested))[-1]
        await session.answer(asked.request_id, Decision.ALLOW_ONCE)
        pid = await pid_in(work / "pid")
        assert not await session.steer("1", "Hurry")
        await session.interrupt()
        assert (await until(session, TurnEnded))[-1] == TurnEnded(Outcome.CANCELLED)
        await eventually(lambda: is_gone(pid))


async def test_a_stale_id_fails_to_resume(env, work):
    backend = load_backend("kiro-cli", Launch(env, ("opencode",)))
    with pytest.raises(BackendError) as raised:
        await backend.open(SessionSpec(work, resume="ses_gone", start_timeout=90))
    assert raised.value.failure.cause is Cause.RESUME_FAILED


async def test_a_query_is_offered_no_tools(env, model, play):
    play(Structured({"verdict": "no_action"}))
    query = Query("Review this", "The window", {"type": "object", "title": "Verdict"})
    reply = await load_backend("kiro-cli", Launch(env, ("opencode", "acp"))).ask(query)
    assert json.loads(reply.text) == {"verdict": "no_action"} and reply.spent == Spent(100, 20)
    (request,) = model.requests
    assert request.tools == ()
    assert all(words in request.text for words in ("Review this", "The window", "Verdict"))
