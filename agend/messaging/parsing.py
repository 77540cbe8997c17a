"""Telling a command from a message, as people type them on phones."""

import re
import unicodedata
from collections.abc import Iterable

_COMMAND = re.compile(
    r"""\s*[/／] (?P<name>[A-Za-zＡ-Ｚａ-ｚ][A-Za-zＡ-Ｚａ-ｚ0-9_-]*+)
    (?:@(?P<bot>(?ai:\w+bot)))?
    # What follows must be prose. Anything else makes it a path, an address or `/plugin:skill`.
    (?= [.:;!?]*(?:\s|$) | [,"'“‘…] | :[A-Z]
      | [:;!?]?(?![／．])[\u2600-\U0010ffff]  # Chinese needs no space: `/steer內容`
    )(?P<args>.*)""",
    re.S | re.X,
)


def split_command(text: str) -> tuple[str, str] | None:
    """The command's name and what follows it."""
    if match := _COMMAND.match(text):
        return unicodedata.normalize("NFKC", match["name"]).lower(), match["args"].strip()
    return None


def first_word(args: str) -> tuple[str, str]:
    word, rest = [*args.split(maxsplit=1), "", ""][:2]
    return word, rest


def addressee(text: str) -> str | None:
    """The bot that a command names, as in `/status@some_bot`."""
    match = _COMMAND.match(text)
    return match["bot"] if match else None


def near_miss(typed: str, names: Iterable[str]) -> str | None:
    """The name that is one slip of the thumb away: a letter added, dropped, changed or swapped."""
    return next((name for name in names if _one_slip_apart(typed, name)), None)


def _one_slip_apart(typed: str, name: str) -> bool:
    while typed and name and typed[0] == name[0]:
        typed, name = typed[1:], name[1:]
    swapped = typed[:2] == name[1::-1] and typed[2:] == name[2:]
    return swapped or typed[1:] in (name, name[1:]) or typed == name[1:]
