import asyncio
import subprocess

import pytest

from agend import git as git_module
from tests.support.still_fleet import SECRET, with_every_feature

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


@pytest.fixture
async def still(tmp_path):
    instances = {"web": {}, "inner": {"working_directory": str(tmp_path / "work/web/inner")}}
    with with_every_feature(tmp_path, instances=instances) as still:
        await still.fleet.start()
        yield still
        await still.fleet.stop()


def shell(still, script):
    subprocess.run(["sh", "-ec", script], cwd=still.root / "work/web", env=still.env, check=True)


async def diff(still, place="web"):
    return await still.answer_to(place, "/diff")


async def test_changes_are_shown_without_secrets(still):
    assert "not in a git repository" in (await diff(still)).text
    (still.root / "work/web").rmdir()
    assert "nothing to show yet" in (await diff(still)).text
    (still.root / "work/web").mkdir()
    shell(still, "git init -q; echo one > app.py; echo A=1 > .env; git add .")
    assert "+one" in (await diff(still)).code  # before the first commit
    shell(still, "git commit -qm first; touch app.py")
    assert (await diff(still)).text == "Nothing has changed since the last commit."

    key = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n{KEY_LINE}\n-----END PRIVATE KEY-----"
    shell(still, f"echo '{SECRET}\n{key}' > app.py; echo B=plain >> .env; touch 新.py .env.local")
    shown = await diff(still)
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


async def test_only_the_agents_own_folder_is_shown(still):
    shell(still, "git init -q; mkdir inner; echo a | tee outer inner/own inner/.env; git add .")
    shown = await diff(still, "inner")
    assert [line for line in shown.code.splitlines() if "+++" in line] == ["+++ b/own"]


async def test_no_program_that_the_repository_names_is_run(still):
    shell(still, "git init -q; echo one > app.py; git add .; git commit -qm first")
    keys = "core.fsmonitor diff.external diff.x.textconv filter.a=b.clean filter.a=b.smudge"
    shell(
        still,
        f"""printf '#!/bin/sh\ntouch {still.root}/ran\ncat' > .git/hooks/post-index-change
        chmod +x .git/hooks/post-index-change
        for key in {keys}; do git config $key $PWD/.git/hooks/post-index-change; done
        git config filter.a=b.required true
        echo '* diff=x filter=a=b' > .git/info/attributes; echo two > app.py""",
    )
    assert "+two" in (await diff(still)).code
    assert not (still.root / "ran").exists()
    await asyncio.to_thread(shell, still, "git diff > /dev/null < /dev/null")
    assert (still.root / "ran").exists()


async def test_a_long_diff_is_a_file_and_an_endless_one_is_cut(still, monkeypatch):
    shell(still, f"git init -q; yes {SECRET} | head -1000 > list.txt; git add .")
    [file] = (await diff(still)).files
    assert (file.name, file.read_text().count("+[redacted]")) == ("web.diff", 1000)
    monkeypatch.setattr(git_module, "MAX_OUTPUT_BYTES", 20_000)
    cut = await diff(still)
    assert "Only the first" in cut.text
    assert cut.files[0].read_text().endswith("+[redacted]")
