"""`agend transcript`."""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from io import TextIOWrapper
from pathlib import Path

import click

from adapters import events
from adapters.events import Event
from adapters.redaction.redactor import Redactor, redact_event, secrets_among
from adapters.tail import MAX_LINE_BYTES, Tailer
from agend import log
from agend.cli.output import POLL_SECONDS, until_interrupted
from agend.config import read_env
from agend.errors import UserError
from agend.home import Home
from agend.printable import printable

_PREVIEW_CHARS = 160  # of a command or its output; --json gives them whole
_LABEL_WIDTH = 10
# How a compressed file begins, and what unpacks it.
_COMPRESSED = {
    b"\x1f\x8b": "gunzip",
    b"\x28\xb5\x2f\xfd": "unzstd",
    b"\xfd7zX": "unxz",
    b"BZh": "bunzip2",
    b"PK\x03\x04": "unzip",
}


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing as the file grows.")
def transcript(file: Path, as_json: bool, follow: bool) -> None:
    """Print a Claude Code, Codex or Kiro transcript as events, with secrets redacted."""
    log.silence()  # skipped lines are reported once, at the end
    redactor = Redactor(secrets_among(read_env(Home.from_environment().env_file)))
    render = _as_json if as_json else _as_text
    with until_interrupted(), _as_utf8_file(file, follow) as path:
        tailer = Tailer(path)
        for batch in _batches(tailer, file, follow):
            click.echo("\n".join(render(redact_event(event, redactor)) for event in batch))
        if tailer.skipped:
            limit = f"{MAX_LINE_BYTES >> 20} MiB"
            click.echo(f"Skipped {tailer.skipped} line(s): damaged, or over {limit}.", err=True)


def _batches(tailer: Tailer, shown_as: Path, follow: bool) -> Iterator[list[Event]]:
    yield from iter(tailer.read, [])
    if last := tailer.read_unterminated():
        yield last
    may_become_one = follow and not tailer.skipped  # a CLI may not have written much yet
    if not tailer.recognised and not may_become_one:
        if tailer.path.stat().st_size == 0:
            raise UserError(f"{shown_as} is empty. Add --follow to wait for its first lines.")
        raise UserError(
            f"{shown_as} is not a transcript of Claude Code, Codex or Kiro. They keep theirs as"
            " .jsonl files under ~/.claude/projects, ~/.codex/sessions and ~/.kiro/sessions."
        )
    if not follow and (ending := tailer.finish()):
        yield ending
    while follow:
        time.sleep(POLL_SECONDS)
        yield from iter(tailer.read, [])


@contextmanager
def _as_utf8_file(path: Path, follow: bool) -> Iterator[Path]:
    """The file itself, or a copy of what the tailer cannot read: a pipe, or UTF-16."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the path of a .jsonl transcript.")
    if path.is_dir():
        raise UserError(f"{path} is a directory. Give the path of a .jsonl transcript in it.")
    with path.open("rb") as source:
        head = source.peek(4)
        for magic, program in _COMPRESSED.items():
            if head.startswith(magic):
                raise UserError(f"{path} is compressed. Unpack it with `{program}` first.")
        encoding = json.detect_encoding(head)
        if path.is_file() and encoding.startswith("utf-8"):
            yield path
            return
        if follow or not (path.is_file() or path.is_fifo()):
            raise UserError(f"{path} is not a regular UTF-8 file, so it cannot be followed.")
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as copy:
            shutil.copyfileobj(TextIOWrapper(source, encoding, errors="replace"), copy)
            copy.flush()
            yield Path(copy.name)


def _type_of(event: Event) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", type(event).__name__).lower()


def _as_json(event: Event) -> str:
    record = {"type": _type_of(event), **asdict(event)}
    record.pop("fingerprint", None)  # means nothing outside this process
    line = json.dumps(record, ensure_ascii=False, default=datetime.isoformat)
    # Legal in JSON, but some readers split lines at these, and terminals act on them.
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda it: f"\\u{ord(it[0]):04x}", line)


def _as_text(event: Event) -> str:
    label, text = _describe(event)
    text = ("\n" + " " * _LABEL_WIDTH).join(text.splitlines())
    return printable(f"{label:<{_LABEL_WIDTH - 1}} {text}".rstrip())


def _describe(event: Event) -> tuple[str, str]:
    match event:
        case events.UserMessage(text):
            return "user", text
        case events.AssistantText(text):
            return "agent", text
        case events.ToolStarted(category=category, subject=subject, detail=detail):
            return category, subject if detail in ("", subject) else f"{subject}: {_short(detail)}"
        case events.ToolFinished(ok=ok, output=output):
            return "  ok" if ok else "  failed", _short(output)
        case events.PlanUpdated(steps):
            return "plan", "\n".join(f"[{'x' if step.done else ' '}] {step.text}" for step in steps)
        case events.SubagentFinished(description, result):
            return "subagent", f"{description}: {_short(result)}"
        case events.ContextUsed(fraction):
            return "context", f"{fraction:.0%}"
        case events.TurnEnded(outcome, failure=failure):
            return "turn", f"{outcome}: {failure.detail or failure.cause}" if failure else outcome
        case _:
            values = asdict(event).items()
            return _type_of(event), " ".join(f"{k}={v}" for k, v in values if v is not None)


def _short(text: str) -> str:
    line = " ".join(text.split(maxsplit=_PREVIEW_CHARS))
    return line if len(line) <= _PREVIEW_CHARS else f"{line[: _PREVIEW_CHARS - 1]}…"
