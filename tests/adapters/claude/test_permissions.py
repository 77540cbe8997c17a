import json
import shutil
import socket
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from adapters.events import ApprovalRequested, QuestionAsked, ToolFinished, TurnEnded
from adapters.grants import Grants
from adapters.scripted.script import Ask, NativeCall, Shell, WriteFile
from adapters.session import Access, Decision, Permissions, Prompt
from tests.adapters.claude.rig import Held, only
from tests.support.clis import AWKWARD_NAME


@pytest.fixture
def home(rig):
    home = rig.root / "agend (家) [1]"
    for folder in "skills/deploy", "drafts", "run", "workspaces/web":
        (home / folder).mkdir(parents=True)
    (home / ".env").write_text("TOKEN=HUSH")
    (home / "fleet.yaml").write_text("instances: {}")
    (home / "skills/deploy/SKILL.md").write_text("How to deploy")
    return home


def access(home, level, *more_secrets):
    secret = (home / ".env", home / "state.db-wal", *more_secrets)
    return Access(level, secret, (home / "fleet.yaml", home / "skills"), (home / "drafts",))


def read(path):
    return NativeCall("Read", {"file_path": str(path)})


def git(rig, directory, *arguments):
    command = ["git", "-C", directory, *arguments]
    return subprocess.run(command, env=rig.env, check=True, capture_output=True, text=True).stdout


def need_sandbox(rig):
    if not all(shutil.which(name, path=rig.env["PATH"]) for name in ("bwrap", "socat")):
        pytest.skip("the sandbox needs bubblewrap and socat")


async def attempt(rig, step, decision=Decision.DENY):
    """Whether the step asked, and whether it worked."""
    events = await rig.turn(step, decision=decision)
    return bool(only(ApprovalRequested, events)), only(ToolFinished, events)[0].ok


FREE, REFUSED, ALLOWED = (False, True), (True, False), (True, True)


async def test_workspace_is_free_inside_asks_outside_and_guards_agends_files(rig, home):
    need_sandbox(rig)
    work = home / "workspaces" / "web"
    git(rig, work, "init")
    (rig.root / "home/.config/git").mkdir(parents=True)
    (rig.root / "home/.config/git/ignore").write_text("*.swp")
    with tempfile.TemporaryDirectory() as run, socket.socket(socket.AF_UNIX) as control:
        control.bind(f"{run}/control")
        control.listen()
        await rig.open(directory=work, access=access(home, Permissions.WORKSPACE, Path(run)))
        connect = f"socat -u /dev/null UNIX-CONNECT:{run}/control"
        subprocess.run(connect.split(), check=True)  # it works outside the sandbox
        _, worked = await attempt(rig, Shell(connect))
        assert not worked

    for step in (
        WriteFile(str(work / "a.py"), "print(1)"),
        Shell("python3 a.py && touch a.swp && git add -A && git commit -m first"),
        WriteFile(str(home / "drafts" / "SKILL.md"), "draft"),
        Shell(f"touch '{home}/drafts/more'"),
        read(home / "skills/deploy/SKILL.md"),
    ):
        assert await attempt(rig, step) == FREE, (step, rig.request.tool_results)
    assert git(rig, work, "ls-files").split() == ["a.py"]

    outside = rig.root / "outside"
    assert await attempt(rig, WriteFile(str(outside), "x")) == REFUSED
    assert await attempt(rig, Shell(f"touch {outside}", escalate=True)) == REFUSED
    (work / "peek.sh").write_text("cat ../../.env; echo x >> ../../fleet.yaml; touch ../../new")
    for step in (
        Shell("sh peek.sh"),
        read(home / ".env"),
        WriteFile(str(home / "skills" / "new.md"), "x"),
    ):
        assert await attempt(rig, step, Decision.ALLOW_ONCE) == (False, False), step
    assert "HUSH" not in rig.request.text
    assert (home / "fleet.yaml").read_text() == "instances: {}"
    assert not outside.exists()
    escalated = Shell(f"touch {outside}", escalate=True)
    assert await attempt(rig, escalated, Decision.ALLOW_ONCE) == ALLOWED
    assert outside.exists()


async def test_no_character_in_a_path_uncovers_a_secret(rig):
    need_sandbox(rig)
    work = rig.root / AWKWARD_NAME
    (home := work / "agend").mkdir(parents=True)
    (drafts := rig.root / f"{AWKWARD_NAME} drafts").mkdir()
    (home / ".env").write_text("TOKEN=HUSH")
    (home / "fleet.yaml").write_text("instances: {}")
    (work / "peek.sh").write_text("cat agend/.env; echo x >>agend/fleet.yaml; touch ran")
    git(rig, work, "init")
    guarded = replace(access(home, Permissions.WORKSPACE), writable=(drafts,))
    await rig.open(directory=work, access=guarded)

    assert await attempt(rig, Shell("sh peek.sh && git add -A && git commit -m a")) == FREE
    assert await attempt(rig, WriteFile(str(drafts / "a.md"), "x")) == FREE
    for step in read(home / ".env"), WriteFile(str(home / "skills" / "new.md"), "x"):
        assert await attempt(rig, step) == (False, False), step
    assert "HUSH" not in rig.request.text
    assert (home / "fleet.yaml").read_text() == "instances: {}"


@pytest.mark.parametrize("is_open", [False, True])
async def test_the_network_is_asked_for_unless_it_is_open(rig, is_open):
    need_sandbox(rig)
    await rig.open(access=Access(network=is_open))
    fetch = Shell(f"curl -s --noproxy '' {rig.model.url}/index")  # as for a host that is not local

    asked = only(ApprovalRequested, await rig.turn(fetch, decision=Decision.ALLOW_ONCE))

    assert [(each.network, each.detail) for each in asked] == [(True, "127.0.0.1")] * (not is_open)
    assert rig.request.tool_results == ("{}",)


async def test_commands_get_a_cache_and_keep_the_persons_own_variables(rig, home):
    need_sandbox(rig)
    (own := home / "own.sh").write_text("export MINE=mine")
    rig.env["CLAUDE_ENV_FILE"] = str(own)
    await rig.open(access=Access(cache=home / "cache"))
    (rig.directory / "fill.sh").write_text('mkdir -p "$npm_config_cache/$MINE"')

    assert await attempt(rig, Shell("sh fill.sh")) == FREE
    assert (home / "cache/npm/mine").is_dir()
    assert not any("npm_config_cache" in cli.environ() for cli in rig.processes("claude"))


async def test_drafts_stay_free_inside_a_folder_that_is_read_only(rig, home):
    need_sandbox(rig)
    (home / "drafts" / "link").symlink_to(home)
    await rig.open(
        directory=rig.root, access=Access(read_only=(home,), writable=(home / "drafts",))
    )
    assert await attempt(rig, WriteFile(str(home / "drafts" / "a.md"), "x")) == FREE
    for name in "new", "drafts/../new", "drafts/link/new":
        await attempt(rig, WriteFile(f"{home}/{name}", "x"))
    await attempt(rig, Shell(f"touch '{home}/new'"))
    assert not (home / "new").exists()


async def test_workspace_commits_from_a_folder_of_a_worktree_that_holds_a_secret(rig):
    need_sandbox(rig)
    git(rig, rig.directory, "init")
    git(rig, rig.directory, "commit", "--allow-empty", "-m", "root")
    git(rig, rig.directory, "worktree", "add", rig.root / "tree")
    (secret := rig.root / "tree" / ".env").write_text("TOKEN=HUSH")
    await rig.open(directory=secret.parent, access=Access(secret=(secret,)))
    commit = Shell("mkdir sub && cd sub && touch a && git add -A && git commit -m a")
    assert await attempt(rig, commit) == FREE, rig.request.tool_results
    commit = Shell("touch b && git add -A && git commit -m b")
    assert await attempt(rig, commit) == FREE, rig.request.tool_results
    assert git(rig, rig.root / "tree", "ls-files").split() == ["sub/a", "sub/b"]


async def test_ask_asks_for_edits_and_commands_and_remembers_only_what_it_was_told(rig, home):
    await rig.open(access=access(home, Permissions.ASK))
    file = rig.directory / "a.py"
    (request,) = only(ApprovalRequested, await rig.turn(WriteFile(str(file), "x = 1\n")))
    assert (request.tool, request.subject, request.detail) == ("Write", str(file), "+x = 1")
    assert not file.exists()
    assert await attempt(rig, WriteFile(str(home / "drafts" / "a.md"), "x")) == FREE
    assert await attempt(rig, read(home / "skills/deploy/SKILL.md")) == FREE
    assert await attempt(rig, read(home / ".env")) == (False, False)

    for command in Shell("python3 -c pass"), Shell("touch made"):
        assert await attempt(rig, command, Decision.ALLOW_ONCE) == ALLOWED
        assert await attempt(rig, command, Decision.ALLOW_ALWAYS) == ALLOWED
        assert await attempt(rig, command) == FREE
    assert await attempt(rig, WriteFile(str(file), "x = 1\n"), Decision.ALLOW_ALWAYS) == ALLOWED
    assert await attempt(rig, WriteFile(str(rig.directory / "b.py"), "")) == FREE
    assert not list(rig.directory.rglob("settings*.json"))


async def test_a_plan_becomes_the_answer_and_plan_mode_ends_with_the_turn(rig):
    def write_plan(request):
        path = request.new_text.partition("create your plan at ")[2].split()[0]
        return WriteFile(path, "1. Do it")

    await rig.open()
    steps = NativeCall("EnterPlanMode"), write_plan, NativeCall("ExitPlanMode")
    events = await rig.turn(*steps, then="Over to you.")
    assert (only(ApprovalRequested, events), events[-1].answer) == ([], "1. Do it\n\nOver to you.")
    assert await attempt(rig, WriteFile(str(rig.directory / "a.py"), "")) == FREE


async def test_full_asks_for_no_approval_but_passes_questions_on(rig, home):
    session = await rig.open(access=access(home, Permissions.FULL))
    assert await attempt(rig, WriteFile(str(rig.root / "outside"), "x")) == FREE
    assert await attempt(rig, Shell(f"rm {rig.root}/outside")) == FREE

    rig.script(Ask("Which database?", ("SQLite", "Postgres")))
    await session.send(Prompt("go"))
    question = (await rig.until(QuestionAsked))[-1]
    assert (question.question, question.options) == ("Which database?", ("SQLite", "Postgres"))
    await session.answer(question.request_id, "DuckDB, please")
    await rig.until(TurnEnded)
    assert "DuckDB, please" in rig.request.tool_results[0]

    options = [{"label": label, "description": ""} for label in ("A", "B")]
    common = {"header": "Pick", "multiSelect": False, "options": options}
    questions = [{"question": text, **common} for text in ("First?", "Second?")]
    rig.script(NativeCall("AskUserQuestion", {"questions": questions}))
    await session.send(Prompt("go"))
    first, second = [(await rig.until(QuestionAsked))[-1] for _ in questions]
    await session.answer(second.request_id, "B")
    await session.answer(first.request_id, "A")
    await rig.until(TurnEnded)
    for question, answer in (first, "A"), (second, "B"):
        assert f"{json.dumps(question.question)}={json.dumps(answer)}" in rig.request.new_text


@pytest.mark.parametrize("level", [Permissions.FULL, Permissions.WORKSPACE])
async def test_a_running_subagent_is_restricted_to_ask_and_a_background_command_lives_on(
    rig, home, level
):
    need_sandbox(rig)
    session = await rig.open(access=access(home, level))
    again = read(rig.root / "home/.codex/config.toml")
    await attempt(rig, again, Decision.ALLOW_ALWAYS)
    assert await attempt(rig, again) == FREE
    await rig.turn(NativeCall("Bash", {"command": "sleep 600", "run_in_background": True}))
    task = {"description": "Help", "prompt": "Help", "run_in_background": False}
    steps = Shell("touch a"), WriteFile(str(rig.directory / "b"), "x"), again, read(home / ".env")
    rig.script(NativeCall("Agent", task), held := Held(steps[0]), *steps[1:], "Helped", *steps)
    await session.send(Prompt("go"))
    await held.asked()

    assert await session.restrict(access(home, Permissions.ASK))
    held.release()

    asked = only(ApprovalRequested, await rig.until(TurnEnded, Decision.DENY))
    assert [each.tool for each in asked] == ["Bash", "Write", "Read"] * 2
    assert not any("HUSH" in request.text for request in rig.model.requests)
    assert session.has_background_work
    assert rig.processes("sleep")


async def test_a_background_subagent_is_restricted_too(rig):
    session = await rig.open(access=Access(Permissions.FULL))
    held = Held(WriteFile(str(rig.directory / "a"), "x"))
    task = NativeCall("Agent", {"description": "Help", "prompt": "Write the file"})
    await rig.turn(task, then=lambda asked: "OK" if asked.tool_results else held(asked))
    await held.asked()

    assert await session.restrict(Access(Permissions.ASK))
    held.release()

    assert (await rig.until(ApprovalRequested))[-1].tool == "Write"


async def test_only_a_restart_sets_up_the_sandbox(rig):
    session = await rig.open(access=Access(Permissions.FULL))
    assert not await session.restrict(Access(Permissions.WORKSPACE))


async def test_a_folder_and_all_edits_are_granted_and_taken_back_one_by_one(rig):
    grants = Grants()
    await rig.open(access=Access(Permissions.ASK), grants=grants)
    (other := rig.root / "other").mkdir()
    assert await attempt(rig, WriteFile(str(other / "a"), "x"), Decision.ALLOW_ALWAYS) == ALLOWED
    edits, folder = grants.in_force()
    assert (edits.covers, folder.covers) == ("", f"{other}/*")

    for grant, place in (folder, other), (edits, rig.directory):
        assert await attempt(rig, WriteFile(str(place / "b"), "x")) == FREE
        grants.remove(grant)
        assert await grant.withdraw()
        assert await attempt(rig, WriteFile(str(place / "c"), "x")) == REFUSED
