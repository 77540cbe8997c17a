"""`agend logs`."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import click

from agend.cli.output import POLL_SECONDS, until_interrupted
from agend.errors import UserError
from agend.home import Home
from agend.log import OLD_FILES, Entry, readable


@click.command()
@click.argument("agent", required=False)
@click.option("-f", "--follow", is_flag=True, help="Keep printing lines as they are written.")
@click.option(
    "-n",
    "--lines",
    "count",
    type=click.IntRange(0, sys.maxsize),
    default=50,
    metavar="N",
    help="How many earlier lines to show (50).",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def logs(agent: str | None, follow: bool, count: int, as_json: bool) -> None:
    """Show the log, or only its lines about AGENT."""
    path = Home.from_environment().log
    if not path.exists():
        if not follow:
            raise UserError(f"There is no log at {path} yet. `agend start` writes it.")
        click.echo(f"Waiting for {path}", err=True)

    def show(entry: Entry) -> None:
        click.echo(json.dumps(entry, ensure_ascii=False) if as_json else readable(entry))

    with until_interrupted(), _wait_for(path) as file:
        newest_first = chain(reversed(_whole_lines(file)), _rotated_lines(path))
        history = list(islice(_entries(newest_first, agent), count))
        for entry in reversed(history):
            show(entry)
        if follow:
            for entry in _entries(_following(file, path), agent):
                show(entry)
        elif agent and count and not history:
            click.echo(f"The log has nothing about {agent!r}. `agend ls` lists agents.", err=True)


def _entries(lines: Iterable[bytes], agent: str | None) -> Iterator[Entry]:
    for line in lines:
        try:
            entry = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):  # cut short by a full disk or a crash
            continue
        if isinstance(entry, dict) and agent in (None, entry.get("agent")):
            yield entry


def _whole_lines(file: BinaryIO) -> list[bytes]:
    """Leaves `file` after its last whole line. Rotation keeps each file small enough to hold."""
    *lines, unfinished = file.read().split(b"\n")
    file.seek(-len(unfinished), os.SEEK_CUR)
    return lines


def _rotated_lines(path: Path) -> Iterator[bytes]:
    """Newest first."""
    for number in range(1, OLD_FILES + 1):
        with suppress(FileNotFoundError):
            yield from reversed(Path(f"{path}.{number}").read_bytes().split(b"\n"))


def _following(file: BinaryIO, path: Path) -> Iterator[bytes]:
    while True:
        rotated = not _is_at(file, path)  # asked before reading, so its last lines are not missed
        if os.fstat(file.fileno()).st_size < file.tell():
            file.seek(0)
        yield from _whole_lines(file)
        if rotated:
            file.close()
            file = _wait_for(path)
        else:
            time.sleep(POLL_SECONDS)


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _wait_for(path: Path) -> BinaryIO:
    while True:
        with suppress(FileNotFoundError):
            return path.open("rb")
        time.sleep(POLL_SECONDS)
