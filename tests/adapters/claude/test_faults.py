import asyncio
import socket
import uuid
from datetime import UTC, datetime

import pytest

from adapters.claude import command
from adapters.claude.wire import MARK
from adapters.events import (
    ApprovalRequested,
    Cause,
    LimitReported,
    Outcome,
    RequestWithdrawn,
    SteerDelivered,
    ToolFinished,
    TurnEnded,
)
from adapters.scripted.script import NativeCall, Refusal, Shell
from adapters.session import Access, BackendError, Decision, Launch, Permissions, Prompt
from adapters.transport import processes
from tests.adapters.claude.rig import Held, eventually, only

FULL = Access(Permissions.FULL)
STUBBORN = Shell("(setsid sleep 300 >/dev/null 2>&1 &); trap '' TERM; sleep 301")


async def start_stubborn_command(rig):
    rig.script(STUBBORN)
    await rig.session.send(Prompt("the long job"))
    await eventually(lambda: len(rig.processes("sleep")) == 2)


def cli(rig):
    return min(rig.processes("claude"), key=lambda process: process.create_time())


@pytest.mark.parametrize("level", [Permissions.FULL, Permissions.WORKSPACE])
async def test_interrupt_ends_the_command_drops_queued_steers_and_keeps_the_history(rig, level):
    session = await rig.open(access=Access(level))
    await session.interrupt()
    rig.script(STUBBORN)
    await session.send(Prompt("the long job"))
    ended = asyncio.ensure_future(rig.until(TurnEnded, Decision.ALLOW_ONCE))
    await eventually(lambda: len(rig.processes("sleep")) == 2)
    assert await session.steer("late", "NEVER SEEN")
    await session.interrupt()
    events = await ended
    assert events[-1] == TurnEnded(Outcome.CANCELLED)
    assert not only(SteerDelivered, events)
    assert [call.ok for call in only(ToolFinished, events)] == [False]
    await eventually(lambda: not rig.processes("sleep"))

    assert (await rig.turn(Shell("true")))[-1] == TurnEnded(Outcome.COMPLETED, "OK")
    assert "the long job" in rig.request.text
    assert "NEVER SEEN" not in rig.request.text


async def test_interrupt_withdraws_an_approval_and_stops_a_prompt_just_sent(rig):
    session = await rig.open(access=Access(Permissions.ASK))
    rig.script(Shell("touch made"))
    await session.send(Prompt("go"))
    request = (await rig.until(ApprovalRequested))[-1]
    await session.interrupt()
    assert RequestWithdrawn(request.request_id) in await rig.until(TurnEnded)
    await session.answer(request.request_id, Decision.ALLOW_ONCE)

    rig.script(held := Held("late"))
    await session.send(Prompt("go"))
    await session.interrupt()
    assert (await rig.until(TurnEnded))[-1] == TurnEnded(Outcome.CANCELLED)
    held.release()
    assert (await rig.turn())[-1].outcome is Outcome.COMPLETED
    assert not (rig.directory / "made").exists()


async def test_a_frozen_or_killed_cli_ends_its_turn_and_leaves_nothing_running(rig):
    session = await rig.open(access=FULL)
    await rig.turn()
    await start_stubborn_command(rig)
    cli(rig).suspend()
    await session.interrupt()
    assert [event async for event in rig.events][-1] == TurnEnded(Outcome.CANCELLED)
    assert not rig.processes()

    session = await rig.reopen(access=FULL)
    await start_stubborn_command(rig)
    cli(rig).kill()
    assert [event async for event in rig.events][-1].failure.cause is Cause.CRASHED
    assert not rig.processes()
    assert not await session.steer("s", "anyone there?")
    await session.interrupt()
    await session.send(Prompt("hello?"))
    assert [event.failure.cause async for event in session.events()] == [Cause.CRASHED]

    dead, session = session, await rig.reopen(access=FULL)
    await dead.close()  # must leave its successor alone
    await start_stubborn_command(rig)
    cli(rig).suspend()
    await session.close()
    assert not rig.processes()


async def test_provider_errors_are_named_and_the_conversation_survives_them(rig):
    rig.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    await rig.open(access=FULL)
    for refusal, cause in [
        (Refusal(401), Cause.NOT_LOGGED_IN),
        (Refusal(429), Cause.RATE_LIMIT),
        (Refusal(500), Cause.UNREACHABLE),
        (Refusal(529), Cause.UNREACHABLE),
        (Refusal(400, "Your credit balance is too low to access the API"), Cause.BILLING),
        (Refusal(400, "You're out of extra usage."), Cause.BILLING),
        (Refusal(400, "This organization has been disabled."), Cause.ACCOUNT),
        (Refusal(413), Cause.REJECTED_INPUT),
    ]:
        ended = (await rig.turn(then=refusal))[-1]
        assert (ended.outcome, ended.answer, ended.failure.cause) == (Outcome.FAILED, "", cause)
        assert ended.failure.detail
    assert (await rig.turn())[-1] == TurnEnded(Outcome.COMPLETED, "OK")


async def test_an_unreachable_provider_is_named(rig):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        rig.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        await rig.open(access=FULL)
        assert (await rig.turn())[-1].failure.cause is Cause.UNREACHABLE


async def test_a_usage_limit_comes_with_its_reset_time(rig):
    del rig.env["ANTHROPIC_API_KEY"]
    rig.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up"
    reset = datetime(2100, 1, 1, tzinfo=UTC)
    await rig.open(access=FULL)
    events = await rig.turn(then=Refusal(429, usage_resets_at=int(reset.timestamp())))
    assert (events[-1].failure.cause, events[-1].failure.resets_at) == (Cause.USAGE_LIMIT, reset)
    assert LimitReported("five_hour", 1.0, reset) in events


async def test_refused_input_is_dropped_so_that_later_turns_work(rig):
    def picky(request):
        return Refusal(400, "cannot process this") if "POISON" in request.text else "OK"

    await rig.open(access=FULL)
    await rig.turn(prompt="remember the plum")
    fake = rig.root / "photo.png"
    fake.write_text("not an image")
    for prompt in (
        Prompt("POISON"),
        Prompt("look", images=(fake,)),
        Prompt("look", images=(rig.root / "gone.png",)),
    ):
        events = await rig.turn(prompt=prompt, then=picky)
        assert events[-1].failure.cause is Cause.REJECTED_INPUT
    assert (await rig.turn(then=picky))[-1].answer == "OK"
    assert "plum" in rig.request.text

    (rig.directory / "bad.txt").write_text("POISON")
    read = NativeCall("Read", {"file_path": str(rig.directory / "bad.txt")})
    assert (await rig.turn(read, then=picky))[-1].failure.cause is Cause.REJECTED_INPUT
    await rig.reopen(access=FULL)
    assert (await rig.turn(then=picky))[-1].answer == "OK"
    assert "plum" in rig.request.text


async def test_only_a_stale_or_corrupt_resume_is_called_one(rig):
    async def cause(*argv, **spec):
        with pytest.raises(BackendError) as raised:
            await rig.open(*argv, **spec)
        return raised.value.failure.cause

    session = await rig.open()
    await rig.turn()
    await session.close()
    (claude,) = command.program(Launch(rig.env))
    assert await cause(claude, "--no-such-flag", resume=session.id) is Cause.CRASHED
    assert await cause("no-such-claude", resume=session.id) is Cause.NOT_INSTALLED
    assert await cause(resume=session.id, directory=rig.root / "gone") is Cause.OTHER

    assert await cause(resume=str(uuid.uuid4())) is Cause.RESUME_FAILED
    assert await cause(resume="not an id") is Cause.RESUME_FAILED
    session.transcript.write_bytes(b"\x00\xff{ruined\n" * 10)
    assert await cause(resume=session.id) is Cause.RESUME_FAILED
    unreadable = session.transcript
    unreadable.unlink()
    unreadable.mkdir()
    assert await cause(resume=session.id) is Cause.OTHER
    unreadable.rmdir()
    hang = ("sh", "-c", "sleep 300")
    assert await cause(*hang, resume=session.id, start_timeout=0.3) is Cause.TIMED_OUT
    assert not processes.marked(MARK, session.id)


async def test_a_resume_first_ends_what_an_earlier_run_left_working(rig):
    session = await rig.open(access=FULL)
    await rig.turn()
    await session.close()
    env = rig.env | {MARK: session.id}
    leftover = await asyncio.create_subprocess_exec("sleep", "300", env=env)
    await rig.open(resume=session.id, access=FULL)
    assert await leftover.wait() < 0
    assert (await rig.turn())[-1].answer == "OK"
