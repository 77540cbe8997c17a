"""Redaction hides secrets, and nothing else."""

import pytest

from adapters.scripted.script import Shell
from tests.e2e.test_skills import UPDATE, appends, propose, reflecting
from tests.support.skills import write_skill


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_an_approval_shows_all_the_code_that_then_runs(fleet, backend):
    fleet.start(web={"backend": backend, "permissions": "ask"})
    answer = "Use `${DB_PASSWORD:?not set}` and `set password = $1`."
    fleet.on("go on", Shell('DB_PASSWORD="hunter2$(date | tee stamp.txt)" true'), answer)
    fleet.say("web", "go on")

    question = fleet.expect("web", "$(date | tee stamp.txt)", button="Allow once")
    assert "hunter2" not in question.text
    fleet.press(question, "Allow once")

    fleet.expect("web", "Use ${DB_PASSWORD:?not set} and set password = $1.")
    assert (fleet.directory("web") / "stamp.txt").exists()


def test_a_mistyped_command_reaches_the_agent_with_its_password(fleet):
    fleet.start(web={"backend": "codex", "permissions": "workspace"})
    fleet.on("/stauts", "Started.")
    fleet.say("web", "/stauts POSTGRES_PASSWORD=Zk29fjs81Lq")
    fleet.press(fleet.expect("web", "Did you mean /status?"), "Send it to the agent")

    fleet.expect("web", "Started.")
    assert "POSTGRES_PASSWORD=Zk29fjs81Lq" in fleet.requests("/stauts")[0].new_text
    stored = [path for path in fleet.home.rglob("*") if path.is_file()]
    assert [path.name for path in stored if b"Zk29fjs81Lq" in path.read_bytes()] == []


def test_a_skill_that_holds_a_password_is_repaired_and_keeps_it(fleet):
    fleet.start(reflecting(), web={"backend": "claude-code", "permissions": "workspace"})
    skills = fleet.directory("web") / ".claude/skills"
    main = write_skill(skills, body="Run PGPASSWORD=Zk29fjs81Lq psql", description="Ships. " * 200)
    before = main.read_text()
    fleet.on(UPDATE, appends("Sign it."), "Checked.")
    propose(fleet, "web", "Sign the tag")
    fleet.press(fleet.expect("web", "deploy", button="Approve"), "Approve")

    report = fleet.expect("web", "Published skill deploy")
    assert main.read_text() == f"{before}Sign it.\n"
    assert "Zk29fjs81Lq" not in report.text
