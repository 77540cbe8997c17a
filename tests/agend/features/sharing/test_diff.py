import asyncio
import subprocess
import threading

import pytest

from agend import git as git_module
from agend.features.sharing.policy import FilePolicy
from tests.support.memory_fleet import SECRET

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


@pytest.fixture(autouse=True)
async def started(fleet):
    await fleet.start(
        {"web": {}, "inner": {"working_directory": str(fleet.root / "work/web/inner")}}
    )


def shell(fleet, script):
    subprocess.run(["sh", "-ec", script], cwd=fleet.root / "work/web", env=fleet.env, check=True)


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
    shell(fleet, f"echo '{SECRET}\n{key}' > app.py; echo B=plain >> .env; touch 新.py .env.local")
    shown = await diff(fleet)
    assert shown.text.splitlines() == [
        "Files changed: 1 (+5 −1)",
        "Untracked:",
        "• 新.py",
        "Left out, as they may hold secrets:",
        "• .env",
        "• .env.local",
    ]
    assert "-one\n+[redacted]" in shown.code
    assert KEY_LINE not in shown.code
    assert "B=plain" not in shown.code


async def test_only_the_agents_own_folder_is_shown(fleet):
    shell(fleet, "git init -q; mkdir inner; echo a | tee outer inner/own inner/.env; git add .")
    shown = await diff(fleet, "inner")
    assert [line for line in shown.code.splitlines() if "+++" in line] == ["+++ b/own"]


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
    assert (file.name, file.read_text().count("+[redacted]")) == ("web.diff", 1000)
    monkeypatch.setattr(git_module, "MAX_OUTPUT_BYTES", 20_000)
    cut = await diff(fleet)
    assert "Only the first" in cut.text
    assert cut.files[0].read_text().endswith("+[redacted]")


async def test_the_work_for_each_file_is_done_once_and_off_the_event_loop(fleet, monkeypatch):
    threads, hides = [], FilePolicy.hides

    def noting_the_thread(policy, name):
        threads.append(threading.current_thread())
        return hides(policy, name)

    monkeypatch.setattr(FilePolicy, "hides", noting_the_thread)
    shell(fleet, "git init -q; touch $(seq 20); git add .; touch $(seq 21 40)")
    shown = await diff(fleet)
    assert shown.text.startswith("Files changed: 20 ")
    assert shown.text.endswith("5 more")
    assert len(threads) == 40
    assert threading.current_thread() not in threads
