"""A list of files, short enough for a phone."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agend.locales import Translator

NAME_CHARS = 80
NAMES_SHOWN = 8  # so that several lists fit in one message


@dataclass(frozen=True, slots=True)
class Names:
    """The first few, ready to be shown."""

    first: tuple[str, ...] = ()
    count: int = 0


def names_of(paths: Sequence[str], redact: Callable[[str], str]) -> Names:
    return Names(tuple(file_name(path, redact) for path in paths[:NAMES_SHOWN]), len(paths))


def bullets(title: str, names: Names, text: Translator) -> str:
    """Empty when there are none."""
    lines = [title, *(f"• {name}" for name in names.first[:NAMES_SHOWN])]
    if names.count > NAMES_SHOWN:
        lines.append(text("sharing.more", count=names.count - NAMES_SHOWN))
    return "\n".join(lines) if names.count else ""


def file_name(path: str, redact: Callable[[str], str]) -> str:
    """On one line. A long path loses its start, which says least."""
    name = " ".join(redact(os.fsencode(path).decode(errors="replace")).splitlines())
    return name if len(name) <= NAME_CHARS else "…" + name[1 - NAME_CHARS :]
