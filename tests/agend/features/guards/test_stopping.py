"""A guard that denies, and what happens when a call cannot be checked."""

import asyncio
import sqlite3

import pytest

from adapters.session import ToolCall
from memory.scopes import Scope, ScopeKey
from tests.support.guards import ASK_RESET, NO_PUSH, add_rule, begin, counts, labels, turn
from tests.support.memory_backend import Gate, Run
from tests.support.memory_fleet import AGENTS, SECRET

UNCHECKED = "cannot be checked against your guards"


async def test_the_model_is_told_why_and_the_person_sees_one_line_of_progress(fleet):
    await fleet.start(guards=[{**NO_PUSH, "action": "ask"}, NO_PUSH])
    push = Run("cd app && git push")
    assert await turn(fleet, push, Run("git status"), Run("git push"), "Not pushed.") == [0, 1, 0]

    assert "The person's own rule stops “git push”: “I push myself”" in push.refusal
    assert "Do not look for another way" in push.refusal
    assert [message.text for message in fleet.posted] == ["Not pushed."]
    digest = fleet.channel.views[-1]
    assert digest.text.splitlines()[-1] == "🛡 Stopped “git push” · I push myself ×2"
    assert (digest.final, digest.kept, counts(fleet)) == (True, True, [(2, 0)])


async def test_an_instances_guards_add_to_the_defaults_and_a_rule_keeps_to_its_scope(fleet):
    own = {"guards": [{"edit": "migrations/**"}]}
    await fleet.start({"web": own, "api": {"guards": None}}, guards=[NO_PUSH])
    add_rule(fleet, "No deploys", ScopeKey(Scope.AGENT, "api"), command="make deploy")
    for agent, ran in (("web", [0, 0, 1]), ("api", [0, 1, 0])):
        calls = Run("git push"), Run(writes="migrations/1.sql"), Run("make deploy")
        assert await turn(fleet, *calls, agent=agent) == ran


async def test_a_change_holds_from_the_next_call_of_a_running_turn(fleet):
    await fleet.start()
    rules, added = fleet.app.knowledge.rules, []

    async def enforce(_):
        added.append(add_rule(fleet, "Never push", command="git push"))

    async def forget(_):
        rules.forget(added[0])

    async def edit(_):
        fleet.configure(guards=[NO_PUSH])

    pushes = [Run("git push") for _ in range(4)]
    steps = pushes[0], enforce, pushes[1], forget, pushes[2], edit, pushes[3]
    assert await turn(fleet, *steps) == [1, 0, 1, 0]
    assert "Never push" in pushes[1].refusal
    assert len(fleet.script.sessions) == 1


async def test_a_secret_in_a_reason_is_not_shown_even_in_part(fleet):
    await fleet.start(guards=[{"command": "git push", "reason": f"{'so ' * 28}{SECRET}"}])
    await turn(fleet, Run("git push"))
    assert SECRET[:8] not in fleet.channel.views[-1].text


async def test_a_guarded_agent_gets_no_prompt_until_its_gate_is_in_place(fleet):
    fleet.script.gate_problem = "the hook was refused"
    await fleet.start({"web": {"guards": [NO_PUSH]}, "api": {}})
    failure = await fleet.answer_to("web", "hello")
    assert (UNCHECKED in failure.text, failure.details) == (True, "the hook was refused")
    assert (fleet.prompts(), fleet.script.sessions[0].closed) == ([], True)
    assert (await fleet.answer_to("api", "hi")).text == "OK"
    [issue] = fleet.request("health")["issues"]
    assert (issue["agent"], "the hook was refused" in issue["reason"]) == ("web", True)

    fleet.script.gate_problem = ""
    fleet.press(failure, "Retry")
    await fleet.expect("web", "OK")
    assert fleet.request("health")["issues"] == []


@pytest.mark.parametrize("arrival", ["fleet.yaml", "rule", "problem"])
async def test_a_running_turn_ends_once_it_has_both_guards_and_no_gate(fleet, arrival):
    fleet.script.gate_problem = "" if arrival == "problem" else "no hook"
    await fleet.start(guards=[NO_PUSH] if arrival == "problem" else [])
    begin(fleet, held := Gate(), push := Run("git push", gated=False))
    await held.reached.wait()
    if arrival == "problem":
        fleet.session("web").gate_problem = "no hook"
        await Run("ls", gated=False)(fleet.session("web"))
    elif arrival == "rule":
        add_rule(fleet, "Never push", command="git push")
    else:
        fleet.configure(guards=[NO_PUSH])

    assert labels(await fleet.expect("web", UNCHECKED)) == ["Retry"]
    assert (push.ran, fleet.script.sessions[0].closed) == (False, True)
    assert "no hook" in fleet.request("health")["issues"][0]["reason"]


@pytest.mark.parametrize("command", ["git push", "git reset --hard"])
async def test_a_full_disk_lets_no_guarded_call_through(fleet, monkeypatch, command):
    await fleet.start(guards=[NO_PUSH, ASK_RESET])
    await turn(fleet, "Awake.")
    execute = fleet.db.execute

    def refuse(sql, *values):
        if not sql.startswith("INSERT"):
            return execute(sql, *values)
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorname = "SQLITE_FULL"
        raise error

    monkeypatch.setattr(fleet.db, "execute", refuse)
    gate = fleet.session("web").spec.gate
    verdict = asyncio.create_task(gate(ToolCall("Bash", command)))
    await fleet.until(lambda: fleet.db.write_errors)
    assert (await gate(ToolCall("Bash", "ls")), verdict.done()) == (None, False)

    monkeypatch.undo()
    if "reset" in command:
        fleet.press(await fleet.expect("web", "wants to run"), "Deny")
    assert await verdict


async def test_a_backend_that_cannot_enforce_has_a_breach_reported_once(fleet):
    await fleet.start(AGENTS | {"web": {"backend": "kiro-cli"}}, guards=[NO_PUSH])
    await turn(fleet, Run("git push"), Run("echo git push", gated=False), "Stopped.")
    await turn(fleet, Run(f"git push {SECRET}", gated=False), Run("git push", gated=False), "Oops.")
    await turn(fleet, Run("git push"), "Stopped.", agent="api")

    _, breach, *rest = fleet.posted
    assert breach.text == (
        "⚠️ This ran, because Kiro cannot enforce your guard that stops “git push”.\nI push myself"
    )
    assert (breach.code, breach.buzz, len(rest)) == ("git push [redacted]", True, 2)


async def test_a_file_that_stops_short_of_its_guards_is_given_time_to_be_finished(fleet):
    beginning = "instances:\n  web:\ndefaults:\n  locale: en\n"
    fleet.configure({"web": {}})
    await fleet.start()
    fleet.home.config.write_text(f"{beginning}  guards:\n    - command: git push\n")
    assert fleet.request("reload")["changed"] == ["web"]
    fleet.home.config.write_text(beginning)
    assert not fleet.app.reloader._consider(settled=False)
    assert fleet.app.guards.of(None)
    assert fleet.app.reloader._consider(settled=True)
    assert not fleet.app.guards.of(None)
