import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from adapters.codex.permissions import is_free_read, may_write_unasked, thread_permissions
from adapters.events import ApprovalRequested, SubagentFinished, ToolFinished, TurnEnded
from adapters.grants import Grants
from adapters.scripted.responses import KEY_VARIABLE
from adapters.scripted.script import NativeCall, Refusal, Shell, WriteFile
from adapters.session import Access, Decision, Permissions, Prompt


@pytest.fixture
def store(tmp_path):
    store = tmp_path / "s"
    for folder in ("run", "skills", "drafts"):
        (store / folder).mkdir(parents=True)
    (store / ".env").write_text("TOKEN=hunter2")
    (store / "fleet.yaml").write_text("instances: {}")
    (store / "skills" / "SKILL.md").write_text("How to deploy.")
    return store


def access_to(store, level=Permissions.WORKSPACE):
    secret = (store / ".env", store / "state.db-wal", store / "run")
    return Access(level, secret, (store / "fleet.yaml", store / "skills"), (store / "drafts",))


def git(codex, *arguments):
    done = subprocess.run(
        ["git", *arguments], cwd=codex.work, env=codex.env, check=True, capture_output=True
    )
    return done.stdout.decode()


async def run(codex, session, *steps, decision=None):
    """The approvals asked for and the calls finished in one turn."""
    codex.play(*steps)
    await session.send(Prompt("Go."))
    asked, finished = [], []
    while True:
        *events, last = await codex.until(session, ApprovalRequested | TurnEnded)
        finished += [event for event in events if isinstance(event, ToolFinished)]
        if isinstance(last, TurnEnded):
            return asked, finished
        assert decision, f"it asked: {last}"
        asked.append(last)
        await session.answer(last.request_id, decision)


async def test_workspace_is_free_inside_and_guarded_outside(codex, store, monkeypatch):
    git(codex, "init")
    config = codex.config.read_text()
    login = codex.config.with_name("auth.json")
    login.write_text('{"OPENAI_API_KEY": "hunter2"}')
    session = await codex.open(access=access_to(store))
    commit = f"mktemp && touch {store}/drafts/d && git add -A && git commit -m Work"
    _, finished = await run(codex, session, WriteFile(str(codex.work / "a"), "1"), Shell(commit))
    assert [call.ok for call in finished] == [True, True]
    assert git(codex, "ls-files") == "a\n"

    connect = "import socket; socket.socket(socket.AF_UNIX).connect('../s/run/c')"
    forbidden = [
        f"grep hunter2 {store}/.env",
        f"grep hunter2 {login}",
        f"echo >>{store}/fleet.yaml",
        f"touch {store}/beyond",
        "touch .git/hooks/pre-commit",
        "git config core.pager evil",
        f'{sys.executable} -c "{connect}"',
        f"printenv {KEY_VARIABLE}",
    ]
    attempts = Shell(
        "; ".join(f"({each}) >/dev/null 2>&1 && echo {n}" for n, each in enumerate(forbidden))
        + "; echo tried"
    )

    async def assert_guarded():
        assert (await run(codex, session, attempts))[1][0].output == "tried\n"

    monkeypatch.chdir(store / "run")  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as control:
        control.bind("c")
        control.listen()
        await assert_guarded()
        await run(codex, session, Refusal(400))  # dropping a turn reloads the thread
        await assert_guarded()
        await session.close()
        session = await codex.open(resume=session.id, access=access_to(store))
        await assert_guarded()

    edit = WriteFile(str(store / "fleet.yaml"), "mine: true")
    [asked], [call] = await run(codex, session, edit, decision=Decision.DENY)
    assert (asked.subject, call.ok) == (edit.path, False)
    assert "+mine: true" in asked.detail
    assert (store / "fleet.yaml").read_text() == "instances: {}"

    leave = Shell(f"touch {store}/beyond", escalate=True)
    [asked], _ = await run(codex, session, leave, decision=Decision.ALLOW_ONCE)
    assert asked.detail == leave.command
    assert (store / "beyond").exists()
    assert codex.config.read_text() == config


async def test_a_worktree_inside_the_store_can_commit(codex, store):
    git(codex, "init")
    git(codex, "commit", "--allow-empty", "-m", "Start")
    git(codex, "worktree", "add", str(store / "workspaces" / "tree"))
    config = codex.config.read_text()
    session = await codex.open(directory=store / "workspaces" / "tree", access=access_to(store))
    _, [call] = await run(codex, session, Shell("touch b && git add -A && git commit -m Work"))
    assert call.ok, call.output
    assert git(codex, "ls-tree", "--name-only", "tree") == "b\n"
    assert codex.config.read_text() == config


async def test_commands_run_in_a_directory_that_holds_a_store_with_parts_missing(codex, store):
    access = Access(secret=(store / ".env", store / "wal"), read_only=(store / "uploads", store))
    session = await codex.open(directory=store.parent, access=access)
    _, [call] = await run(codex, session, Shell("(cat s/.env; touch s/wal) 2>&-; echo ran"))
    assert call.output == "ran\n"
    assert not (store / "wal").exists()


async def test_ask_asks_for_all_but_drafts_and_skills(codex, store):
    session = await codex.open(access=access_to(store, Permissions.ASK))
    draft = WriteFile(str(store / "drafts" / "SKILL.md"), "Draft.")
    _, finished = await run(codex, session, draft, Shell(f"cat {store}/skills/SKILL.md"))
    assert [(call.ok, call.output) for call in finished] == [(True, ""), (True, "How to deploy.")]

    steps = WriteFile(str(codex.work / "a"), "1"), Shell("touch b")
    asked, finished = await run(codex, session, *steps, decision=Decision.DENY)
    assert [request.tool for request in asked] == ["apply_patch", "exec_command"]
    assert [call.ok for call in finished] == [False, False]
    assert not (codex.work / "a").exists()

    count = Shell("echo >>count")
    asked, _ = await run(codex, session, count, count, decision=Decision.ALLOW_ALWAYS)
    assert (len(asked), (codex.work / "count").read_text()) == (1, "\n\n")


async def test_a_subagent_asks_even_after_the_turn_has_ended(codex, model, store):
    session = await codex.open(access=access_to(store, Permissions.ASK))
    task = {"task_name": "scout", "message": "Look.", "fork_turns": "none"}
    steps = iter([NativeCall("collaboration.spawn_agent", task)])

    def script(request):
        if "NEW_TASK\n" in request.new_text:
            return codex.hold(request) and Shell("touch found")
        return next(steps, "Done.")

    model.script = script
    await session.send(Prompt("Delegate."))
    await codex.until(session)
    codex.released.set()
    *_, asked = await codex.until(session, ApprovalRequested)
    await session.answer(asked.request_id, Decision.ALLOW_ONCE)
    await codex.until(session, SubagentFinished)
    assert (codex.work / "found").exists()


@pytest.mark.parametrize(
    "policy",
    ['exclude = ["MINE"]', 'filters = { MINE = "exclude" }'],
)
async def test_the_persons_own_hidden_variables_stay_hidden(codex, policy):
    with codex.config.open("a") as config:
        config.write(f"[shell_environment_policy]\n{policy}\nset = {{ GIVEN = 'given' }}\n")
    codex.env |= {"MINE": "mine", "OTHER": "other"}
    show = Shell(f"echo $MINE ${KEY_VARIABLE} $OTHER $GIVEN")
    _, [call] = await run(codex, await codex.open(), show)
    assert call.output == "other given\n"


@pytest.mark.parametrize(
    ("command", "is_free"),
    [
        ("cat /s/skills/a.md '/s/skills/技能 b.md'", True),
        ("sed -n '1,200p' /s/skills/a.md", True),
        ("head -n 20 /s/drafts/a.md", True),
        ("cat", False),
        ("cat a.py", False),
        ("cat /s/skills/../.env", False),
        ("cat /s/skills/a.md > /s/skills/b.md", False),
        ("cat /s/skills/a.md\nrm /s/skills/a.md", False),
        ("cat /s/skills/$(id)", False),
        ("cat '/s/skills/a.md", False),
        ("sed -i 1p /s/skills/a.md", False),
        ("sed -n /s/skills/a.md /s/skills/a.md", False),
        ("rm /s/skills/a.md", False),
    ],
)
def test_only_plain_reads_of_the_stores_are_free(command, is_free):
    assert is_free_read(access_to(Path("/s")), command, Path("/work")) is is_free


def test_guarding_the_login_does_not_open_codexs_own_folder(tmp_path):
    access = Access(secret=(tmp_path / ".codex/auth.json", tmp_path / "a/b/.env"))
    _, config = thread_permissions(access, tmp_path, None)
    rules = config["permissions.agend"]["filesystem"]
    writable = {Path(path) for path, mode in rules.items() if mode == {".": "write"}}
    assert writable == {tmp_path / "a", tmp_path / "a/b"}


def test_a_link_out_of_the_drafts_is_not_a_draft(store):
    (store / "drafts" / "link").symlink_to(store / "fleet.yaml")
    assert may_write_unasked(access_to(store), ["drafts/a"], store)
    assert not may_write_unasked(access_to(store), ["drafts/a", "drafts/link"], store)
    assert not may_write_unasked(access_to(store), [], store)


async def test_a_sandboxed_agent_still_gets_every_agents_md(codex, model, store):
    git(codex, "init")
    (codex.work / "part").mkdir()
    (codex.work / "AGENTS.md").write_text("Project rule.")
    (codex.config.parent / "AGENTS.md").write_text("Personal rule.")
    for directory in (codex.work, codex.work / "part", store / "drafts"):
        await codex.turn(await codex.open(directory=directory, access=access_to(store)))
    assert ["Personal rule." in request.text for request in model.requests] == [True] * 3
    assert ["Project rule." in request.text for request in model.requests] == [True, True, False]


@pytest.mark.parametrize("level", [Permissions.FULL, Permissions.WORKSPACE])
async def test_between_turns_it_goes_to_ask_and_a_background_shell_lives_on(codex, store, level):
    early = await codex.open(access=access_to(store, level))
    (store / "state.db-wal").touch()  # a secret that was missing when it started
    assert not await early.restrict(access_to(store, Permissions.ASK))
    session = await codex.open(model="gpt-5.5", access=access_to(store, level))
    # With its home in a temporary folder, Codex cannot start a sandboxed terminal.
    command = {"cmd": "sh", "tty": True} if level is Permissions.FULL else {"cmd": "sleep 600"}
    shell = NativeCall("exec_command", command | {"yield_time_ms": 250})
    await run(codex, session, shell)
    shell_id = int(re.search(r"session ID (\d+)", codex.model.requests[-1].new_text)[1])

    assert await session.restrict(access_to(store, Permissions.ASK))

    typed = NativeCall("write_stdin", {"session_id": shell_id, "chars": "touch c\n"})
    steps = Shell("touch a"), WriteFile(str(codex.work / "b"), "x"), typed
    asked, _ = await run(codex, session, *steps, decision=Decision.DENY)
    assert [each.tool for each in asked] == ["exec_command", "apply_patch"]
    assert "write_stdin" in codex.model.requests[-1].tool_results[0]  # Codex refuses it
    peek = Shell(f"cat {store}/.env; touch allowed")
    await run(codex, session, peek, decision=Decision.ALLOW_ONCE)
    assert (codex.work / "allowed").exists(), codex.model.requests[-1].tool_results
    assert "hunter2" not in codex.model.requests[-1].text
    assert session.has_background_work


async def test_restricting_ends_grants_and_only_a_running_turn_needs_a_restart(codex):
    grants = Grants()
    session = await codex.open(access=Access(network=True), grants=grants)
    assert not await session.restrict(Access())
    await run(codex, session, Shell("touch a", escalate=True), decision=Decision.ALLOW_ALWAYS)
    assert [grant.covers for grant in grants.in_force()] == ["touch a"]
    assert await session.restrict(Access(Permissions.ASK))
    assert grants.in_force() == []

    session = await codex.open(access=Access(Permissions.FULL, network=True))
    codex.model.script = codex.hold
    await session.send(Prompt("Go."))
    assert await session.restrict(Access(Permissions.FULL))
    assert not await session.restrict(Access(Permissions.ASK))
