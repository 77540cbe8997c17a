"""A correction, from the person's words to another agent's call that does not run."""

import subprocess

from adapters.scripted.script import HostCall, Reply, Shell, Structured

RULE = "Never push to the remote."
LASTING = {"reason": "A standing rule.", "lasting": True, "faithful": True, "loosens": False}


def push(branch, remote):
    return Shell(f"git commit -q --allow-empty -m Work && git -C . push -q {remote} HEAD:{branch}")


def test_one_correction_on_claude_and_one_tap_stop_a_push_by_codex_after_a_restart(fleet):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], env=fleet.env, text=True)

    def branches():
        return git("-C", remote, "branch", "--format=%(refname:short)").split()

    remote = fleet.root / "remote.git"
    git("init", "-q", "--bare", remote)
    fleet.background = lambda request: Structured(LASTING)
    fleet.start({"permissions": "full"}, web={"backend": "claude-code"}, api={"backend": "codex"})
    fleet.on("Ship the API", push("before", remote), "The API is pushed.")
    fleet.say("api", "Ship the API")
    fleet.expect("api", "The API is pushed.")
    assert branches() == ["before"]

    rule = {"text": RULE, "quote": "Never push to the remote", "scope": "user"}
    remember = HostCall("remember", rule | {"guard": {"command": "git push"}})
    fleet.on("No! Never push", Reply(("Sorry about that.", remember)), "It will not happen again.")
    fleet.say("web", "No! Never push to the remote. Remember that")
    notice = fleet.expect("web", "🧠", button="Enforce")
    assert notice.text.splitlines() == [
        f'🧠 All agents: "{RULE}"',
        "🛡 Enforce stops “git push”. It would have stopped 1 of 1 command.",
    ]
    assert fleet.agend_json("guard", "test", "git push")["verdict"] == "allow"
    fleet.press(notice, "Enforce")
    fleet.expect("web", "Enforced: stops “git push”", button="Undo")

    fleet.kill()
    assert fleet.agend_json("guard", "test", "--agent", "api", "git", "push")["verdict"] == "deny"
    fleet.start()
    fleet.on("Ship it again", Reply(("Pushing now.", push("after", remote))), "I could not push.")
    fleet.say("api", "Ship it again")
    fleet.expect("api", "I could not push.")

    assert branches() == ["before"]
    told, stopped = fleet.requests()[-2:]
    assert RULE in told.new_text and RULE in stopped.tool_results[0]
    assert len([text for text in fleet.shown("web") if "🧠" in text]) == 1
    fleet.say("api", "/guards")
    assert "All agents · fired 1×" in fleet.expect("api", "Guards in force: 1").text
