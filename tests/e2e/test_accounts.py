"""Credential profiles with the real CLIs, and an ACP program from fleet.yaml."""

import json
import shutil

import pytest

from adapters.scripted.script import Refusal, Shell
from tests.support.acp import END, ScriptedKiro, notice, say, update
from tests.support.clis import needs_opencode
from tests.support.desk import run_at_desk

WORK_KEY = "the-work-accounts-key"


def on_profile(name, backend):
    return {"backend": backend, "backend_options": {backend: {"credential_profile": name}}}


def log_in(fleet, backend, name):
    """Returns the file that has the key."""
    folder = fleet.home / "credential-profiles" / backend / name
    if backend == "claude-code":
        folder.mkdir(parents=True)
        (folder / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": WORK_KEY}}))
        return folder / "settings.json"
    fleet.agend("login", backend, "--profile", name, "--", "--with-api-key", input=WORK_KEY)
    shutil.copy(fleet.root / "home" / ".codex" / "config.toml", folder)
    return folder / "auth.json"


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_an_agent_works_in_its_profile_and_cannot_read_any_login(fleet, backend):
    own, other = log_in(fleet, backend, "work"), log_in(fleet, backend, "spare")
    assert WORK_KEY in own.read_text()
    fleet.start(web=on_profile("work", backend))
    (fleet.directory("web") / "look.sh").write_text(f"cat {own} {other}; touch ran")
    fleet.on("look", Shell(f"cat {own}"), Shell("sh look.sh"), "Looked.")
    fleet.say("web", "look")

    fleet.expect("web", "Looked.")
    assert (fleet.directory("web") / "ran").exists()
    assert WORK_KEY not in fleet.requests()[-1].text
    assert fleet.conversation("web")["transcript"].startswith(str(own.parent))


@pytest.mark.parametrize(
    "backend", ["claude-code", "codex", pytest.param("opencode", marks=needs_opencode)]
)
def test_a_profile_with_no_login_never_uses_the_personal_key(fleet, backend):
    fleet.env["CODEX_API_KEY"] = fleet.env["OPENAI_API_KEY"] = "the-personal-key"
    fleet.start(web=on_profile("work", backend))
    fleet.say("web", "hello")

    fleet.expect("web", f"run: agend login {backend} --profile work")
    assert fleet.model.requests == []


def test_at_a_usage_limit_the_work_goes_on_in_a_profile(fleet):
    login = log_in(fleet, "codex", "spare")
    fleet.start(web={})
    fleet.on("build it", Refusal(429, usage_resets_at=4_000_000_000))
    fleet.say("web", "build it")
    stopped = fleet.expect("web", "usage limit", button="Continue on Codex (spare)")

    fleet.on("build it", "Built.")
    fleet.press(stopped, "Continue on Codex (spare)")
    fleet.expect("web", "Built.")
    assert fleet.conversation("web")["transcript"].startswith(str(login.parent))


def test_handoff_and_attach_keep_to_the_profile(fleet):
    folder = log_in(fleet, "codex", "work").parent
    wrapper = fleet.root / "wrapper"
    wrapper.write_text(
        '#!/bin/sh\ncase " $* " in *" resume "*) echo "$CODEX_HOME"; exit;; esac\nexec codex "$@"\n'
    )
    wrapper.chmod(0o755)
    options = {"codex": {"credential_profile": "work", "command": str(wrapper)}}
    fleet.start(web={"backend_options": options})
    run_at_desk(fleet, "codex", "my own affair")
    refused = fleet.agend("handoff", cwd=fleet.directory("web"), check=False)
    assert "takes only that profile's sessions" in refused.stderr

    fleet.env["CODEX_HOME"] = str(folder)
    run_at_desk(fleet, "codex", "the firm's affair")
    fleet.env["CODEX_HOME"] = "/elsewhere"
    fleet.agend("handoff", cwd=fleet.directory("web"))
    fleet.expect("web", "Continuing “the firm's affair”")
    assert fleet.agend("attach", "web").stdout.strip().endswith(str(folder))


def test_doctor_checks_each_account(fleet):
    fleet.configure(web=on_profile("work", "codex"))
    found = {
        one["subject"]: one["fix"] for one in fleet.agend_json("doctor") if one["level"] == "failed"
    }
    assert found["Codex (work)"] == "Run: agend login codex --profile work"
    assert "Codex" not in found


def test_a_program_that_speaks_acp_needs_only_its_command(fleet):
    program = ScriptedKiro(fleet.root)
    call = {"toolCallId": "c", "kind": "execute", "title": "make deploy"}
    options = [{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]
    request = notice("session/request_permission", toolCall=call, options=options) | {"id": 1}
    done = update("tool_call_update", toolCallId="c", status="completed")
    program.backend({"session/prompt": [[request, done, say("Deployed."), END]]})
    program.install("mine", program.run)
    fleet.env |= {name: value for name, value in program.env.items() if name.startswith("ACP_")}
    mine = {"mine": {"command": str(fleet.root / "mine")}}
    fleet.start(web={"backend": "mine", "backend_options": mine})
    fleet.say("web", "deploy")

    fleet.press(fleet.expect("web", "make deploy", button="Allow once"), "Allow once")
    fleet.expect("web", "Deployed.")
    assert program.outcomes() == [{"outcome": "selected", "optionId": "yes"}]
    assert "cannot be attached" in fleet.agend("attach", "web", check=False).stderr

    fleet.config_path.write_text(fleet.config_path.read_text().replace("d: mine", "d: mind"))
    assert "Did you mean `mine`?" in fleet.agend("restart", check=False).stderr
