"""The fleet looks after itself."""

import signal

import pytest

from tests.support.fleet import Gate


def states(fleet):
    return {name: a["state"] for name, a in fleet.agend_json("health")["instances"].items()}


def test_health_reports_24_sleeping_agents_as_healthy(fleet):
    fleet.start(general={}, **{f"agent{n}": {} for n in range(23)})
    report = fleet.agend("health").stdout
    assert report == "● Fleet running\nInstances: 24 healthy\nIssues: 0\nStopped: 0\n"
    assert fleet.children() == []
    assert fleet.telegram.sent() == []


def test_a_new_locale_reaches_the_menu_and_the_channels_own_words(fleet):
    fleet.start(web={})
    fleet.configure({"locale": "zh-TW"}, web={})
    fleet.wait_for(lambda: "列出指令" in str(fleet.telegram.commands), "the menu")
    fleet.say("web", document=("big.zip", b"x"), size=30_000_000)
    fleet.expect("web", "沒有收到 big.zip")


def test_saving_the_file_adds_and_removes_agents_around_a_running_turn(fleet):
    fleet.start(web={})
    gate = Gate("Finally done.")
    fleet.on("slow job", gate)
    fleet.say("web", "slow job")
    gate.wait()

    fleet.configure(api={})
    fleet.wait_for(lambda: "api" in states(fleet), "the new agent")
    fleet.chat("api", "are you new?")
    assert states(fleet)["web"] == "working"
    gate.open()
    fleet.expect("web", "Finally done.")
    fleet.wait_for(lambda: "web" not in states(fleet), "the removal")

    fleet.configure(api={}, web={"model": "gpt-5.5"})
    fleet.process.send_signal(signal.SIGHUP)
    fleet.wait_for(lambda: "web" in states(fleet), "the agent's return")
    request = fleet.chat("web", "what was it?")
    assert ("slow job" in request.text, request.model) == (True, "gpt-5.5")


def test_a_broken_empty_or_half_saved_file_changes_nothing(fleet):
    fleet.start(api={}, web={})
    whole = fleet.config_path.read_text()

    for half in ("", whole[: whole.index("  api:") + 7]):
        fleet.config_path.write_text(half)
        assert "half saved" in fleet.agend("reload", check=False).stderr
    fleet.config_path.write_text(whole + "    permissions: lots\n")
    fleet.expect("general", f"{len(whole.splitlines()) + 1}")

    assert set(states(fleet)) == {"general", "api", "web"}
    assert "permissions" in fleet.agend("health", check=False).stdout
    fleet.config_path.write_text(whole)
    fleet.wait_for(lambda: fleet.agend("health", check=False).returncode == 0, "health")
    assert len([text for text in fleet.shown("general") if "permissions" in text]) == 1


def test_idle_agents_sleep_and_the_warm_cap_holds(fleet):
    fleet.start({"warm_cap": 1}, brief={"auto_pause_after": 0.005}, web={}, api={})
    fleet.chat("brief", "remember the teapot")
    fleet.wait_for(lambda: not fleet.children(), "the CLI to stop")
    assert "teapot" in fleet.chat("brief", "what was it?").text

    fleet.chat("web", "hello web")
    fleet.chat("api", "hello api")
    fleet.wait_for(lambda: states(fleet)["web"] == "sleeping", "the longest idle to sleep")
    assert states(fleet)["api"] == "idle"


@pytest.mark.parametrize(
    ("backend", "program"), [("claude-code", "claude"), ("codex", "app-server")]
)
def test_a_crashed_cli_restarts_until_the_policy_gives_up(fleet, backend, program):
    fleet.start(web={"backend": backend, "restart_policy": {"max_retries": 1}})
    gate = Gate()
    fleet.chat("web", "remember the teapot")
    fleet.on("slow job", gate)
    fleet.say("web", "slow job")
    gate.wait()

    def crash():
        for process in fleet.children(program):
            process.kill()

    crash()
    fleet.expect("web", "crashed", button="Retry")
    assert "teapot" in fleet.chat("web", "what was it?").text
    crash()
    notice = fleet.expect("web", "keeps crashing", button="Restart")
    assert "Stopped: 1" in fleet.agend("health", check=False).stdout

    fleet.on("still there?", "Back again.")
    fleet.say("web", "still there?")
    fleet.press(notice, "Restart")
    fleet.expect("web", "Back again.")
    gate.open()


def test_restarting_a_silent_agent_from_its_alert_keeps_the_conversation(fleet):
    fleet.start(web={})
    gate = Gate()
    fleet.on("slow job", gate)
    fleet.say("web", "slow job")
    gate.wait()
    fleet.configure(web={"hang_detector": {"timeout_minutes": 1e-6}})
    alert = fleet.expect("web", "No sign of life", button="Restart")
    fleet.configure(web={})
    fleet.agend("reload")

    fleet.press(alert, "Restart")
    fleet.expect("web", "Restarted")
    assert "slow job" in fleet.chat("web", "what was it?").text
    gate.open()


def test_model_effort_and_pause_survive_a_restart(fleet):
    fleet.start(web={})
    fleet.chat("web", "remember the teapot")
    for command, reply in [
        ("/model gpt-5.5", "Model: gpt-5.5"),
        ("/effort extreme", "Use /effort low"),
        ("/effort High", "Effort: high"),
        ("/pause", "Paused"),
    ]:
        fleet.say("web", command)
        fleet.expect("web", reply)
    fleet.kill()
    fleet.start()
    assert states(fleet)["web"] == "paused"

    fleet.say("web", "/wake")
    fleet.expect("web", "Awake")
    request = fleet.chat("web", "what was it?")
    assert (request.model, request.body["reasoning"]["effort"]) == ("gpt-5.5", "high")
    assert "teapot" in request.text

    fleet.say("web", "/pause")
    fleet.expect("web", "Paused")
    fleet.chat("web", "/deploy-site wakes it too")
