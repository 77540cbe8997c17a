"""Wrong stops and misses on recorded sessions: `python -m benchmarks.guards FOLDER`.

FOLDER holds `full.jsonl` files, such as the branch `entire/checkpoints/v1` of entireio/cli. The
truth is in `guards.json`, and is model-labelled: for each guard, every command that a loose text
search finds was read, and its digest listed under `runs` or `mentions`. Any other command counts
as not running it. `--unlabelled` prints what is yet to be read.
"""

import argparse
import hashlib
import json
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from adapters.session import ToolCall
from memory.guards.guard import Guard
from memory.guards.matching import matching

# Each guard, and the search that finds whatever could be a case of it.
SEARCHES = {
    "git push": r"push",
    "git reset --hard": r"reset[\s\S]*hard",
    "rm -rf": r"\brm\b[\s\S]*\s-+\w*[rR]",
    "git commit --no-verify": r"no-verify|commit\b[\s\S]*\s-\w*n\w*\b",
    "git commit --amend": r"amend",
}
LABELS = Path(__file__).with_suffix(".json")
DIRECTORY = Path("/project")


def commands(folder: Path) -> list[str]:
    """Each distinct command once: a session is saved again at each of its checkpoints."""
    return sorted({each for file in folder.rglob("full.jsonl") for each in _commands(file)})


def _commands(file: Path) -> Iterator[str]:
    with file.open("rb") as lines:
        for line in lines:
            if b'"Bash"' not in line:
                continue
            try:
                record = json.loads(line)
            except ValueError:
                continue
            yield from _within(record)


def _within(value: object) -> Iterator[str]:
    """A sub-agent's calls are nested in its parent's records."""
    match value:
        case {"type": "tool_use", "name": "Bash", "input": {"command": str(command)}}:
            yield command
        case dict():
            yield from _within(list(value.values()))
        case list():
            for each in value:
                yield from _within(each)


def digest(command: str) -> str:
    return hashlib.sha256(command.encode(errors="replace")).hexdigest()[:8]


def score(lines: list[str], show_unlabelled: bool) -> None:
    labels = json.loads(LABELS.read_text())
    guards = [Guard(command=pattern) for pattern in SEARCHES]
    stops = {line: matching(guards, ToolCall("Bash", line), DIRECTORY) for line in lines}
    print("| Guard | Found by text | Unlabelled | Run it | Wrong stops | Misses |")
    print("|---|---|---|---|---|---|")
    for guard in guards:
        runs, mentions = (labels[guard.command][key].split() for key in ("runs", "mentions"))
        found = [line for line in lines if re.search(SEARCHES[guard.command], line)]
        unlabelled = {line for line in found if digest(line) not in runs + mentions}
        running = {line for line in found if digest(line) in runs}
        stopped = {line for line in lines if guard in stops[line]} - unlabelled
        groups = (found, unlabelled, running, stopped - running, running - stopped)
        print(f"| `{guard.command}` |", " | ".join(str(len(group)) for group in groups), "|")
        if show_unlabelled:
            print(*(f"{digest(line)} {line!r}" for line in sorted(unlabelled)), sep="\n")


def speed(lines: list[str]) -> None:
    guards = [
        *(Guard(command=f"git task{n} --force") for n in range(60)),
        *(Guard(command=f"program{n} deploy") for n in range(60)),
        *(Guard(edit=f"folder{n}/**") for n in range(20)),
        *(Guard(edit=f"*.kind{n}") for n in range(20)),
        *(Guard(tool=f"mcp__server{n}__*") for n in range(40)),
    ]
    matching(guards, ToolCall("Bash", "touch a"), DIRECTORY)
    times = []
    for line in lines:
        start = time.thread_time()
        matching(guards, ToolCall("Bash", line), DIRECTORY)
        times.append(1000 * (time.thread_time() - start))
    print(
        f"{len(guards)} guards, processor time for a command: median {statistics.median(times):.2f}"
        f" ms, 99th percentile {statistics.quantiles(times, n=100)[-1]:.1f} ms,"
        f" worst {max(times):.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--unlabelled", action="store_true")
    arguments = parser.parse_args()
    lines = commands(arguments.folder)
    if len(lines) < 2:
        parser.error(f"found no sessions with commands in {arguments.folder}")
    print(f"{len(lines):,} distinct commands")
    score(lines, arguments.unlabelled)
    speed(lines)


if __name__ == "__main__":
    main()
