"""`agend gatekeeper`: a history file in, a short briefing out. No model and no fleet."""

import fcntl
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import click

from adapters.redaction.redactor import Redactor
from agend.cli.output import write_file
from agend.errors import UserError
from reflection.gatekeeper.digest import DigestLimits, digest, render, render_pending
from reflection.gatekeeper.history import HistoryError, read_history

POLL_SECONDS = 0.25
MAX_LIMIT = 1_000

_FILE = click.Path(dir_okay=False, path_type=Path)
_COUNT = click.IntRange(0, MAX_LIMIT)


@dataclass(frozen=True, slots=True)
class SummaryWriter:
    history: Path | None
    summary: Path | None
    pending: Path | None
    limits: DigestLimits

    def run(self) -> int:
        """How many turns it read. Nothing is written unless the whole history could be read."""
        name = self.history or "standard input"
        try:
            with self.history.open("rb") if self.history else nullcontext(sys.stdin.buffer) as file:
                found = digest(read_history(file), self.limits, Redactor())
        except FileNotFoundError:
            raise UserError(f"{name} does not exist. Check the path after --history.") from None
        except HistoryError as error:
            raise UserError(f"{name}: {error}.") from None
        if not found.turns_read:
            raise UserError(f"{name} is empty, so nothing was written. Add `ROLE: text` lines.")
        briefing = render(found, datetime.now())
        if self.pending:
            write_file(self.pending, render_pending(found))
        if self.summary:
            write_file(self.summary, briefing)
        else:
            click.echo(briefing.encode(), nl=False)
        return found.turns_read


@click.command(context_settings={"show_default": True})
@click.option("--history", type=_FILE, help="`ROLE: text` lines. Standard input if omitted.")
@click.option("--summary", type=_FILE, help="The file to replace. Standard output if omitted.")
@click.option("--pending", type=_FILE, help="Also write every open task to this file.")
@click.option(
    "--max-summary-sents", type=_COUNT, default=DigestLimits().sentences, help="Sentences."
)
@click.option("--max-pendings", type=_COUNT, default=DigestLimits().pending, help="Open tasks.")
@click.option("--max-recent-turns", type=_COUNT, default=DigestLimits().turns, help="Last turns.")
@click.option("--watch", is_flag=True, help="Keep running, and write again on every change.")
def gatekeeper(
    history: Path | None,
    summary: Path | None,
    pending: Path | None,
    max_summary_sents: int,
    max_pendings: int,
    max_recent_turns: int,
    watch: bool,
) -> None:
    """Reduce a history to its decisions, open tasks and last turns, with no model."""
    files = [path.resolve() for path in (history, summary, pending) if path]
    if len(set(files)) < len(files):
        raise UserError("--history, --summary and --pending must name different files.")
    writer = SummaryWriter(
        history, summary, pending, DigestLimits(max_summary_sents, max_pendings, max_recent_turns)
    )
    if watch and history is None:
        raise UserError("--watch needs a file to watch. Add --history FILE.")
    if history is None and sys.stdin.isatty():
        raise UserError("No history given. Add --history FILE, or pipe one in.")
    if watch and history:
        with _sole_watcher(history.resolve()) as alone, suppress(KeyboardInterrupt):
            if alone:
                _watch(history, writer)
            _log(f"{history} is already being watched")
    else:
        writer.run()


def _watch(history: Path, writer: SummaryWriter) -> None:
    _log(f"watching {history}")
    for _ in _changes(history):
        try:
            _log(f"updated {writer.summary or 'the summary'} from {writer.run()} turns")
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:  # the next change may well mend it
            _log(str(error))


def _changes(path: Path) -> Iterator[None]:
    """Yields at once, and then whenever the file is written, replaced, removed or created."""
    seen: object = object()
    while True:
        state = None
        with suppress(FileNotFoundError):
            status = path.stat()
            state = (status.st_ino, status.st_size, status.st_ctime_ns)
        if state != seen:
            seen = state
            yield
        time.sleep(POLL_SECONDS)


@contextmanager
def _sole_watcher(history: Path) -> Iterator[bool]:
    """The kernel drops the lock when its holder dies, so a leftover file means nothing."""
    if not history.parent.is_dir():
        raise UserError(f"{history.parent} does not exist. Check the path after --history.")
    path = history.with_name(f".{history.name}.lock")
    with os.fdopen(os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def _log(line: str) -> None:
    click.echo(f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}", err=True)
