"""A search of much text would hold the GIL, so none may run in the fleet's own process."""

import re
import subprocess
import sys

import pytest

from adapters.redaction import redactor
from agend.features.sharing.scanning import MAX_IN_PROCESS, scan
from tests.support.memory_fleet import SECRET

LONG = "plain words\n" * (MAX_IN_PROCESS // 10)


@pytest.fixture
def searched(monkeypatch):
    """The length of each text that this process has searched."""
    lengths, hide = [], redactor._hide

    def noting_the_length(text, *finders):
        lengths.append(len(text))
        return hide(text, *finders)

    monkeypatch.setattr(redactor, "_hide", noting_the_length)
    return lengths


async def test_a_large_file_is_searched_in_another_process(fleet, searched):
    (fleet.directory("web") / "log.txt").write_text(LONG + SECRET)
    assert "hold a secret" in await fleet.refusal("web", "reply", files="log.txt")
    assert max(searched) <= MAX_IN_PROCESS


async def test_a_large_diff_is_redacted_in_another_process(fleet, searched):
    await fleet.start()
    (fleet.directory("web") / "log.txt").write_text(f"{LONG}{SECRET}\n")
    add_everything(fleet)
    [file] = (await fleet.answer_to("web", "/diff")).files
    assert re.findall("<code>(.*)</code>", file.read_text())[-2:] == ["+plain words", "+[redacted]"]
    assert max(searched) <= MAX_IN_PROCESS


def test_a_search_that_dies_is_an_error_and_never_an_all_clear():
    with pytest.raises(ChildProcessError):
        scan(sys.exit, LONG)


def add_everything(fleet):
    for command in (["git", "init", "-q"], ["git", "add", "."]):
        subprocess.run(command, cwd=fleet.directory("web"), env=fleet.env, check=True)
