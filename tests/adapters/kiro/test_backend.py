import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest

from adapters.events import AssistantText, Cause, Outcome, Spent, TurnEnded
from adapters.session import START_SECONDS, BackendError, Probe, Query, QueryReply, SessionSpec
from tests.support.acp import END, SESSION, V3, eventually, is_gone, notice, say, turn, update

SETTABLE = {
    method: [[{"result": {}}]] for method in ("session/set_model", "session/set_config_option")
}


async def failure_of(opening):
    with pytest.raises(BackendError) as raised:
        await opening
    return raised.value.failure


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("command", "engine", "arguments"),
    [
        ("", "v2", "acp --agent-engine v2 --effort high"),
        ("", "v3", "acp --agent-engine v3 --auth-method cli"),
        ("kiro-cli acp --agent mine", "v3", "acp --agent mine"),
        ("wrapper", "v3", "acp"),
    ],
)
async def test_kiro_s_flags_go_only_to_kiro(kiro, command, engine, arguments):
    kiro.install("wrapper", f'{kiro.run} "$@"')
    await kiro.open(command=tuple(command.split()), effort="high", options={"engine": engine})
    assert kiro.log[0]["argv"] == arguments.split()


@pytest.mark.parametrize(("name", "most"), [("kiro-cli", 1), ("wrapper", 0)])
async def test_a_program_that_refuses_its_arguments_gets_fewer(kiro, name, most):
    refuse = f'[ $# -gt {most} ] && echo "error: unexpected argument" >&2 && exit 2'
    kiro.install(name, f'{refuse}\n{kiro.run} "$@"')
    await kiro.open(command=(name,))
    assert kiro.log[0]["argv"] == ["acp"][:most]


async def test_each_engine_is_told_the_model_in_its_own_way(kiro):
    await kiro.open(SETTABLE, model="a")
    await kiro.open(SETTABLE | V3 | {"session/new": [[{"result": {"sessionId": "3"}}]]}, model="b")
    assert kiro.received("session/set_model") == [{"sessionId": SESSION, "modelId": "a"}]
    assert kiro.received("session/set_config_option") == [
        {"sessionId": "3", "configId": "model", "value": "b"}
    ]


async def test_a_failure_to_start_names_its_cause(kiro):
    assert (await failure_of(kiro.open(command=("absent",)))).cause is Cause.NOT_INSTALLED
    assert "v2 or v3" in (await failure_of(kiro.open(options={"engine": "v9"}))).detail
    assert (await failure_of(kiro.open({"initialize": [[{"exit": 1}]]}))).cause is Cause.CRASHED
    logged_out = {"initialize": [[{"stderr": "error: You are not logged in"}, {"exit": 1}]]}
    failure = await failure_of(kiro.open(logged_out, resume=SESSION))
    assert failure.cause is Cause.NOT_LOGGED_IN and failure.fix.startswith("kiro-cli login")


async def test_an_unknown_model_is_not_a_failed_resume(kiro):
    opening = kiro.open({"session/load": [[{"result": {}}]]}, resume=SESSION, model="absent")
    assert (await failure_of(opening)).cause is Cause.OTHER


def refusal(message):
    return {"error": {"code": -32603, "message": message}}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (refusal("invalid token at line 401 column 502"), Cause.RESUME_FAILED),
        (refusal("Failed to start session: Session not found"), Cause.RESUME_FAILED),
        (refusal("Session is active in another process (PID 7)"), Cause.OTHER),
        (refusal("Failed to start session: agent not found"), Cause.OTHER),
        (refusal("Bad request"), Cause.OTHER),
        ({"exit": 1}, Cause.CRASHED),
    ],
)
async def test_only_a_missing_or_corrupt_session_fails_to_resume(kiro, step, cause):
    assert (await failure_of(kiro.open({"session/load": [[step]]}, resume=SESSION))).cause is cause


async def test_a_model_that_kiro_does_not_offer_is_refused_with_the_choices(kiro):
    models = {"availableModels": [{"modelId": "auto"}, {"modelId": "big"}]}
    script = SETTABLE | {"session/new": [[{"result": {"sessionId": SESSION, "models": models}}]]}
    assert "auto, big" in (await failure_of(kiro.open(script, model="bgi"))).detail
    await kiro.open(script, model="big")
    assert [params["modelId"] for params in kiro.received("session/set_model")] == ["big"]


async def test_a_kiro_without_acp_is_too_old(kiro):
    kiro.install("kiro-cli", '[ "$1" = --version ] && echo "kiro-cli 1.20.1"')
    assert (await failure_of(kiro.open())).needed == "1.25.0"
    assert (await kiro.backend().probe()).failure.cause is Cause.TOO_OLD


async def test_a_load_that_hangs_is_no_loss_and_leaves_no_process(kiro, monkeypatch):
    (kiro.folder / "log.jsonl").touch()
    opening = asyncio.create_task(kiro.open({"session/load": [[]]}, resume="old"))
    await eventually(lambda: kiro.received("session/load"))
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "time", lambda now=loop.time: now() + START_SECONDS)
    assert (await failure_of(opening)).cause is Cause.TIMED_OUT
    assert is_gone([entry["pid"] for entry in kiro.log if "pid" in entry][-1])


async def test_a_load_replays_nothing_and_removes_only_a_dead_lock(kiro, tmp_path):
    call = update("tool_call", toolCallId="t", kind="execute", rawInput={"command": "ls"})
    credits = notice("_kiro.dev/metadata", meteringUsage=[{"value": 1}])
    script = {"session/load": [[say("History"), call, credits, {"result": {}}]]}
    header = write(tmp_path / f".kiro/sessions/cli/{SESSION}.json")
    lock = write(header.with_suffix(".lock"), json.dumps({"pid": os.getpid()}))
    session = await kiro.open(script, resume=SESSION)
    assert await turn(session) == [AssistantText("Done"), TurnEnded(Outcome.COMPLETED, "Done")]
    assert kiro.received("session/load")[0]["_meta"] == {"_kiro.dev/session_file": str(header)}
    assert lock.exists()

    with subprocess.Popen(["true"]) as dead:
        lock.write_text(json.dumps({"pid": dead.pid}))
    await kiro.open(script, resume=SESSION)
    assert not lock.exists()


async def test_the_transcript_is_found_for_either_engine(kiro, tmp_path):
    assert (await kiro.open()).transcript == tmp_path / f".kiro/sessions/cli/{SESSION}.jsonl"
    kiro.env["KIRO_HOME"] = str(tmp_path / "elsewhere")
    session = await kiro.open(V3)
    assert session.transcript is None
    messages = write(tmp_path / f"elsewhere/sessions/ab12/sess_{SESSION}/messages.jsonl")
    assert session.transcript == messages


async def test_a_query_runs_in_a_throwaway_directory_and_is_refused_everything(kiro):
    call = {"toolCallId": "t", "kind": "read", "rawInput": {"path": "inside"}}
    options = [{"optionId": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
    asking = {"id": 9, **notice("session/request_permission", toolCall=call, options=options)}
    credits = notice("_kiro.dev/metadata", meteringUsage=[{"value": 0.25}, {"value": 0.5}])
    backend = kiro.backend({"session/prompt": [[asking, say("{}"), credits, END]]})
    assert await backend.ask(Query("Review", "This")) == QueryReply("{}", Spent(credits=0.75))
    assert kiro.outcomes() == [{"outcome": "selected", "optionId": "reject_once"}]
    assert not Path(kiro.received("session/new")[0]["cwd"]).exists()


@pytest.mark.parametrize("hanging", ["initialize", "session/new", "session/prompt"])
async def test_a_cancelled_query_leaves_no_process(kiro, hanging):
    write(kiro.folder / "log.jsonl")
    async with asyncio.TaskGroup() as group:
        asking = group.create_task(kiro.backend({hanging: [[]]}).ask(Query("Review", "This")))
        await eventually(lambda: kiro.received(hanging))
        asking.cancel()
    assert is_gone(kiro.log[0]["pid"])


async def test_a_probe_finds_the_version_and_a_missing_login(kiro):
    kiro.install("kiro-cli", 'echo "kiro-cli 2.18.1"')
    assert await kiro.backend().probe() == Probe("2.18.1")
    kiro.install("kiro-cli", '[ "$1" = --version ] || { echo "Not logged in"; exit 1; }')
    assert (await kiro.backend().probe()).failure.cause is Cause.NOT_LOGGED_IN
    assert (await kiro.backend(command=("absent",)).probe()).failure.cause is Cause.NOT_INSTALLED


async def test_attaching_opens_the_terminal_interface_of_whichever_agent_it_is(kiro):
    spec = SessionSpec(kiro.folder, resume="abc")
    attach = "kiro-cli chat --agent-engine v2 --resume-id abc"
    assert kiro.backend().attach_command(spec) == attach.split()
    stand_in = kiro.backend(command=("opencode", "acp"))
    assert stand_in.attach_command(spec) == ["opencode", "--session", "abc"]
