"""Follows any CLI's transcript as it grows, and gives what is new as events."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO

import structlog

from adapters.events import Event
from adapters.session import Json, TranscriptReader
from adapters.tools.classify import Classifier

MAX_LINE_BYTES = 16 * 1024 * 1024  # room for several inline images; a longer record is skipped
BATCH_BYTES = 256 * 1024  # keeps one `read` short enough for the event loop
_CHUNK_BYTES = 64 * 1024
_FINGERPRINT_BYTES = 1024
_LOGGED_SKIPS = 5  # for each file, so that a damaged one cannot fill the log

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Position:
    """How far a file has been read.

    `identity` digests the file's first bytes and those just before `offset`. It leaves out the
    inode, so a file that was copied or restored intact is not read twice. Empty trusts `offset`.
    """

    offset: int = 0
    identity: str = ""


def end_of(path: Path) -> Position:
    """Just past the last whole line, found from the end of the file."""
    if _stamp(path) is None:
        return Position()
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return Position()
    with file:
        end = file.seek(0, os.SEEK_END)
        floor = max(0, end - MAX_LINE_BYTES)  # an unfinished line this long is skipped anyway
        while end > floor:
            start = max(floor, end - _CHUNK_BYTES)
            newline = os.pread(file.fileno(), end - start, start).rfind(b"\n")
            if newline >= 0:
                return _position(file, start + newline + 1)
            end = start
        return _position(file, floor)


def records_between(path: Path, start: int, end: int) -> Iterator[Json]:
    """Those that begin between the two offsets, and are whole."""
    with path.open("rb") as file:
        first = _line_start(file, start)
        for line, offset in _lines(file, first, first):
            if line and (record := _parse(line)):
                yield record
            if offset >= end:
                return


def events_near_end(path: Path, size: int) -> Iterator[Event]:
    with path.open("rb") as file:
        tailer = Tailer(path, Position(_line_start(file, file.seek(0, os.SEEK_END) - size)))
    while events := tailer.read():
        yield from events


class Tailer:
    """Reads on from `position`. A file that was truncated or rewritten is read from its start."""

    def __init__(
        self,
        path: Path,
        position: Position = Position(),
        classifier: Classifier = Classifier(),  # noqa: B008 (frozen)
    ) -> None:
        self.path = path
        self.position = position  # just past the last line whose events were returned
        self.skipped = 0  # lines that were too long or damaged
        self._classifier = classifier
        self._reader: TranscriptReader | None = None
        self._searched = position  # no line ends between `position` and here
        self._caught_up_at: tuple[int, ...] | None = None

    @property
    def recognised(self) -> bool:
        """Whether any line so far was a known CLI's."""
        return self._reader is not None

    def read(self) -> list[Event]:
        """The next batch of events; empty only when caught up or the file is missing."""
        stamp = _stamp(self.path)
        if stamp is None or stamp == self._caught_up_at:
            return []
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            return []
        with file:
            self._rewind_if_changed(file)
            events: list[Event] = []
            offset = self.position.offset
            enough = offset + BATCH_BYTES
            for line, offset in _lines(file, self.position.offset, self._searched.offset):
                events += self._events_in(line)
                if events and offset >= enough:
                    break
            else:
                self._caught_up_at = stamp
            self.position = _position(file, offset)
            self._searched = _position(file, file.tell())
            return events

    def read_unterminated(self) -> list[Event]:
        """Once caught up: the events of a last line that is whole but for its newline."""
        with self.path.open("rb") as file:
            file.seek(self.position.offset)
            line = file.readline(MAX_LINE_BYTES)
            if _parse(line) is None:
                return []
            self.position = self._searched = _position(file, file.tell())
            return self._events_in(line)

    def finish(self) -> list[Event]:
        """Once the file will grow no more: the ending of a last turn that no record marks."""
        return list(self._reader.finish()) if self._reader else []

    def _rewind_if_changed(self, file: BinaryIO) -> None:
        if not _holds(file, self.position):
            log.info("transcript was rewritten; reading it from the start", path=str(self.path))
            self.position = self._searched = Position()
            self._reader = None
        elif not _holds(file, self._searched):
            self._searched = self.position

    def _events_in(self, line: bytes | None) -> list[Event]:
        if line is None:
            return self._skip(f"longer than {MAX_LINE_BYTES} bytes")
        if line.isspace():
            return []
        record = _parse(line)
        if record is None:
            return self._skip("not a JSON object")
        try:
            self._reader = self._reader or _reader_for(record, self._classifier)
            return list(self._reader.read(record)) if self._reader else []
        except Exception as error:  # the formats are undocumented, and change without notice
            return self._skip(f"unexpected shape: {error!r}")

    def _skip(self, reason: str) -> list[Event]:
        self.skipped += 1
        if self.skipped <= _LOGGED_SKIPS:
            log.warning("skipped a transcript line", path=str(self.path), reason=reason)
        return []


def _lines(file: BinaryIO, start: int, searched: int) -> Iterator[tuple[bytes | None, int]]:
    """Each whole line from `start` (None when too long to hold), and the offset just past it."""
    end = file.seek(searched)
    while chunk := file.readline(_CHUNK_BYTES):
        end += len(chunk)
        if not chunk.endswith(b"\n"):
            continue
        length = end - start
        if length > MAX_LINE_BYTES:
            yield None, end
        else:
            yield (chunk if length == len(chunk) else os.pread(file.fileno(), length, start)), end
        start = end


def _line_start(file: BinaryIO, offset: int) -> int:
    """Of the first line that begins at the offset or after it."""
    if offset <= 0:
        return 0
    return next((end for _, end in _lines(file, offset - 1, offset - 1)), offset)


def _parse(line: bytes) -> Json | None:
    text = line.decode(errors="replace").lstrip("\ufeff\0")  # a power cut can leave zeros
    try:
        record = json.loads(text)
        if _SURROGATE_ESCAPE.search(text):
            # JavaScript can cut a string inside an emoji, and the half cannot be stored or sent.
            record = json.loads(_SURROGATE.sub("\ufffd", json.dumps(record, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


@cache
def _readers() -> list[Any]:
    return [
        resolve_name(f"adapters.{cli}.transcript:{cli.title()}Reader")
        for cli in ("claude", "codex", "kiro")
    ]


def _reader_for(record: Json, classifier: Classifier) -> TranscriptReader | None:
    return next((reader(classifier) for reader in _readers() if reader.recognises(record)), None)


def _stamp(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file does. None unless it is a regular file: a pipe would block."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _position(file: BinaryIO, offset: int) -> Position:
    if offset == 0:
        return Position()
    length = min(offset, _FINGERPRINT_BYTES)
    sample = os.pread(file.fileno(), length, 0) + os.pread(file.fileno(), length, offset - length)
    return Position(offset, hashlib.blake2b(sample, digest_size=12).hexdigest())


def _holds(file: BinaryIO, position: Position) -> bool:
    """Whether the file still has what was read up to this position."""
    if position.offset > os.fstat(file.fileno()).st_size:
        return False
    return not position.identity or _position(file, position.offset) == position
