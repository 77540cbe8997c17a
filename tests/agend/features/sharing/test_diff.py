import asyncio
import threading

import pytest

from agend import git as git_module
from agend.features.sharing.policy import FilePolicy
from tests.support.memory_backend import Sh
from tests.support.memory_fleet import SECRET, labels

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


@pytest.fixture(autouse=True)
async def started(fleet):
    await fleet.start(
        {"web": {}, "inner": {"working_directory": str(fleet.root / "work/web/inner")}}
    )


def shell(fleet, script):
    fleet.sh("web", script)


async def diff(fleet, where="web"):
    return await fleet.answer_to(where, "/diff")


async def test_changes_are_shown_without_secrets(fleet):
    assert "not in a git repository" in (await diff(fleet)).text
    (fleet.root / "work/web").rmdir()
    assert "nothing to show yet" in (await diff(fleet)).text
    (fleet.root / "work/web").mkdir()
    shell(fleet, "git init -q; echo one > app.py; echo A=1 > .env; git add .")
    assert "+one" in (await diff(fleet)).code  # before the first commit
    shell(fleet, "git commit -qm first; touch app.py")
    assert (await diff(fleet)).text == "Nothing has changed since the last commit."

    key = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n{KEY_LINE}\n-----END PRIVATE KEY-----"
    shell(
        fleet,
        f"echo '{SECRET}\n{key}' > app.py; echo B=plain >> .env; echo 好 | tee 新.py .env.local",
    )
    shown = await diff(fleet)
    assert shown.text.splitlines() == [
        "Uncommitted: 2 files, +6 −1",
        "Left out, as they may hold secrets:",
        "• .env",
        "• .env.local",
    ]
    assert "-one\n+[redacted]" in shown.code
    assert shown.code.count("+好") == 1
    assert KEY_LINE not in shown.code
    assert "B=plain" not in shown.code


async def test_only_the_agents_own_folder_is_shown(fleet):
    shell(fleet, "git init -q; mkdir inner; echo a | tee outer inner/own inner/.env; git add .")
    shell(fleet, "echo b | tee beside inner/new")
    shown = await diff(fleet, "inner")
    assert [line for line in shown.code.splitlines() if "+++" in line] == ["+++ b/own", "+++ b/new"]


async def test_no_program_that_the_repository_names_is_run(fleet):
    shell(fleet, "git init -q; echo one > app.py; git add .; git commit -qm first")
    keys = "core.fsmonitor diff.external diff.x.textconv filter.a=b.clean filter.a=b.smudge"
    shell(
        fleet,
        f"""printf '#!/bin/sh\ntouch {fleet.root}/ran\ncat' > .git/hooks/post-index-change
        chmod +x .git/hooks/post-index-change
        for key in {keys}; do git config $key $PWD/.git/hooks/post-index-change; done
        git config filter.a=b.required true
        echo '* diff=x filter=a=b' > .git/info/attributes; echo two > app.py""",
    )
    assert "+two" in (await diff(fleet)).code
    assert not (fleet.root / "ran").exists()
    await asyncio.to_thread(shell, fleet, "git diff > /dev/null < /dev/null")
    assert (fleet.root / "ran").exists()


async def test_a_long_diff_is_a_file_and_an_endless_one_is_cut(fleet, monkeypatch):
    shell(fleet, f"git init -q; yes {SECRET} | head -1000 > list.txt; git add .")
    [file] = (await diff(fleet)).files
    assert (file.name, file.read_text().count("+[redacted]")) == ("web-uncommitted.html", 1000)
    monkeypatch.setattr(git_module, "MAX_OUTPUT_BYTES", 20_000)
    cut = await diff(fleet)
    assert "Only the first" in cut.text
    assert "correct" not in cut.files[0].read_text()


async def test_the_work_for_each_file_is_done_off_the_event_loop(fleet, monkeypatch):
    threads, hides = [], FilePolicy.hides

    def noting_the_thread(policy, name):
        threads.append(threading.current_thread())
        return hides(policy, name)

    monkeypatch.setattr(FilePolicy, "hides", noting_the_thread)
    shell(fleet, "git init -q; touch $(seq 20); git add .; touch $(seq 21 40)")
    shown = await diff(fleet)
    assert shown.text.startswith("Uncommitted: 40 files")
    assert shown.text.endswith("32 more")
    assert len(threads) >= 40
    assert threading.current_thread() not in threads


async def test_after_a_commit_there_is_still_the_last_turn_and_the_branch(fleet):
    shell(fleet, "git init -qb main; echo 1 > a; git add .; git commit -qm a; git switch -qc cart")
    await fleet.turn("web", "first job", Sh("echo basket > b; git add .; git commit -qm b"))
    await fleet.turn("web", "second job", Sh("echo till > c; git add .; git commit -qm c"))
    shell(fleet, "git switch -q main; echo later > d; git add .; git commit -qm d; git switch -q -")

    turn = await diff(fleet)
    assert turn.text == "The turn “second job”: 1 file, +1 −0"
    assert labels(turn) == ["Uncommitted", "Branch"]
    assert "Nothing has changed" in (await fleet.answer_to_press(turn, "Uncommitted")).text
    shell(fleet, "echo draft > e")
    branch = await fleet.answer_to_press(turn, "Branch")
    assert branch.text == "cart against main: 3 files, +3 −0"
    assert [line for line in branch.code.split() if line[1:].isalpha() and line[0] in "+-"] == [
        *("+basket", "+till", "+draft")
    ]
    assert (await diff(fleet)).text.startswith("Uncommitted: 1 file")
    assert (await fleet.answer_to("general", "/diff web Branch")).text == branch.text
    assert "🌿 cart" in fleet.say("web", "/status").text.splitlines()
    shell(fleet, "git switch -q --detach")
    assert "🌿 No branch, at " in fleet.say("web", "/status").text


async def test_main_is_compared_with_its_upstream_and_a_plain_folder_has_its_turns(fleet):
    await fleet.turn("web", "a job", Sh("echo 1 > a; echo KEY=plain > .env"))
    plain = await diff(fleet)
    assert ("+1" in plain.code, "plain" in plain.code, labels(plain)) == (True, False, [])
    shell(fleet, "git init -qb main; git add a; git commit -qm a")
    assert "no base" in (await fleet.answer_to("web", "/diff branch")).text
    shell(fleet, "git init -q --bare ../up; git remote add origin ../up; git push -qu origin main")
    shell(fleet, "echo 2 > a; git commit -qam unpushed")
    assert "main against origin/main: 1 file" in (await fleet.answer_to("web", "/diff branch")).text


async def test_the_page_is_self_contained_and_holds_only_text(fleet):
    name = 'a <img src=x> "b" 商店.html'
    (fleet.directory("web") / name).write_text("<script>x</script>\r\n++ b\ndiff --git c\n" * 99)
    shell(fleet, "git init -q; git init -q vendor; printf '\\0' > logo.png")
    shown = await diff(fleet)
    html = shown.files[0].read_text()
    assert "New, and not shown:\n• vendor/" in shown.text
    assert "<summary>a &lt;img src=x&gt; &quot;b&quot; 商店.html <ins>+297</ins>" in html
    assert '<div class="add"><i>297</i><code>+diff --git c</code>' in html
    assert "Binary files" in html
    assert not any(part in html for part in ("<script", "<img", "http:", "https:", "url("))


async def test_a_renamed_file_is_one_file_and_a_sandboxs_placeholder_is_none(fleet):
    shell(fleet, "git init -q; seq 999 > old; git add .; git commit -qm a; git mv old '新 \"名\"'")
    shell(fleet, "seq 1000 1400 | tee -a 新*; touch .bashrc; chmod 444 .bashrc")
    shown = await diff(fleet)
    assert shown.text.startswith("Uncommitted: 1 file, +401 −0")
    assert "<summary>新 &quot;名&quot; <ins>+401" in shown.files[0].read_text()
