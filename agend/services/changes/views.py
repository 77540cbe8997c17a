"""A change's words and buttons, wherever they are shown."""

from agend.git import Size
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends


class ShowChange(Action, kind="show_change"):
    change: int


class OfferRestore(Action, kind="offer_restore"):
    change: int
    redo: bool = False
    redraws: bool = False  # the card that the button is on


def size_line(size: Size, text: Translator) -> str:
    """Such as "3 files, +40 −12"."""
    key = "undo.one_file" if size.files == 1 else "undo.files"
    return text(key, count=size.files, added=size.added, removed=size.removed)


def diff_button(change: int, text: Translator) -> Button:
    return Button(text("undo.diff"), ShowChange(change=change), Spends.NOTHING)


def undo_button(change: int, text: Translator, *, redo: bool = False) -> Button:
    label = text("undo.redo" if redo else "undo.undo")
    return Button(label, OfferRestore(change=change, redo=redo), Spends.NOTHING)
