"""Taking a turn back, on the real CLIs."""

import time

import pytest

from adapters.scripted.script import HostCall, Reply, Shell, WriteFile
from agend.services.changes.tracker import LONG_WAIT_SECONDS
from tests.support.clis import EVERY_BACKEND
from tests.support.fleet import running_unasked
from tests.support.trees import shell, tree_of

PROJECT = """echo 'print(1)' > app.py; echo .env > .gitignore; git add .; git commit -qm first
echo 'print(2)' >> app.py; mkdir 筆記; echo 想法 > 筆記/草稿.md; ln -s app.py link
echo 'echo hi' > run.sh; chmod +x run.sh; echo KEY=1 > .env"""
WRECK = Reply(("Let me **tidy up** first.", Shell("git reset --hard && git clean -fd")))


def restore(fleet, card, outcome):
    fleet.press(card, "Restore")
    return fleet.expect("web", outcome)


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_destructive_turn_is_undone_and_redone_with_its_conversation(fleet, backend):
    fleet.start(web=running_unasked(backend))
    work = fleet.directory("web")
    shell(work, fleet.env, PROJECT)
    before = tree_of(work)
    fleet.chat("web", "remember the teapot")
    fleet.on("zap the clutter", WRECK, WriteFile(str(work / "new.txt"), "a\nb\n"), "Spotless.")
    fleet.say("web", "zap the clutter")
    digest = fleet.expect("web", "5 files, +2 −4")
    wrecked = tree_of(work)
    assert set(wrecked) == {".env", ".gitignore", "app.py", "new.txt"}

    fleet.press(digest, "Diff")
    assert "-想法" in fleet.expect("web", "The turn “zap the clutter”").text
    fleet.press(digest, "Undo")
    card = fleet.expect("web", "Brings back:\n• link\n• run.sh\n• 筆記/草稿.md")
    assert tree_of(work) == wrecked
    undone = restore(fleet, card, "Undone")
    assert tree_of(work) == before

    fleet.press(undone, "Redo")
    restore(fleet, fleet.expect("web", "Take back the undo"), "Redone")
    assert tree_of(work) == wrecked
    fleet.say("web", "/undo")
    restore(fleet, fleet.expect("web", "Brings back:\n• link\n• run.sh\n• 筆記/草稿.md"), "Undone")
    fleet.on("what now", HostCall("list_instances"), Shell("true"), "Ready.")
    fleet.say("web", "what now")
    fleet.expect("web", "Ready.")
    request, listed, _ = fleet.requests()[-3:]
    assert "general" in listed.tool_results[0]
    assert "remember the teapot" in request.text
    assert "zap the clutter" not in request.text
    assert "The person undid your last turn" in request.new_text
    assert tree_of(work) == before
    assert shell(work, fleet.env, "git stash list; git for-each-ref | wc -l") == "1"


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_after_a_redo_and_a_restart_the_agent_has_its_whole_conversation(fleet, backend):
    fleet.start(web=running_unasked(backend))
    fleet.chat("web", "remember the teapot")
    fleet.on("add a ladle", Shell("echo ladle > utensils"), "Ladle added.")
    fleet.say("web", "add a ladle")
    fleet.expect("web", "Ladle added.")
    fleet.say("web", "/undo")
    restore(fleet, fleet.expect("web", "Removes:\n• utensils"), "Undone")
    fleet.say("web", "/redo")
    card = fleet.expect("web", "Take back the undo")
    fleet.kill()
    fleet.start()
    restore(fleet, card, "Redone")
    assert "Ladle added." in fleet.chat("web", "what now").text
    assert (fleet.directory("web") / "utensils").read_text() == "ladle\n"


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_an_agent_cannot_read_the_snapshots_and_a_backup_lacks_them(fleet, backend, tmp_path):
    fleet.start(web={"backend": backend})
    (fleet.directory("web") / "plan.txt").write_text("the walrus plan\n")
    peek = f"cd {fleet.home}/snapshots/*/ && git --git-dir=. cat-file --batch-all-objects --batch"
    fleet.on("peek at it", Shell(f"echo ran; {peek}"), "Nothing there.")
    fleet.say("web", "peek at it")
    fleet.expect("web", "Nothing there.")
    (result,) = fleet.requests()[-1].tool_results
    assert "ran" in result
    assert "walrus" not in result
    assert "walrus" in shell(tmp_path, fleet.env, peek)
    fleet.agend("backup", tmp_path / "backup.tgz")
    assert "snapshots" not in shell(tmp_path, fleet.env, "tar tf backup.tgz")


def test_a_kill_in_the_middle_of_a_restore_is_finished_at_the_next_start(fleet):
    fleet.start(web={})
    work, count = fleet.directory("web"), 4000
    shell(work, fleet.env, f"mkdir many; cd many; seq {count} | split -l1 -a4")
    before = tree_of(work)
    fleet.on("zap it all", Shell("rm -r many"), "Gone.")
    fleet.say("web", "zap it all")
    fleet.press(fleet.expect("web", f"{count} files"), "Undo")
    card = fleet.expect("web", "Brings back")
    fleet.press(card, "Restore")
    while not (work / "many" / "xaaab").exists():
        assert fleet.process.poll() is None
    fleet.kill()
    fleet.start()
    fleet.expect("web", "Undone")
    assert tree_of(work) == before


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_file_written_while_the_approval_waited_comes_back_too(fleet, backend):
    fleet.start(web={"backend": backend, "permissions": "ask"})
    fleet.on("zap the clutter", Shell("rm -f ./*.md"), "Spotless.")
    fleet.say("web", "zap the clutter")
    card = fleet.expect("web", button="Allow once")
    time.sleep(LONG_WAIT_SECONDS)
    (fleet.directory("web") / "essay.md").write_text("mine\n")
    fleet.press(card, "Allow once")
    fleet.press(fleet.expect("web", "1 file, +0 −1"), "Undo")
    restore(fleet, fleet.expect("web", "Brings back"), "Undone")
    assert (fleet.directory("web") / "essay.md").read_text() == "mine\n"
