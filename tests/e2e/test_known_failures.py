"""Failures that users of similar bots have reported. These are tested in other files:

Calls went on after a 429, and the wait grew to hours:
    test_nothing_is_written_during_a_429_even_after_a_restart
    test_a_restart_does_not_refill_the_allowance
An answer was lost or doubled when its send failed or its Markdown was refused:
    test_a_failed_send_is_retried_in_order
    test_delivered_parts_are_not_repeated_after_a_failure_and_a_restart
    test_refused_messages_are_sent_in_a_plainer_form
A tap on an approval waited for the agent that waited for it:
    test_under_ask_a_tap_decides_and_a_second_tap_does_nothing
    test_a_tap_is_answered_during_a_pause_and_counts_even_when_too_old
Stop waited behind its turn, or wiped the conversation:
    test_cancel_stops_the_command_keeps_the_conversation_and_holds_the_queue
    test_cancel_does_not_wait_for_an_approval_and_retires_its_buttons
A restart replayed old messages or skipped new ones:
    test_a_restart_neither_replays_old_messages_nor_skips_new_ones
    test_a_turn_cut_off_by_a_kill_waits_for_continue
Polling died after a 409 or a network change, unnoticed:
    test_polling_reports_lasting_trouble_and_recovers
One bad message failed every later turn:
    test_one_refused_input_does_not_spoil_later_turns
Processes outlived a cancel, a crash or a restart:
    test_interrupt_ends_the_command_drops_queued_steers_and_keeps_the_history
    test_interrupt_and_close_end_the_commands_of_that_thread_only
The bot token appeared in a log or a traceback:
    test_the_token_reaches_no_log_or_issue
A deleted or closed topic, or an upgraded group, blocked or misdirected output:
    test_a_deleted_topic_is_recreated_and_saved
    test_a_closed_topic_holds_only_its_own_output_within_a_bound
    test_an_upgraded_group_is_followed_and_saved
"""

import re
import time

import pytest

from adapters.scripted.script import NativeCall, Refusal, Reply, Shell
from tests.support.clis import EVERY_BACKEND
from tests.support.fleet import Gate
from tests.support.telegram import TOKEN


def scout(name):
    arguments = {"task_name": name, "message": "Look.", "fork_turns": "none"}
    return NativeCall("collaboration.spawn_agent", arguments)


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_usage_limit_is_named_and_later_turns_work(fleet, backend):
    if backend == "claude-code":  # only a subscription has such a limit
        del fleet.env["ANTHROPIC_API_KEY"]
        fleet.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up"
    fleet.start(web={"backend": backend})
    fleet.model.script = lambda request: Refusal(429, usage_resets_at=int(time.time() + 7200))
    fleet.say("web", "count the pears")
    notice = fleet.expect("web", "has reached its usage limit")
    assert notice.buttons and not notice.silent

    fleet.model.script = fleet.play
    fleet.chat("web", "and now?")
    assert not any("nothing to say" in text for text in fleet.shown("web"))


def test_no_command_outlives_a_crash_of_its_cli_or_of_agend(fleet):
    def leave_commands_running(seconds):
        """One has detached, and the other answers SIGTERM by starting a third."""
        stubborn = f"trap 'sleep {seconds} &' TERM; while :; do sleep {seconds} & wait; done"
        for agent in ("web", "api"):
            marker = fleet.directory(agent) / str(seconds)
            command = f"setsid sleep {seconds} >&- 2>&- & touch {marker}; {stubborn}"
            fleet.on(f"{agent} {seconds}", Shell(command))
            fleet.say(agent, f"{agent} {seconds}")
            fleet.wait_for(marker.exists, "the command to start")
        assert fleet.children(f"sleep {seconds}")

    unsandboxed = {"permissions": "full"}  # a sandbox would end its commands by itself
    fleet.start(unsandboxed, web={"backend": "claude-code"}, api={"backend": "codex"})
    leave_commands_running(701)
    for cli in fleet.children():
        if cli.is_running() and cli.ppid() == fleet.process.pid:
            cli.kill()
    for agent in ("web", "api"):
        fleet.expect(agent, "crashed", button="Retry")
    fleet.wait_for(lambda: not fleet.children("sleep 701"), "the commands to end")

    leave_commands_running(702)
    fleet.kill()
    fleet.start()
    assert fleet.children() == []


def test_the_token_is_in_no_traceback(tmp_path, fleet):
    """A bug is planted that raises with the token in an address, as an HTTP library would."""
    (tmp_path / "sitecustomize.py").write_text(
        "from agend.channels.telegram.api import Api\n"
        "from agend.channels.telegram.inbound.poller import Poller\n"
        "async def fail(*_):\n"
        f"    raise RuntimeError('no route to /bot{TOKEN}/x') from OSError('{TOKEN}')\n"
        "Api.set_menu = fail\n"
        "Poller._recover = fail\n"
    )
    fleet.env["PYTHONPATH"] = str(tmp_path)
    fleet.start(web={})
    fleet.wait_for(lambda: "task failed" in fleet.output, "a task's traceback")
    fleet.telegram.fail(502, "getUpdates", description=f"no route to /bot{TOKEN}/x")
    fleet.telegram.cut_connections()
    assert fleet.process.wait(30) != 0

    log = (fleet.home / "logs" / "agend.log").read_text()
    for written in (fleet.output, log):
        assert "uncaught exception" in written and "no route to" in written
        assert TOKEN.partition(":")[2] not in written
    (fleet.root / "output.txt").unlink()  # other tests expect no traceback


def test_claude_reports_a_late_subagent_once(fleet):
    fleet.set_timer("agend.features.lifecycle.subagents.GRACE_SECONDS", 3600)
    fleet.start(web={"backend": "claude-code"})
    survey, seen = Gate("Three files."), Gate("The survey found three files.")

    def play(request):
        if "<task-notification>" in request.new_text:
            return seen(request)
        if "SURVEY" in request.new_text:
            return survey(request)
        if "delegate" in request.new_text:
            return NativeCall("Agent", {"description": "Survey", "prompt": "SURVEY"})
        return "Launched."

    fleet.model.script = play
    fleet.say("web", "delegate")
    launched = fleet.expect("web", "Launched.")
    survey.open()
    seen.wait()
    fleet.wait_for(
        lambda: any(m.id > launched.id and m.buttons for m in fleet.telegram.sent()),
        "the CLI's own turn to show before the model has answered",
    )
    seen.open()
    assert not fleet.expect("web", "The survey found three files.").silent
    fleet.stop()
    fleet.model.script = fleet.play
    fleet.start()  # which posts any result that is still waiting
    fleet.chat("web", "anything else?")
    assert not any("Three files." in text for text in fleet.shown("web"))


def test_codexs_late_subagents_report_together_and_during_another_turn(fleet):
    fleet.start(web={"backend": "codex"})
    names = ("north", "south", "east")
    scouts = {name: Gate(f"Nothing in the {name}.") for name in names}
    other_turn = Gate("Four pears.")
    launch = iter([Reply(tuple(map(scout, names))), "Launched."])

    def play(request):
        if found := re.search(r"NEW_TASK\n.*?(north|south|east)", request.new_text, re.S):
            return scouts[found[1]](request)
        return other_turn(request) if "pears" in request.new_text else next(launch, "OK")

    fleet.model.script = play
    fleet.say("web", "delegate")
    fleet.expect("web", "Launched.")
    for name in ("north", "south"):
        scouts[name].open()
    for name in ("north", "south"):
        fleet.expect("web", f"Nothing in the {name}.")

    fleet.say("web", "count the pears")
    other_turn.wait()
    scouts["east"].open()
    fleet.expect("web", "Nothing in the east.")
    other_turn.open()
    fleet.expect("web", "Four pears.")


def test_half_an_emoji_from_the_model_costs_no_answer(fleet):
    fleet.start(web={"backend": "claude-code"})
    fleet.on("smile", "Cut here: \ud83d and on.")
    fleet.say("web", "smile")
    fleet.expect("web", re.compile("Cut here: .* and on."))
