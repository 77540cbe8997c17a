"""Starting a CLI on a machine that is slow, out of date, or has a sandbox that cannot run."""

from pathlib import Path

import psutil
import pytest

from adapters.claude import command, errors
from adapters.scripted.script import Shell
from adapters.session import Launch
from adapters.transport.processes import is_alive
from tests.support.machine import BWRAP_ERROR, break_sandbox, install, mcp_server


def test_a_start_that_times_out_keeps_the_conversation_until_the_person_gives_it_up(fleet):
    (claude,) = command.program(Launch(fleet.env))
    stuck = fleet.root / "stuck"
    install(fleet.env, "claude", f'[ -e {stuck} ] && exec sleep 300\nexec {claude} "$@"')

    def restart(**settings):
        fleet.stop()
        fleet.start(web={"backend": "claude-code", **settings})

    def time_out(request):
        stuck.touch()
        restart(startup_timeout_ms=300)
        fleet.say("web", request)
        notice = fleet.expect("web", "took too long to start", button="New")
        stuck.unlink()
        restart()
        fleet.on(request, f"Answered {request}")
        return notice

    fleet.start(web={"backend": "claude-code"})
    fleet.chat("web", "remember the teapot")
    first = fleet.conversation("web")["session_id"]

    fleet.press(time_out("the second"), "Retry")
    fleet.expect("web", "Answered the second")
    assert fleet.conversation("web")["session_id"] == first
    assert "teapot" in fleet.requests("the second")[-1].text

    fleet.press(time_out("the third"), "New")
    fleet.expect("web", "Answered the third")
    assert fleet.conversation("web")["session_id"] not in (first, None)


def test_a_start_that_hangs_holds_up_neither_new_nor_a_stop(fleet):
    install(fleet.env, "claude", "exec sleep 301")
    fleet.start(web={"backend": "claude-code", "startup_timeout_ms": 600_000})
    fleet.say("web", "hello")
    fleet.wait_for(lambda: fleet.children("sleep 301"))
    fleet.say("web", "/cancel")
    fleet.expect("web", "Cancelled")
    fleet.say("web", "/new clean")
    fleet.wait_for(lambda: not fleet.children("sleep 301"))
    fleet.say("web", "hello again")
    fleet.wait_for(lambda: fleet.children("sleep 301"))
    assert fleet.stop() == 0
    assert not fleet.children()


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_where_the_sandbox_cannot_run_commands_ask_and_work_until_it_is_mended(fleet, backend):
    bwrap = break_sandbox(fleet.env)
    fleet.start(web={"backend": backend, "permissions": "workspace"})
    (fleet.directory("web") / "AGENTS.md").write_text("Be brief.")  # Codex reads it in the sandbox
    report = fleet.agend("doctor", check=False).stdout
    assert BWRAP_ERROR in report and "apparmor_parser" in report

    fleet.on("build it", Shell("python3 -c \"open('one', 'w')\""), "Built.")
    fleet.say("web", "build it")
    asked = fleet.expect("web", "apparmor_parser", button="Allow once")
    assert not (fleet.directory("web") / "one").exists()
    fleet.press(asked, "Allow once")
    fleet.expect("web", "Built.")
    assert (fleet.directory("web") / "one").exists()

    bwrap.unlink()
    fleet.say("web", "/restart")
    fleet.expect("web", "estarted")
    fleet.on("again", Shell("python3 -c \"open('two', 'w')\""), "Built unasked.")
    fleet.say("web", "again")
    fleet.expect("web", "Built unasked.")
    assert (fleet.directory("web") / "two").exists()


def test_a_cli_that_is_too_old_is_named_with_the_version_needed(fleet):
    old = '[ "$1" = --version ] && echo "2.1.238 (Claude Code)" && exit\n'
    install(fleet.env, "claude", old + "echo 'error: unknown option' >&2; exit 1")
    fleet.start(web={"backend": "claude-code"})
    fleet.say("web", "hello")
    notice = fleet.expect("web", "Claude Code is too old", button="Retry")
    report = fleet.agend("doctor", check=False).stdout
    for text in (notice.text, report):
        assert f"{errors.OLDEST_VERSION} or later" in text and "2.1.238" in text


def test_what_an_mcp_server_left_behind_a_killed_fleet_ends_at_the_next_start(fleet):
    noted = fleet.root / "pid"
    with Path(fleet.env["CODEX_HOME"], "config.toml").open("a") as config:
        config.write(mcp_server(fleet.root, f"setsid sleep 300 & echo $! > {noted}"))
    fleet.start(web={"backend": "codex"})
    fleet.chat("web", "hello")
    child = psutil.Process(int(fleet.wait_for(lambda: noted.exists() and noted.read_text())))
    fleet.kill()
    fleet.start()
    assert not is_alive(child)
