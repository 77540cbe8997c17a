"""Past each stated limit the refusal is clear, and fits a cap on memory and processor time."""

import re
import resource

import psutil
import pytest

from agend.fleet.agent import MAX_QUEUE_DEPTH
from reflection.review.reply import MAX_REPLY_CHARS
from tests.support.fleet import Gate
from tests.support.transcripts import prompt_line

MIB = 1 << 20
MEMORY_CAP = 256 * MIB
CPU_CAP_SECONDS = 10  # unlike the clock, it does not depend on what else the machine is doing
HUGE = 2 * MEMORY_CAP

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30)
)
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [{f'*a{n - 1}, ' * 9}]}}\n" for n in range(1, 30)
)


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


def capped(fleet, *arguments):
    done = fleet.agend(*arguments, check=False, preexec_fn=cap)
    assert "Traceback" not in done.stderr
    return done


def fill(path, size):
    """Zeros that take no room on the disk."""
    with path.open("ab") as file:
        file.truncate(size)


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        pytest.param(ALIAS_BOMB, "fewer aliases", id="aliases"),
        pytest.param(MERGE_BOMB, "fewer aliases", id="merge keys"),
        pytest.param(f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 999}]", "fewer aliases", id="text"),
        pytest.param("a: " + "[" * (MIB // 2), "nest", id="nesting"),
    ],
)
def test_a_small_fleet_yaml_cannot_expand_without_end(fleet, text, refusal):
    fleet.config_path.write_text(text)
    done = capped(fleet, "validate")
    assert done.returncode == 1
    assert refusal in done.stderr


@pytest.mark.parametrize("name", ["fleet.yaml", ".env"])
def test_a_huge_file_is_refused_unread(fleet, name):
    fleet.configure(web={})
    fill(fleet.home / name, HUGE)
    done = capped(fleet, "validate")
    assert done.returncode == 1
    assert re.search(f"{name}.* over the limit of 1024 KiB", done.stderr)


def test_a_huge_transcript_line_costs_only_itself(fleet):
    path = fleet.root / "session.jsonl"
    path.write_bytes(prompt_line("before"))
    fill(path, HUGE)
    with path.open("ab") as file:
        file.write(b"\n" + prompt_line("after"))
    done = capped(fleet, "transcript", path)
    assert done.stdout.split() == ["user", "before", "user", "after"]
    assert "Skipped 1 line(s): damaged, or over 16 MiB" in done.stderr


def test_a_running_fleet_refuses_a_huge_review_and_a_message_past_a_full_queue(fleet):
    fleet.background = lambda request: '{"verdict": ' * MAX_REPLY_CHARS
    fleet.start({"reflection": {"enabled": True, "memory_interval": 1}}, web={})
    fleet.chat("web", "hello")
    log = fleet.home / "logs" / "agend.log"
    fleet.wait_for(lambda: f"the limit is {MAX_REPLY_CHARS:,}" in log.read_text(), "a refusal")
    assert fleet.cadence("web") == (1, 0)  # the window is kept

    fleet.on("go on", gate := Gate())
    fleet.say("web", "go on")
    gate.wait()
    for number in range(MAX_QUEUE_DEPTH):
        fleet.say("web", f"{number} {'long ' * 700}")
    fleet.expect("web", f"Not accepted: web already has {MAX_QUEUE_DEPTH} messages")
    fleet.settle("web")
    assert sum("Not accepted" in text for text in fleet.shown("web")) == 1
    assert psutil.Process(fleet.process.pid).memory_info().rss < MEMORY_CAP
    fleet.kill()
    gate.open()
