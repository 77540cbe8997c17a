"""A change's words and buttons, wherever they are shown."""

import os
from collections.abc import Callable, Sequence

from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.services.changes.records import Names, Size

NAME_CHARS = 80
NAMES_SHOWN = 8  # of each kind, which keeps a card within one message


class ShowChange(Action, kind="show_change"):
    change: int


class OfferRestore(Action, kind="offer_restore"):
    change: int
    redo: bool = False


def size_line(size: Size, text: Translator) -> str:
    """Such as "3 files, +40 −12"."""
    key = "undo.one_file" if size.files == 1 else "undo.files"
    return text(key, count=size.files, added=size.added, removed=size.removed)


def diff_button(change: int, text: Translator) -> Button:
    return Button(text("undo.diff"), ShowChange(change=change), Spends.NOTHING)


def undo_button(change: int, text: Translator, *, redo: bool = False) -> Button:
    label = text("undo.redo" if redo else "undo.undo")
    return Button(label, OfferRestore(change=change, redo=redo), Spends.NOTHING)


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
