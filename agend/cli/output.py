"""How commands print."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unicodedata import east_asian_width

import click

from agend.printable import printable

POLL_SECONDS = 0.2  # how often a followed file is looked at


def say(text: str) -> None:
    click.echo(printable(text))


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    def width(cell: str) -> int:
        return sum(2 if east_asian_width(char) in "WF" else 1 for char in cell)

    cells = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(c + " " * (w - width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )


def write_file(path: Path, text: str) -> None:
    from memory.files import write_atomically  # loads tempfile, which most commands can spare

    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")  # a device or a pipe must not be replaced
    else:
        write_atomically(path, text)


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C and a reader that leaves, such as `head`, both end the command quietly."""
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        pass
    except BrokenPipeError:
        # Python flushes again as it exits, and would report that failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
