"""An Allow does what the command needs, and no more."""

import shlex
from dataclasses import replace

import pytest

from adapters.codex.escalation import NO_NETWORK, NOT_A_FOLDER, correction
from adapters.codex.settings import attach_arguments
from adapters.scripted.script import NativeCall, Shell
from adapters.session import Access, Decision, Permissions, SessionSpec
from tests.adapters.codex.test_permissions import git, run
from tests.support.clis import AWKWARD_NAME

TOOL_MODES = pytest.mark.parametrize("name", [None, "gpt-5.5"], ids=["code mode", "direct"])


@pytest.fixture
def access(codex):
    home = codex.home / AWKWARD_NAME
    (home / "run").mkdir(parents=True)
    for secret in ".env", "run/key":
        (home / secret).write_text("hunter2")
    (home / "fleet.yaml").write_text("instances: {}")
    secret = (home / ".env", home / "state.db-wal", home / "run")
    return Access(secret=secret, read_only=(home / "fleet.yaml",), cache=home / "cache")


@pytest.fixture
def probe(codex, access):
    """A command that prints what it could do."""
    home = shlex.quote(str(access.secret[0].parent))
    attempts = {
        "network": f"curl -s {codex.model.url}/index",
        "cache": 'mkdir -p "$npm_config_cache"',
        "outside": "touch ~/outside",
        "secret": f"grep -rs hunter2 {home} | grep .",
        "config": f"echo >>{home}/fleet.yaml",
        "home": f"touch {home}/new",
    }
    lines = (f"({line}) >/dev/null 2>&1 && printf '{name} '" for name, line in attempts.items())
    (codex.work / "probe").write_text("\n".join([*lines, "true"]))
    return "sh probe"


def writing_in(folder, command):
    wanted = {"file_system": {"write": [str(folder)]}}
    how = {"sandbox_permissions": "with_additional_permissions", "additional_permissions": wanted}
    return NativeCall("exec_command", {"cmd": command, **how})


@TOOL_MODES
async def test_workspace_opens_the_network_for_the_allowed_command_alone(
    codex, access, probe, name
):
    session = await codex.open(access=access, model=name)
    steps = Shell(probe), Shell(probe, network=True), Shell(probe)

    [asked], calls = await run(codex, session, *steps, decision=Decision.ALLOW_ONCE)

    assert (asked.detail, asked.network, asked.writes) == (probe, True, ())
    assert [call.output for call in calls] == ["cache ", "network cache ", "cache "]
    _, [denied] = await run(codex, session, steps[1], decision=Decision.DENY)
    assert not denied.ok
    [_], calls = await run(codex, session, steps[1], *steps[1:], decision=Decision.ALLOW_ALWAYS)
    assert [call.output for call in calls] == ["network cache ", "network cache ", "cache "]


@TOOL_MODES
async def test_a_request_that_would_fail_goes_back_to_the_model(codex, access, probe, name):
    session = await codex.open(access=access, model=name)

    await run(codex, session, Shell(probe, escalate=True))
    assert NO_NETWORK in codex.model.requests[-1].new_text
    await run(codex, session, writing_in(codex.home / "outside", probe))
    assert NOT_A_FOLDER + str(codex.home / "outside") in codex.model.requests[-1].new_text

    step = writing_in(codex.home, "touch ~/outside")
    [asked], _ = await run(codex, session, step, decision=Decision.ALLOW_ONCE)
    assert (asked.network, asked.writes) == (False, (str(codex.home),))
    assert (codex.home / "outside").exists()


@TOOL_MODES
async def test_under_ask_an_allowed_command_just_works(codex, access, probe, name):
    session = await codex.open(access=replace(access, level=Permissions.ASK), model=name)

    [_], [call] = await run(codex, session, Shell(probe), decision=Decision.ALLOW_ONCE)
    assert call.output == "network cache outside "

    step = Shell(probe, escalate=True)
    [_], [call] = await run(codex, session, step, decision=Decision.ALLOW_ONCE)
    assert "network" in call.output
    assert "secret" not in call.output


async def test_an_open_network_needs_no_approval_and_opens_nothing_else(codex, access, probe):
    session = await codex.open(access=replace(access, network=True))
    _, [call] = await run(codex, session, Shell(probe))
    assert call.output == "network cache "


async def test_no_character_in_the_directorys_name_stops_a_commit(codex, access):
    codex.work = codex.work / AWKWARD_NAME
    codex.work.mkdir()
    git(codex, "init")
    (secret := codex.work / ".env").write_text("hunter2")
    session = await codex.open(directory=codex.work, access=replace(access, secret=(secret,)))
    commit = "cat .env; touch .git/hooks/mine a; git add a && git commit -m Work"

    _, [call] = await run(codex, session, Shell(commit))

    assert git(codex, "ls-tree", "--name-only", "HEAD") == "a\n"
    assert "hunter2" not in call.output
    assert not (codex.work / ".git/hooks/mine").exists()


def test_attaching_never_runs_commands_unasked_in_the_wide_sandbox(tmp_path):
    ask, workspace = (
        attach_arguments(SessionSpec(tmp_path, access=Access(level)))
        for level in (Permissions.ASK, Permissions.WORKSPACE)
    )
    assert ask == workspace
    assert any('"network" = {"enabled" = false}' in argument for argument in ask)


@pytest.mark.parametrize(
    ("command", "is_shown"),
    [
        ("rm -rf build", True),
        ("mkdir -p ~/notes && echo hi > ~/notes/a", True),
        ("git init && git -C . remote add origin /srv/shop.git", True),
        ("git push", False),
        ("git remote update", False),
        ("git commit -m a && git -c a=b push", False),
        ("cd web; npm install", False),
        ("gh pr create", False),
        ("./deploy.sh", False),
    ],
)
def test_a_plain_escalation_is_shown_only_if_it_needs_no_network(command, is_shown):
    assert correction(Access(), command, {}) == ("" if is_shown else NO_NETWORK)
    for online in Access(network=True), Access(sandboxed=False):
        assert correction(online, command, {}) == ""
