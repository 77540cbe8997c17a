"""One log for AgEnD and its libraries: JSON lines in a file, and readable lines on a terminal.

Redaction happens in the formatter, so no call and no traceback can go around it.
"""

import json
import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import Any

import structlog

from adapters.redaction.names import is_secret_value
from adapters.redaction.redactor import MASK
from agend.home import Home
from agend.printable import printable

MAX_FILE_BYTES = 10 * 1024 * 1024
OLD_FILES = 3
MAX_FIELD_CHARS = 16_000  # room for a long traceback
_MAX_DEPTH = 6

# Below warnings these log every request, with the bot's token in its address, or every update.
_CHATTY_LIBRARIES = ("httpx", "httpcore", "httpx2", "httpcore2", "telegram", "asyncio", "mcp")

Entry = Mapping[str, Any]


def configure(home: Home, redactor: Callable[[str], str], *, console: bool) -> None:
    """Send all logging, warnings and uncaught exceptions to the log. May be called again."""
    to_file = _LogFile(home.log)
    to_file.setFormatter(_Formatter(redactor, _as_json))
    handlers: list[logging.Handler] = [to_file]
    if console:
        handlers.append(logging.StreamHandler())
        handlers[-1].setFormatter(_Formatter(redactor, readable))
    logging.basicConfig(handlers=handlers, level=logging.INFO, force=True)
    logging.raiseExceptions = False  # its report of a failed call would print raw arguments
    logging.captureWarnings(True)
    for name in _CHATTY_LIBRARIES:
        logging.getLogger(name).setLevel(logging.WARNING)

    structlog.configure(
        processors=[structlog.contextvars.merge_contextvars, _to_standard_call],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
    )
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda it: _log_uncaught(it.exc_type, it.exc_value, it.exc_traceback)
    sys.unraisablehook = lambda it: _log_uncaught(it.exc_type, it.exc_value, it.exc_traceback)


def silence() -> None:
    """For a command that keeps no log. Left alone, structlog would write into its output."""
    structlog.configure(
        wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL),
        logger_factory=structlog.ReturnLoggerFactory(),
    )


def readable(entry: Entry) -> str:
    """One line, in local time, with any traceback indented below it."""
    fields = dict(entry)
    time, level, event, agent, trace, _ = (
        str(fields.pop(key, ""))
        for key in ("time", "level", "event", "agent", "exception", "logger")
    )
    with suppress(ValueError, OverflowError):
        time = f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"
    words = [time, f"{level:<7}", f"[{agent}]" if agent else "", event]
    words += [f"{key}={_as_word(value)}" for key, value in fields.items()]
    lines = [*" ".join(filter(None, words)).splitlines(), *trace.splitlines()]
    return printable("\n    ".join(lines))


def _as_word(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"\S+", value) else _as_json(value)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _to_standard_call(_: object, __: str, fields: Any) -> Any:
    """structlog's last step: the arguments for the standard library's logger."""
    event, exc_info = fields.pop("event", ""), fields.pop("exc_info", None)
    return (event,), {"exc_info": exc_info, "extra": {"agend_fields": fields}}


def _log_uncaught(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    if not issubclass(kind, KeyboardInterrupt | SystemExit):
        logging.getLogger("agend").critical(
            "uncaught exception", exc_info=(kind, error or kind(), trace)
        )


class _Formatter(logging.Formatter):
    def __init__(self, redactor: Callable[[str], str], render: Callable[[Entry], str]) -> None:
        super().__init__()
        self._redactor = redactor
        self._render = render

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        entry: dict[str, object] = {
            "time": time.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": self._clean_text(record.getMessage()),
        }
        for key, value in getattr(record, "agend_fields", {}).items():
            entry[f"{key}_" if key in entry else key] = self._clean(key, value)
        if record.exc_info and record.exc_info[1]:
            trace = "".join(traceback.format_exception(*record.exc_info))
            entry["exception"] = self._clean_text(trace.rstrip())
        return self._render(entry)

    def _clean(self, key: str, value: object, depth: int = 0) -> object:
        """Each string is redacted alone: quoting would disguise a secret, and a mask break JSON."""
        if value is None or isinstance(value, int | float):
            return value
        if depth < _MAX_DEPTH and isinstance(value, Mapping):
            return {
                self._clean_text(str(name)): self._clean(str(name), item, depth + 1)
                for name, item in value.items()
            }
        if depth < _MAX_DEPTH and isinstance(value, list | tuple | set | frozenset):
            return [self._clean(key, item, depth + 1) for item in value]
        text = repr(value) if isinstance(value, BaseException) else str(value)
        return MASK if is_secret_value(key, text) else self._clean_text(text)

    def _clean_text(self, text: str) -> str:
        text = self._redactor(text)
        half = MAX_FIELD_CHARS // 2  # a traceback's last lines matter most
        return text if len(text) <= MAX_FIELD_CHARS else f"{text[:half]} […] {text[-half:]}"


class _LogFile(RotatingFileHandler):
    """Its owner's alone. Lines that cannot be written are dropped, and that is said once."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=MAX_FILE_BYTES, backupCount=OLD_FILES, delay=True)
        self._complained = False

    def _open(self) -> TextIOWrapper:
        path = Path(self.baseFilename)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        file = os.fdopen(descriptor, "a", encoding="utf-8", errors="replace")
        with suppress(OSError):
            size = os.fstat(descriptor).st_size
            if size:
                os.fchmod(descriptor, 0o600)
                if os.pread(descriptor, 1, size - 1) != b"\n":
                    file.write("\n")  # a full disk or a crash cut the last line short
        return file

    def shouldRollover(self, record: logging.LogRecord) -> bool:
        # The inherited test formats, and so redacts, every record a second time.
        return self.stream is not None and self.stream.tell() >= self.maxBytes

    def handleError(self, record: logging.LogRecord) -> None:
        error = sys.exception()
        if not isinstance(error, OSError):
            return
        stream, self.stream = self.stream, None  # the next record opens the file afresh
        with suppress(OSError):
            if stream:
                stream.close()
        if not self._complained:
            self._complained = True
            with suppress(OSError, ValueError):
                print(f"Cannot write {self.baseFilename}: {error.strerror}.", file=sys.stderr)
