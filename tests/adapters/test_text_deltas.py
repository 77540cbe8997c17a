"""Each real CLI reports the pieces of its agent's messages, and only when it is asked to."""

import threading
from dataclasses import replace

import pytest

from adapters.events import AssistantText, Compacted, TextDelta, ToolStarted, TurnEnded
from adapters.registry import load_backend
from adapters.scripted.script import NativeCall, Pieces, Reply, Shell
from adapters.session import Access, Launch, Permissions, Prompt, SessionSpec
from tests.support.acp import PATIENCE, only, turn, until
from tests.support.clis import clean_environment, needs_opencode

ANSWER = Pieces(("All ", "完成", "."))
STREAMED = [TextDelta("All ", first=True), TextDelta("完成"), TextDelta(".")]
WHOLE = AssistantText("All 完成.")
TASK = {"description": "Survey", "prompt": "SURVEY"}
SPAWN = {"task_name": "scout", "message": "SURVEY", "fork_turns": "none"}
DELEGATION = {
    "claude-code": [NativeCall("Agent", TASK)],
    "codex": [
        NativeCall("collaboration.spawn_agent", SPAWN),
        NativeCall("collaboration.wait_agent", {"timeout_ms": PATIENCE * 1000}),
    ],
    "opencode": [NativeCall("task", TASK | {"subagent_type": "general"})],
}
OPENCODE = pytest.param("opencode", marks=needs_opencode)


@pytest.fixture
async def open_session(model, tmp_path, backend):
    env = clean_environment(tmp_path / "home") | model.configure(tmp_path / "home")
    env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    config = tmp_path / "home/.codex/config.toml"
    config.write_text(
        config.read_text().replace("stream_max_retries = 0", "stream_max_retries = 1")
    )
    (tmp_path / "work").mkdir()
    spec = SessionSpec(tmp_path / "work", access=Access(Permissions.FULL), start_timeout=90)
    cli = load_backend(backend, Launch(env))
    sessions = []

    async def open_session(**changes):
        sessions.append(await cli.open(replace(spec, **changes)))
        return sessions[-1]

    yield open_session
    for session in sessions:
        await session.close()
    await cli.close()


def play(model, *steps):
    remaining = iter(steps)
    model.script = lambda request: next(remaining, ANSWER)


def said(events):
    return only(events, TextDelta | AssistantText)


@pytest.mark.parametrize("backend", ["claude-code", "codex", OPENCODE])
async def test_only_the_agents_own_words_arrive_as_they_are_written(backend, model, open_session):
    session = await open_session(streams_text=True)  # one for all, as OpenCode is slow to start
    await pieces_come_before_their_message(session, model)
    await a_message_that_is_begun_again_says_so(session, model)
    await a_subagent_gives_no_pieces(session, model, DELEGATION[backend])
    await a_summary_gives_no_pieces(session, model)


async def pieces_come_before_their_message(session, model):
    go_on = threading.Event()
    play(model, Reply((Pieces(("Let me ", go_on.wait, "look.")), Shell("true"))))
    await session.send(Prompt("Go"))
    assert said(await until(session, TextDelta)) == [TextDelta("Let me ", first=True)]
    go_on.set()
    events = await until(session, ToolStarted)
    assert said(events) == [TextDelta("look."), AssistantText("Let me look.")]
    events = await until(session, TurnEnded)
    assert said(events) == [*STREAMED, WHOLE]
    assert events[-1].answer == WHOLE.text


async def a_message_that_is_begun_again_says_so(session, model):
    seen = threading.Event()

    def break_off():
        seen.wait(PATIENCE)
        raise ConnectionError

    play(model, Pieces(("Half a ", break_off)))
    await session.send(Prompt("Go"))
    assert said(await until(session, TextDelta)) == [TextDelta("Half a ", first=True)]
    seen.set()
    events = await until(session, TurnEnded)
    assert only(events, TextDelta) == STREAMED
    assert events[-1].answer == WHOLE.text


async def a_subagent_gives_no_pieces(session, model, steps):
    own, inner = iter(steps), Pieces(("Three ", "files."))

    def script(request):
        if "DELEGATE" not in request.text:
            return inner
        return ANSWER if inner.text in request.text else next(own)  # it may report before a wait

    model.script = script
    assert said(await turn(session, "DELEGATE")) == [*STREAMED, WHOLE]


async def a_summary_gives_no_pieces(session, model):
    play(model)
    await session.compact()
    events = await until(session, TurnEnded)
    assert only(events, Compacted)
    assert not only(events, TextDelta)

    play(model, Reply((Shell("true"),), input_tokens=990_000), Pieces(("A ", "summary.")))
    events = await turn(session)
    assert only(events, Compacted)
    assert said(events) == [*STREAMED, WHOLE]


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
async def test_a_session_that_did_not_ask_is_sent_no_pieces(backend, model, open_session):
    """Neither adapter drops pieces, so none here means that the CLI sent none."""
    play(model)
    streaming, plain = await open_session(streams_text=True), await open_session()
    assert said(await turn(plain)) == [WHOLE]
    await plain.close()
    assert said(await turn(streaming)) == [*STREAMED, WHOLE]
